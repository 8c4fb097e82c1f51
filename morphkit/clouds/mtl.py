"""The MTL files that give an OBJ's materials their textures."""

import re
from pathlib import Path
from typing import NamedTuple

from morphkit.clouds.companions import beside

_NUMBER = rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_OPTION = re.compile(rb"(?:^|\s)-(?:([ost]|mm)((?:\s+%b){1,3})|[a-z]{2,10}\s+\S+)(?=\s|$)" % _NUMBER)
_MOST_LINE_BYTES = 2000


class Texture(NamedTuple):
    file: Path
    scale: tuple[float, ...]  # of u and v
    offset: tuple[float, ...]


def lined(path: Path) -> bytes:
    """An OBJ's or MTL's text, with a line feed before every line and continued lines joined."""
    text = b"\n" + path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    if text.find(b"\n", 1) < 0:
        text = text.replace(b"\r", b"\n")
    return re.sub(rb"\\\r?\n", b" ", text) if b"\\" in text else text


def without_comment(value: bytes) -> bytes:
    return re.split(rb"\s#\s", value[:_MOST_LINE_BYTES])[0].strip()


def _texture(library: Path, value: bytes) -> Texture:
    options = {name: [*map(float, numbers.split())] for name, numbers in _OPTION.findall(value)}
    file = beside(library, value)  # a name such as "skin -final v2.png" only seems to hold an option
    if not file.is_file():
        file = beside(library, _OPTION.sub(b"", value))
    return Texture(file, (*options.get(b"s", ()), 1, 1)[:2], (*options.get(b"o", ()), 0, 0)[:2])


def read_materials(library: Path) -> dict[bytes, Texture | None]:
    """Each material, with its texture if it has one."""
    found: dict[bytes, Texture | None] = {}
    material = b""
    for keyword, value in re.findall(rb"(?i)\n[ \t]*(newmtl|map_kd)[ \t]+([^\r\n]+)", lined(library)):
        if keyword.lower() == b"newmtl":
            found[material := without_comment(value)] = None
        elif value.strip():
            found[material] = _texture(library, without_comment(value))
    return found


def libraries(path: Path, text: bytes) -> list[Path]:
    """The material files that an OBJ names. If they are not there, one with the OBJ's own name stands in."""
    named = []
    for line in re.finditer(rb"mtllib[ \t]+([^\r\n]+)", text):
        if not text[text.rfind(b"\n", 0, line.start()) : line.start()].strip():
            named += [
                beside(path, name) for name in re.split(rb'(?i)(?:(?<=\.mtl)|(?<=\.mtl"))\s+', without_comment(line[1]))
            ]
    if any(library.is_file() for library in named):
        return named
    own = [path.with_suffix(".mtl"), path.with_name(f"{path.name}.mtl")]
    return [library for library in own if library.is_file()][:1] or named
