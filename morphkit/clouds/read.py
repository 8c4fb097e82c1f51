"""Reading a scan in any of the formats."""

import re
from pathlib import Path

import numpy as np

from morphkit.clouds import MAX_SCAN_BYTES, SCAN_SUFFIXES, Scan
from morphkit.clouds.obj import obj_companions, read_obj
from morphkit.clouds.parts import Parts, check_count, number_rows
from morphkit.clouds.ply import ply_origin, ply_textures, read_ply
from morphkit.errors import SampleError
from morphkit.images import naming

_NUMBER = re.compile(rb"[-+]?[.\d][-+.\deE]*")
_TO_SPACES = bytes.maketrans(b',;"\r', b"   \n")
_HEAD_BYTES = 10_000


def _read_xyz(path: Path) -> Parts:
    """Rows of x y z r g b, or in the order that a header names. Normals may come before or after the colour."""
    raw = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    if re.search(rb"\d,\d+[; \t]+[-+]?\d+,\d+[; \t]+[-+]?\d+,\d", raw[:_HEAD_BYTES]):
        raise SampleError("its numbers have decimal commas; save it with decimal points")
    text, start = raw.translate(_TO_SPACES), 0
    names: list[bytes] = []
    for line in text[:_HEAD_BYTES].splitlines(keepends=True):
        words = line.lower().lstrip(b"/# ").split()
        if sum(bool(_NUMBER.fullmatch(word)) for word in words) >= 3 and not line.startswith(b"#"):
            break
        start, names = start + len(line), words if b"x" in words else names
    for wanted in (b"x y z r g b".split(), b"x y z red green blue".split()):
        if set(wanted) <= set(names):
            rows = number_rows(text[start:], "rows", usecols=[names.index(name) for name in wanted])
            return Parts(rows[:, :3], rows[:, 3:])
    rows = number_rows(text[start:], "rows")
    if rows.shape[1] not in (3, 4, 6, 9):
        raise SampleError(f"{rows.shape[1]} columns; give x y z r g b, with or without normals")
    triples = [rows[:, at : at + 3] for at in range(3, rows.shape[1] - 2, 3)]
    colours = [each for each in triples if not np.allclose(np.linalg.norm(each[:1000], axis=1), 1, atol=0.01)]
    return Parts(rows[:, :3], colours[0] if colours else None)


def _read_pcd(path: Path) -> Parts:
    import open3d

    with path.open("rb") as file:
        stated = re.search(rb"^POINTS\s+(\d+)", file.read(_HEAD_BYTES), re.M)
    if stated is None:
        raise SampleError("not a PCD file")
    check_count(count := int(stated[1]))
    with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
        cloud = open3d.io.read_point_cloud(str(path), format="pcd")
    points, colours = np.asarray(cloud.points), np.asarray(cloud.colors)
    if len(points) != count or (b"\nDATA ascii" in (data := path.read_bytes()) and data.count(b"\n") < count + 6):
        raise SampleError("truncated or damaged: it does not hold what its header says")
    seen = ~np.isnan(points).all(1)  # the format's mark for a depth camera's pixel with no reading
    return Parts(points[seen], colours[seen] if len(colours) else None)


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
    suffix = path.suffix.lower()
    return (
        read_obj(path) if suffix == ".obj" else {".ply": read_ply, ".pcd": _read_pcd}.get(suffix, _read_xyz)(path)
    ).scan()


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
