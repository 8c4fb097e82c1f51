"""PCD, STL, OFF and GLB files, through Open3D. It fills in what a file lacks, so that is checked first."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.clouds import TextureMap
from morphkit.clouds.parts import TRUNCATED, Parts, check_count
from morphkit.decoding import Raster
from morphkit.errors import MorphkitError, SampleError

_HEAD_BYTES = 10_000
_STL_HEADER_BYTES, _STL_FACE_BYTES = 84, 50


@contextmanager
def _open3d(kind: str) -> Iterator[Any]:
    try:
        import open3d
    except (ImportError, OSError) as error:
        raise MorphkitError(
            f"{kind} files need Open3D, which cannot load ({str(error).splitlines()[0]}); "
            "install libGL (on Debian, libgl1) on a system with glibc 2.31 or later, or export the scan as PLY or OBJ"
        ) from None
    try:
        with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
            yield open3d
    except (RuntimeError, ValueError, IndexError, MemoryError):
        raise SampleError(f"damaged, or a kind of {kind} that Open3D does not read") from None


def _check_pcd(data: bytes) -> int:
    """The number of points that the file holds."""
    end = re.search(rb"(?m)^DATA[ \t]+(\w+)[^\n]*\n", data[:_HEAD_BYTES])
    header = {words[0]: words[1:] for line in data[: end.start() if end else 0].splitlines() if (words := line.split())}
    if not (end and {b"FIELDS", b"SIZE", b"WIDTH"} <= header.keys()):
        raise SampleError("not a PCD file")
    check_count(count := int(header[b"WIDTH"][0]) * int(header.get(b"HEIGHT", [1])[0]))
    repeats = np.array(header.get(b"COUNT", [1] * len(header[b"SIZE"])), int)
    size, body = count * int(np.array(header[b"SIZE"], int) @ repeats), data[end.end() :]
    if end[1] == b"ascii":
        whole = len(body.split()) >= count * repeats.sum()
    elif end[1] == b"binary":
        whole = len(body) >= size
    else:
        whole = int.from_bytes(body[:4], "little") <= len(body) - 8 and int.from_bytes(body[4:8], "little") == size
    if not whole or int(header.get(b"POINTS", [count])[0]) != count:
        raise SampleError(TRUNCATED)
    return count


def read_pcd(path: Path) -> Parts:
    with _open3d("PCD") as open3d:
        if not _check_pcd(path.read_bytes()):
            return Parts(np.empty((0, 3)))
        fields = open3d.t.io.read_point_cloud(str(path), format="pcd").point  # the older reader takes no doubles
        arrays = {name: values.numpy() for name, values in fields.items()}
        if "positions" not in arrays:
            raise ValueError
    apart = [arrays[name] for name in "rgb" if name in arrays]
    return Parts(arrays["positions"], np.hstack(apart) if len(apart) == 3 else arrays.get("colors"))


def _parts(mesh: Any) -> Parts:
    if not mesh.has_vertices():
        raise ValueError
    colours = np.asarray(mesh.vertex_colors) if mesh.has_vertex_colors() else None
    return Parts(np.asarray(mesh.vertices), colours, np.asarray(mesh.triangles))


def read_stl(path: Path) -> Parts:
    data = path.read_bytes()
    faces = int.from_bytes(data[_STL_HEADER_BYTES - 4 : _STL_HEADER_BYTES], "little")
    if len(data) < _STL_HEADER_BYTES + faces * _STL_FACE_BYTES and b"endsolid" not in data[-_HEAD_BYTES:].lower():
        raise SampleError(TRUNCATED)
    with _open3d("STL") as open3d:
        return _parts(open3d.io.read_triangle_mesh(str(path)).remove_duplicated_vertices())


def read_off(path: Path) -> Parts:
    lines = re.findall(rb"(?m)^[ \t]*([^#\s].*)", path.read_bytes())
    if not (header := re.match(rb"\w*OFF\s+(\d{1,18})\s+(\d{1,18})", b"\n".join(lines[:2]))):
        raise SampleError("not an OFF file in text")
    check_count(count := int(header[1]) + int(header[2]))
    if len(lines) <= count:
        raise SampleError(TRUNCATED)
    with _open3d("OFF") as open3d:
        parts = _parts(open3d.io.read_triangle_mesh(str(path)))
        if parts.triangles is None or len(parts.triangles) < int(header[2]):
            raise ValueError
        return parts


def _image(texture: Any) -> NDArray[np.uint8]:
    pixels = np.atleast_3d(np.asarray(texture))
    pixels = np.ascontiguousarray(pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., 0])
    return Raster(pixels).upright()


def read_glb(path: Path) -> Parts:
    """All of a scene's meshes as one, each in its place."""
    with path.open("rb") as file:
        header = file.read(12)
    if not header.startswith(b"glTF"):
        raise SampleError("not a GLB file")
    if int.from_bytes(header[8:], "little") > path.stat().st_size:
        raise SampleError(TRUNCATED)
    with _open3d("GLB") as open3d:
        model = open3d.io.read_triangle_model(str(path))
        if not (pieces := [(each.mesh, each.material_idx) for each in model.meshes]):
            raise SampleError("no mesh in it can be read; if it is compressed (Draco, meshopt), export it without that")
        images = [material.albedo_img for material in model.materials]
    parts = [_parts(mesh) for mesh, _ in pieces]
    triangles = [np.asarray(mesh.triangles) for mesh, _ in pieces]
    starts = np.cumsum([0, *(len(each.points) for each in parts)])
    whole = Parts(np.vstack([each.points for each in parts]))
    whole.triangles = np.vstack([each + start for each, start in zip(triangles, starts, strict=False)])
    if any(each.colours is not None for each in parts):
        whole.colours = np.vstack([each.points * np.nan if each.colours is None else each.colours for each in parts])
    mapped = [(mesh.has_triangle_uvs() and images[material] is not None) for mesh, material in pieces]
    materials = np.repeat(np.where(mapped, [material for _, material in pieces], -1), [*map(len, triangles)])
    whole.uv = np.zeros((len(materials), 3, 2))
    if any(mapped):
        uvs = [np.asarray(mesh.triangle_uvs) for (mesh, _), has in zip(pieces, mapped, strict=True) if has]
        whole.uv[materials >= 0] = np.vstack(uvs).reshape(-1, 3, 2)
    whole.embedded = [TextureMap(_image(images[at]), materials == at) for at in np.unique(materials[materials >= 0])]
    return whole
