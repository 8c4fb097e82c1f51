"""STL, OFF and GLB files, through Open3D. It trusts a file to be whole, so that is checked first."""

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
            "install libGL and libusb (on Debian, libgl1 and libusb-1.0-0), or export the scan as PLY or OBJ"
        ) from None
    try:
        with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
            yield open3d
    except (RuntimeError, ValueError, LookupError, ArithmeticError, MemoryError):
        raise SampleError(f"damaged, or a kind of {kind} that Open3D does not read") from None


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


def _is_face(line: bytes, vertices: int) -> bool:
    """Whether a line of an OFF is a face. Open3D crashes on one that is not."""
    try:
        size, *corners = line.split()
        numbers = [*map(int, corners[: int(size)])]
        return len(numbers) == int(size) >= 3 and min(numbers) >= 0 and max(numbers) < vertices
    except ValueError:
        return False


def read_off(path: Path) -> Parts:
    lines = re.findall(rb"(?m)^[ \t]*([^#\s].*)", path.read_bytes())
    if not (header := re.match(rb"\w*OFF\s+(\d{1,18})\s+(\d{1,18})", b"\n".join(lines[:2]))):
        raise SampleError("not an OFF file in text")
    vertices, faces = int(header[1]), int(header[2])
    check_count(vertices + faces)
    start = 1 + header[0].count(b"\n") + vertices
    if len(lines) < start + faces:
        raise SampleError(TRUNCATED)
    if not all(_is_face(line, vertices) for line in lines[start : start + faces]):
        raise SampleError("a face of the mesh is truncated, or names a vertex that does not exist")
    with _open3d("OFF") as open3d:
        parts = _parts(open3d.io.read_triangle_mesh(str(path)))
        if parts.triangles is None or len(parts.triangles) < faces:
            raise ValueError
    if parts.colours is not None and parts.colours.max() <= 2 / 255:  # Open3D takes colours of 0 to 1 for bytes too
        parts.colours = parts.colours * 255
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
