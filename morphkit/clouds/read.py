"""Reading a scan in any of the formats."""

from collections.abc import Callable
from pathlib import Path

from morphkit.clouds import MAX_SCAN_BYTES, SCAN_SUFFIXES, Scan
from morphkit.clouds.obj import obj_companions, read_obj
from morphkit.clouds.parts import Parts
from morphkit.clouds.pcd import read_pcd
from morphkit.clouds.ply import ply_origin, ply_textures, read_ply
from morphkit.clouds.xyz import read_xyz
from morphkit.errors import SampleError
from morphkit.images import naming

_READERS: dict[str, Callable[[Path], Parts]] = {
    ".obj": read_obj,
    ".pcd": read_pcd,
    ".ply": read_ply,
    ".xyz": read_xyz,
    ".xyzrgb": read_xyz,
}


def _check_file(path: Path) -> None:
    if path.suffix.lower() not in SCAN_SUFFIXES:
        raise SampleError("not a scan that morphkit reads (use PLY, OBJ, PCD or XYZ)")
    if not path.is_file():
        raise SampleError("no such file")
    if not (size := path.stat().st_size):
        raise SampleError("empty: it has no points")
    if size > MAX_SCAN_BYTES:
        raise SampleError(f"larger than the limit of {MAX_SCAN_BYTES // 10**6} MB; thin it first")


def decode_scan(path: Path) -> Scan:
    """As `read_scan`, for callers that keep the name and the reason of a failure apart."""
    _check_file(path)
    return _READERS[path.suffix.lower()](path).scan()


def read_scan(path: Path | str) -> Scan:
    """A coloured cloud or mesh, in the file's own frame and unit."""
    with naming(path):
        return decode_scan(Path(path))


def scan_files(path: Path) -> list[Path]:
    """A scan's own file, then the material files and textures that it names and that exist."""
    _check_file(path)
    find = {".ply": ply_textures, ".obj": obj_companions}.get(path.suffix.lower())
    return [path, *(file for file in (find(path) if find else []) if file.is_file())]


def is_morph(path: Path) -> bool:
    return path.suffix.lower() == ".ply" and bool(ply_origin(path).get("morph"))
