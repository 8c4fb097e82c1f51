"""Wavefront OBJ files. Open3D would split their vertices at each seam and lose their order."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.clouds.mtl import Texture, libraries, lined, read_materials, without_comment
from morphkit.clouds.parts import Parts, number_rows
from morphkit.clouds.triangles import fan_triangles
from morphkit.errors import SampleError

_SLASH_TO_SPACE = bytes.maketrans(b"/", b" ")
_BLOCK_BYTES = 16_000_000
_MOST_NUMBERS = 7  # of a vertex: x y z, r g b, and a weight or an opacity


def _statement(keyword: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"\n[ \t]*" + keyword + rb"[ \t]+([^\s#][^\r\n#]*)")


def _lines(text: bytes, keyword: bytes) -> bytes:
    """What follows the keyword on its lines. A block at a time, since a list of all lines would be huge."""
    pattern, blocks, start = _statement(keyword), [], 0
    while start < len(text):
        end = text.find(b"\n", start + _BLOCK_BYTES)
        end = len(text) if end < 0 else end
        blocks.append(b"\n".join(pattern.findall(text, start, end)))
        start = end
    return b"\n".join(filter(None, blocks))


def _words(lines: bytes) -> tuple[NDArray[Any], NDArray[Any]]:
    """Where each word starts, and the number of words on each line."""
    characters = np.frombuffer(b"\n" + lines, np.uint8)
    starts = np.flatnonzero((characters[1:] > 32) & (characters[:-1] <= 32))
    return starts, np.diff(np.searchsorted(starts, np.flatnonzero(characters == 10)), append=len(starts))


def _numbers(text: bytes, dtype: type, count: int, what: str) -> NDArray[Any]:
    with suppress(ValueError):
        numbers: NDArray[Any] = np.fromstring(text, dtype, sep=" ")
        if len(numbers) == count:
            return numbers
    raise SampleError(f"its {what} are truncated or hold something other than numbers")


def _rows(lines: bytes, what: str, fewest: int) -> NDArray[np.float64]:
    """The numbers on each line. Objects in one file can differ, so short lines end in NaN."""
    try:
        rows = number_rows(lines, what)
        sizes = np.array(rows.shape[1:])
    except SampleError:
        if re.search(rb"\d,\d", lines[:100]):
            raise SampleError("its numbers have decimal commas; export it with decimal points") from None
        starts, sizes = _words(lines)
        numbers, columns = _numbers(lines, float, len(starts), what), np.arange(min(sizes.max(), _MOST_NUMBERS))
        places = (np.cumsum(sizes) - sizes)[:, None] + columns
        rows = np.where(columns < sizes[:, None], numbers.take(places, mode="clip"), np.nan)
    if sizes.min() < fewest:
        raise SampleError(f"its {what} are truncated: each needs {fewest} numbers")
    return rows


def _colours(text: bytes, vertices: NDArray[np.float64]) -> NDArray[Any] | None:
    """The colours after the vertices' coordinates, or those of ZBrush's comments."""
    if vertices.shape[1] >= 6:
        weighted = vertices.shape[1] > 6 and (vertices[:, 3] == 1).all() and (vertices[:, 6] != vertices[0, 6]).any()
        return vertices[:, 4:7] if weighted else vertices[:, 3:6]
    painted = b"".join(re.findall(rb"#MRGB ((?:[0-9a-fA-F]{8})+)", text))
    if painted and len(painted) == 8 * len(vertices):
        return np.frombuffer(bytes.fromhex(painted.decode()), np.uint8).reshape(-1, 4)[:, 1:]
    return None


def _corners(faces: bytes) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each corner's vertex and texture numbers as the file gives them, with 0 for none; and each face's size."""
    starts, sizes = _words(faces)
    if sizes[-1] < 3:
        raise SampleError("its faces are truncated")
    characters = np.frombuffer(faces + b"\n", np.uint8)
    slashes = np.flatnonzero(characters == ord("/"))
    following = characters.take(slashes + 1)
    if (following == ord("/")).any():
        faces = faces.replace(b"//", b"/0/")
    if (following <= 32).any():
        faces = re.sub(rb"/(?!\S)", b"/0", faces)
    numbers = _numbers(faces.translate(_SLASH_TO_SPACE), np.int64, len(starts) + len(slashes), "faces")
    each, rest = divmod(len(slashes), len(starts))
    if each and not rest and (slashes[::each] > starts).all() and (slashes[each - 1 : -1 : each] < starts[1:]).all():
        return numbers.reshape(len(starts), -1)[:, :2], sizes  # the usual file, whose corners are all of one form
    firsts = np.arange(len(starts)) + np.searchsorted(slashes, starts)
    textured = np.diff(firsts, append=len(numbers)) > 1
    return np.column_stack([numbers[firsts], numbers.take(firsts + 1, mode="clip") * textured]), sizes


def _from_zero(text: bytes, corners: NDArray[Any], sizes: NDArray[Any]) -> NDArray[Any]:
    """The numbers counted from 0. Negative ones count back from the face's own place in the file."""
    if corners.min() >= 0:
        return corners - 1
    v, vt, f = ([line.start() for line in _statement(keyword).finditer(text)] for keyword in (b"v", b"vt", b"f"))
    before = np.repeat(np.column_stack([np.searchsorted(v, f), np.searchsorted(vt, f)]), sizes, axis=0)
    return np.where(corners < 0, corners + before, corners - 1)


def _faces_by_material(text: bytes) -> list[tuple[bytes, bytes]]:
    """The faces after each `usemtl` line; those before the first have a material with no name."""
    pieces = [b"", *re.split(rb"\n[ \t]*usemtl[ \t]+([^\r\n]*)", text)]
    groups = ((name, _lines(body, b"f")) for name, body in zip(pieces[::2], pieces[1::2], strict=True))
    return [(without_comment(name), faces) for name, faces in groups if faces]


def _textures(files: list[Path], used: list[bytes], *, required: bool) -> list[Texture | None]:
    """The texture of each material in use. A sole texture also serves the materials that no file defines."""
    materials: dict[bytes, Texture | None] = {}
    for library in files:
        if library.is_file():
            materials |= read_materials(library)
    textures = set(filter(None, materials.values()))
    lost = [library for library in files if not library.is_file()]
    if lost and required and not (textures and set(used) - {b""} <= materials.keys()):
        raise SampleError(
            f"its material file {lost[0].name}, which names the texture, is missing; put it beside the scan"
        )
    spare = textures.pop() if len(textures) == 1 else None
    caseless = {name.lower(): texture for name, texture in materials.items()}
    return [materials.get(name, caseless.get(name.lower(), spare)) for name in used]


def obj_companions(path: Path) -> list[Path]:
    files = libraries(path, lined(path))
    materials = (read_materials(library) for library in files if library.is_file())
    return [*files, *(texture.file for each in materials for texture in each.values() if texture)]


def obj_vertices(path: Path, count: int) -> NDArray[np.float64]:
    return number_rows(_lines(lined(path), b"v"), "vertices", max_rows=count)


def read_obj(path: Path, *, materials: bool = True) -> Parts:
    text = lined(path)
    vertices = _rows(_lines(text, b"v"), "vertices", 3)
    parts = Parts(vertices[:, :3], _colours(text, vertices))
    if not (groups := _faces_by_material(text)):
        return parts
    corners, sizes = _corners(b"\n".join(faces for _, faces in groups))
    places, polygon = fan_triangles(sizes)
    numbers = _from_zero(text, corners, sizes)
    parts.triangles = numbers[:, 0].take(places)
    if not (materials and len(uv := _rows(_lines(text, b"vt"), "texture coordinates", 2))):
        return parts
    if numbers[:, 1].max() >= len(uv):
        raise SampleError("a face of the mesh names a texture coordinate that does not exist")
    uv_numbers = numbers[:, 1].take(places)
    parts.uv = uv[:, :2].take(uv_numbers, axis=0, mode="clip")
    textures = _textures(libraries(path, text), [name for name, _ in groups], required=parts.colours is None)
    group = np.repeat(np.arange(len(groups)), [faces.count(b"\n") + 1 for _, faces in groups])[polygon]
    mapped = uv_numbers.min() >= 0 or (uv_numbers >= 0).all(1)
    for texture in filter(None, dict.fromkeys(textures)):
        own = np.array([each == texture for each in textures])[group] & mapped
        if (texture.scale, texture.offset) != ((1, 1), (0, 0)):
            parts.uv[own] = parts.uv[own] * texture.scale + texture.offset
        parts.textures[texture.file] = parts.textures.get(texture.file, False) | own
    return parts
