"""PLY files, as text or binary."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphkit.clouds import Cloud
from morphkit.clouds.parts import Parts, beside, check_count
from morphkit.clouds.triangles import fan_triangles
from morphkit.errors import SampleError
from morphkit.files import write_bytes
from morphkit.origin import RECORD_START, Origin, record

_TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "float": "f4",
    "double": "f8",
}
_ORDERS: dict[str, Any] = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_MOST_HEADER_BYTES = 100_000
_ORIGIN = f"comment {RECORD_START}"
_MORPH_NOTICE = "FACE MORPH made with morphkit for evaluating biometric systems. Not a scan of a real person."


class _Property(NamedTuple):
    name: str
    value: np.dtype
    length: np.dtype | None  # a list's


def _header(data: bytes) -> tuple[list[str], int]:
    end = data.find(b"end_header", 0, _MOST_HEADER_BYTES)
    if end < 0 or not data.removeprefix(b"\xef\xbb\xbf").startswith(b"ply"):
        raise SampleError("not a PLY file")
    return data[:end].decode(errors="replace").splitlines(), data.find(b"\n", end) + 1 or len(data)


def _row_type(body: Any, start: int, properties: list[_Property]) -> np.dtype:
    fields: list[tuple[Any, ...]] = []
    for name, value, length in properties:
        size = 1
        if length is not None:
            size = int(np.frombuffer(body, length, 1, start + np.dtype(fields).itemsize)[0])
            fields.append((f"{name}#", length, (1,)))
        fields.append((name, value, (size,)))
    return np.dtype(fields)


def _element(body: Any, start: int, count: int, properties: list[_Property]) -> tuple[dict[str, NDArray[Any]], int]:
    """Each property's values joined, a list's lengths under `name#`, and where the element ends.

    Rows whose lists are equally long are read together.
    """
    runs, most = [], count
    while count:
        row = _row_type(body, start, properties)
        fitting = max((len(body) - start) // row.itemsize, 1)  # if not even one fits, NumPy raises
        rows = np.frombuffer(body, row, min(count, most, fitting), start)
        for name in (f"{each.name}#" for each in properties if each.length is not None):
            if (differs := rows[name] != rows[name][0]).any():
                rows = rows[: differs.argmax()]
        runs.append(rows)
        start, count, most = start + rows.nbytes, count - len(rows), 4 * len(rows)
    names = (runs[0].dtype.names or ()) if runs else ()
    return {name: np.concatenate([rows[name].ravel() for rows in runs]) for name in names}, start


def _elements(header: list[str], data: memoryview) -> dict[str, dict[str, NDArray[Any]]]:
    lines = [line.split() for line in header if line.strip()]
    form = next(words[1] for words in lines if words[0] == "format")
    layout: list[tuple[str, int, list[_Property]]] = []
    for words in lines:
        if words[0] == "element":
            check_count(int(words[2]))
            layout.append((words[1], max(int(words[2]), 0), []))
        elif words[0] == "property":
            names = ("f8" if form == "ascii" else _TYPES.get(word, word) for word in words[1:-1] if word != "list")
            *length, value = (np.dtype(name).newbyteorder(_ORDERS[form]) for name in names)
            layout[-1][2].append(_Property(words[-1], value, length[0] if length else None))
    body = np.fromstring(bytes(data), sep=" ").view(np.uint8) if form == "ascii" else data
    found, start = {}, 0
    for name, count, properties in layout:
        found[name], start = _element(body, start, count, properties)
    return found


def _columns(element: dict[str, NDArray[Any]], *choices: str) -> NDArray[Any] | None:
    for names in map(str.split, choices):
        if all(name in element for name in names):
            return np.stack([element[name] for name in names], axis=1)
    return None


def read_ply(path: Path) -> Parts:
    data = path.read_bytes()
    header, start = _header(data)
    try:
        elements = _elements(header, memoryview(data)[start:])
    except (ValueError, LookupError, TypeError, ArithmeticError, StopIteration):
        raise SampleError("truncated or damaged: it does not hold what its header says") from None
    vertex, face = elements.get("vertex", {}), elements.get("face", {})
    points = _columns(vertex, "x y z")
    colours = _columns(vertex, "red green blue", "r g b", "diffuse_red diffuse_green diffuse_blue")
    parts = Parts(np.empty((0, 3)) if points is None else points, colours)
    if name := next((name for name in ("vertex_indices", "vertex_index") if f"{name}#" in face), None):
        corners, polygon = fan_triangles(face[f"{name}#"].astype(int))
        parts.triangles = face[name].astype(int)[corners]
        if len(face.get("texcoord", ())) == 2 * len(face[name]):
            parts.uv = face["texcoord"].reshape(-1, 2)[corners]
        elif (uv := _columns(vertex, "s t", "u v", "texture_u texture_v")) is not None:
            parts.uv = uv.take(parts.triangles, axis=0, mode="clip")
        numbers = face["texnumber"][polygon] if "texnumber" in face else np.zeros(len(polygon))
        for number, file in enumerate(ply_textures(path)):
            parts.textures[file] = numbers == number
    return parts


def _header_of(path: Path) -> list[str]:
    with path.open("rb") as file:
        return _header(file.read(_MOST_HEADER_BYTES))[0]


def ply_textures(path: Path) -> list[Path]:
    lines = (line for line in _header_of(path) if line.lower().startswith("comment texturefile "))
    return [beside(path, line[len("comment texturefile ") :]) for line in lines]


def ply_origin(path: Path) -> Origin:
    """What `write_ply` recorded; empty for other people's files."""
    lines = [line for line in _header_of(path) if line.startswith("comment ")]
    start = next((at for at, line in enumerate(lines) if line.startswith(_ORIGIN)), None)
    if start is None:
        return {}
    try:
        return json.JSONDecoder().raw_decode("".join(line[8:-1] for line in lines[start:]))[0]
    except ValueError:
        raise SampleError("the record of its origin is damaged") from None


def write_ply(path: Path, cloud: Cloud, origin: Origin) -> None:
    """A binary PLY whose comments give its origin, as a sentence and as JSON."""
    comments = [_MORPH_NOTICE] if origin.get("morph") else []
    # Readers have a fixed buffer for a line, and stop at the first "end_header".
    text = record(origin).replace("end_header", "end\\u005fheader")
    comments += [text[at : at + 200] + "|" for at in range(0, len(text), 200)] if origin else []
    header = [
        "ply",
        "format binary_little_endian 1.0",
        *(f"comment {comment}" for comment in comments),
        f"element vertex {len(cloud)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        "end_header\n",
    ]
    write_bytes(path, "\n".join(header).encode() + cloud.to_rows().tobytes())
