"""Reading a scan in any of the formats."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from morphkit.clouds import CLOUD_SUFFIXES, MAX_CLOUD_BYTES, Surface
from morphkit.clouds.mesh_files import obj_origin
from morphkit.clouds.obj import obj_companions, read_obj
from morphkit.clouds.open3d_files import read_glb, read_off, read_stl
from morphkit.clouds.parts import Parts
from morphkit.clouds.pcd import read_pcd
from morphkit.clouds.ply import ply_origin, ply_textures, read_ply
from morphkit.clouds.xyz import read_xyz
from morphkit.errors import SampleError
from morphkit.images import errors_about
from morphkit.origin import Origin

_READERS: dict[str, Callable[[Path], Parts]] = {
    ".glb": read_glb,
    ".obj": read_obj,
    ".off": read_off,
    ".pcd": read_pcd,
    ".ply": read_ply,
    ".stl": read_stl,
    ".xyz": read_xyz,
    ".xyzrgb": read_xyz,
}


def _check_file(path: Path) -> None:
    if path.suffix.lower() not in CLOUD_SUFFIXES:
        raise SampleError("not a 3D scan that morphkit reads (use PLY, OBJ, GLB, STL, OFF, PCD or XYZ)")
    if not path.is_file():
        raise SampleError("no such file")
    if not (size := path.stat().st_size):
        raise SampleError("empty: it has no points")
    if size > MAX_CLOUD_BYTES:
        raise SampleError(f"larger than the limit of {MAX_CLOUD_BYTES // 10**6} MB; export it with fewer points")


def decode_cloud(path: Path) -> Surface:
    """A 3D file's cloud or mesh. Unlike `read_scan`, it leaves the file's name out of a refusal."""
    _check_file(path)
    try:
        with np.errstate(all="ignore"):  # NaN and overflows are refused by their results
            return _READERS[path.suffix.lower()](path).surface()
    except OSError as error:
        raise SampleError(f"it cannot be read ({error.strerror})") from None


def read_scan(path: Path | str) -> Surface:
    """A cloud or mesh, in the file's own frame and unit. If it has no colour, its `colours` is None."""
    with errors_about(path):
        return decode_cloud(Path(path))


def cloud_files(path: Path) -> list[Path]:
    """A scan's own file, then the material files and textures that it names and that exist."""
    _check_file(path)
    find = {".ply": ply_textures, ".obj": obj_companions}.get(path.suffix.lower())
    return [path, *(file for file in (find(path) if find else []) if file.is_file())]


def cloud_origin(path: Path) -> Origin:
    """The origin that morphkit recorded in a file; empty for other people's files."""
    read = {".ply": ply_origin, ".obj": obj_origin}.get(path.suffix.lower())
    return read(path) if read else {}
