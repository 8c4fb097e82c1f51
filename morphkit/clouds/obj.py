"""Wavefront OBJ files, with their materials' textures."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.clouds.parts import Parts, beside, number_rows
from morphkit.clouds.triangles import fan_triangles
from morphkit.errors import SampleError

_MAP_OPTIONS = re.compile(r"^(-\w+(\s+(on|off|[-+.\d]+))+\s+)*")
_BLOCK_BYTES = 16_000_000


def _text(path: Path) -> bytes:
    """The file's text, with a line feed before every line."""
    return b"\n" + path.read_bytes().removeprefix(b"\xef\xbb\xbf")


def _lines(text: bytes, keyword: bytes) -> bytes:
    """What follows the keyword on its lines. A block at a time, since a list of all lines would be huge."""
    pattern, blocks, start = re.compile(rb"\n[ \t]*" + keyword + rb"[ \t]+([^\r\n#]*)"), [], 0
    while start < len(text):
        end = text.find(b"\n", start + _BLOCK_BYTES)
        end = len(text) if end < 0 else end
        blocks.append(b"\n".join(pattern.findall(text, start, end)))
        start = end
    return b"\n".join(filter(None, blocks))


def _name(raw: bytes) -> str:
    return raw.decode(errors="replace").strip()


def _libraries(path: Path, text: bytes) -> list[Path]:
    return [beside(path, _name(line)) for line in re.findall(rb"mtllib[ \t]+([^\r\n]+)", text)]


def _textures(library: Path) -> dict[str, Path]:
    found, material = {}, ""
    for keyword, value in re.findall(rb"(?i)\n[ \t]*(newmtl|map_kd)[ \t]+([^\r\n]+)", _text(library)):
        if keyword.lower() == b"newmtl":
            material = _name(value)
        else:
            found[material] = beside(library, _MAP_OPTIONS.sub("", _name(value)))
    return found


def _material_textures(libraries: list[Path], *, required: bool) -> dict[str, Path]:
    """Each material's texture. A sole texture also serves the faces that name no material."""
    textures: dict[str, Path] = {}
    for library in libraries:
        if library.is_file():
            textures |= _textures(library)
        elif required:
            raise SampleError(f"its material file {library.name}, which names the texture, is missing")
    if len(textures) == 1:
        [textures[""]] = textures.values()
    return textures


def obj_companions(path: Path) -> list[Path]:
    libraries = _libraries(path, _text(path))
    return [*libraries, *(file for library in libraries if library.is_file() for file in _textures(library).values())]


def _corners(faces: bytes) -> NDArray[Any]:
    """T x 3 x 2: each triangle's vertex and texture numbers as the file gives them; 0 for no texture number."""
    characters = np.frombuffer(b"\n" + faces, np.uint8)
    starts = np.flatnonzero((characters[1:] > 32) & (characters[:-1] <= 32))
    sizes = np.diff(np.searchsorted(starts, np.flatnonzero(characters == 10)), append=len(starts))
    try:
        numbers = np.fromstring(faces.replace(b"//", b" 0 ").replace(b"/", b" "), np.int32, sep=" ")
        numbers = numbers.reshape(len(starts), faces.count(b"/") // len(starts) + 1)
    except ValueError:
        raise SampleError("its faces are truncated or damaged") from None
    if numbers.shape[1] == 1:
        numbers = np.column_stack([numbers, np.zeros_like(numbers)])
    return numbers[:, :2][fan_triangles(sizes)[0]]


def _corners_by_material(text: bytes) -> list[tuple[str, NDArray[Any]]]:
    """The faces after each `usemtl` line; those before the first have the material ""."""
    pieces = [b"", *re.split(rb"\n[ \t]*usemtl[ \t]+([^\r\n]*)", text)]
    groups = ((material, _lines(body, b"f")) for material, body in zip(pieces[::2], pieces[1::2], strict=True))
    return [(_name(material), _corners(faces)) for material, faces in groups if faces.strip()]


def obj_vertices(path: Path, count: int) -> NDArray[np.float64]:
    return number_rows(_lines(_text(path), b"v"), "vertices", max_rows=count)


def read_obj(path: Path, *, materials: bool = True) -> Parts:
    text = _text(path)
    vertices, uv = number_rows(_lines(text, b"v"), "vertices"), number_rows(_lines(text, b"vt"), "texture coordinates")
    if vertices.shape[1] < 3 or uv.shape[1] < 2:
        raise SampleError("its vertices need three coordinates, and its texture coordinates two")
    parts = Parts(vertices[:, :3], vertices[:, 3:6] if vertices.shape[1] >= 6 else None)
    used = _corners_by_material(text)
    if not used:
        return parts
    corners = np.concatenate([each for _, each in used])
    if corners.min() < 0 and text.rfind(b"\nv ") > text.find(b"\nf "):
        raise SampleError("it counts vertices backwards within several objects; export it as one")
    numbers = np.where(corners < 0, corners + np.array([len(vertices), len(uv)]), corners - 1)
    parts.triangles = numbers[..., 0]
    if not (materials and len(uv)):
        return parts
    if numbers[..., 1].max() >= len(uv):
        raise SampleError("a face names a texture coordinate that does not exist")
    parts.uv = uv[numbers[..., 1].clip(min=0), :2]
    textures = _material_textures(_libraries(path, text), required=parts.colours is None)
    for file in dict.fromkeys(textures[material] for material, _ in used if material in textures):
        own = np.repeat([textures.get(material) == file for material, _ in used], [len(each) for _, each in used])
        parts.textures[file] = own & (numbers[..., 1] >= 0).all(1)
    return parts
