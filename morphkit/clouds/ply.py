"""PLY files, as text or binary."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphkit.clouds import Cloud
from morphkit.clouds.companions import beside
from morphkit.clouds.parts import TRUNCATED, Parts, check_count, unpacked_colours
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
    **{name: name for name in ("int8", "int16", "int32", "int64", "float16", "float32", "float64")},
    **{name: name for name in ("uint8", "uint16", "uint32", "uint64")},
}
_ORDERS: dict[str, Any] = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_MOST_HEADER_BYTES = 1_000_000
_MOST_IN_LIST = 10_000_000
_FAR = 100  # times its own size from the origin: past that, 32 bits would move a scan's points
_ORIGIN = f"comment {RECORD_START}"
MORPH_NOTICE = "FACE MORPH made with morphkit for evaluating biometric systems. Not a scan of a real person."


class _Property(NamedTuple):
    name: str
    value: np.dtype
    length: np.dtype | None  # a list's


def _header(data: bytes) -> tuple[list[str], int]:
    """The header's lines, and where the body starts."""
    if not (first := re.match(rb"(?i)(?:\xef\xbb\xbf)?\s*ply[ \t]*(\r?)(\n?)", data)):
        raise SampleError("not a PLY file")
    # A binary body can begin with any byte, so the header ends as its first line does.
    ending = rb"\r?\n" if first[2] else rb"\r"
    if not (end := re.compile(rb"[\r\n][ \t]*end_header[ \t]*(%b|\Z)" % ending).search(data, 0, _MOST_HEADER_BYTES)):
        raise SampleError("truncated: its header has no end")
    return [os.fsdecode(line) for line in data[: end.start()].splitlines()], end.end()


def _row_type(body: Any, start: int, properties: list[_Property]) -> np.dtype:
    fields: list[tuple[Any, ...]] = []
    for name, value, length in properties:
        size = 1
        if length is not None:
            size = int(np.frombuffer(body, length, 1, start + np.dtype(fields).itemsize)[0])
            if not 0 <= size <= _MOST_IN_LIST:
                raise ValueError
            fields.append((f"{name}#", length, (1,)))
        fields.append((name, value, (size,)))
    return np.dtype(fields)


def _element(body: Any, start: int, count: int, properties: list[_Property]) -> tuple[dict[str, NDArray[Any]], int]:
    """Each property's values joined, a list's lengths under `name#`, and where the element ends.

    Rows whose lists are equally long are read together.
    """
    runs, most = [], count
    while count and properties:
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
            layout.append((words[1].lower(), max(int(words[2]), 0), []))
        elif words[0] == "property":
            names = ("f8" if form == "ascii" else _TYPES[word] for word in words[1:-1] if word != "list")
            *length, value = (np.dtype(name).newbyteorder(_ORDERS[form]) for name in names)
            layout[-1][2].append(_Property(words[-1].lower(), value, length[0] if length else None))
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


def _colours(element: dict[str, NDArray[Any]]) -> NDArray[Any] | None:
    if (packed := element.get("rgb", element.get("rgba"))) is not None:
        return unpacked_colours(packed)
    return _columns(element, "red green blue", "r g b", "diffuse_red diffuse_green diffuse_blue")


def _strip_faces(strips: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """The faces of triangle strips, each of which ends at a -1."""
    triangles = np.lib.stride_tricks.sliding_window_view(strips, 3).copy()
    places = np.arange(len(strips))
    odd = (places - np.maximum.accumulate(np.where(strips < 0, places + 1, 0)))[:-2] % 2 == 1
    triangles[odd] = triangles[odd, ::-1]
    triangles = triangles[(triangles >= 0).all(1)]
    return {"vertex_indices": triangles.ravel(), "vertex_indices#": np.full(len(triangles), 3)}


def _onto_vertices(colours: NDArray[Any], triangles: NDArray[Any], count: int) -> NDArray[np.float64]:
    """The mean colour of the triangles around each vertex."""
    corners = triangles.ravel().clip(0, count - 1)
    sums = [np.bincount(corners, np.repeat(channel, 3), count) for channel in colours.T]
    return np.column_stack(sums) / np.bincount(corners, minlength=count)[:, None]


def _parts(path: Path, elements: dict[str, dict[str, NDArray[Any]]]) -> Parts:
    vertex, face = elements.get("vertex", {}), elements.get("face", {})
    if (points := _columns(vertex, "x y z")) is None:
        if vertex:
            raise SampleError("its vertices have no x, y and z")
        return Parts(np.empty((0, 3)))
    parts = Parts(points, _colours(vertex))
    if parts.colours is not None and len(parts.colours) != len(points):
        raise ValueError
    if not face and (strips := elements.get("tristrips")):
        ends = np.cumsum(strips["vertex_indices#"]).astype(int)
        face = _strip_faces(np.insert(strips["vertex_indices"].astype(int), ends, -1))
    if not (name := next((name for name in ("vertex_indices", "vertex_index") if f"{name}#" in face), None)):
        return parts
    sizes = face[f"{name}#"].astype(int)
    corners, polygon = fan_triangles(sizes)
    parts.triangles, mapped = face[name].astype(int)[corners], np.ones(len(polygon), bool)
    if (parts.colours is None or (parts.colours == parts.colours[0]).all()) and (own := _colours(face)) is not None:
        parts.colours = _onto_vertices(own[polygon], parts.triangles, len(points))
    if "texcoord#" in face and len(face["texcoord"]):
        lengths = face["texcoord#"].astype(int)  # 0 for a face without a texture
        shifts = (np.cumsum(lengths) - lengths) // 2 - (np.cumsum(sizes) - sizes)
        parts.uv = face["texcoord"].reshape(-1, 2).take(corners + shifts[polygon, None], axis=0, mode="clip")
        mapped = (lengths == 2 * sizes)[polygon]
    elif (uv := _columns(vertex, "s t", "u v", "texture_u texture_v", "texture_s texture_t")) is not None:
        parts.uv = uv.take(parts.triangles, axis=0, mode="clip")
    numbers = face["texnumber"][polygon] if "texnumber" in face else 0
    for number, file in enumerate(ply_textures(path) if parts.uv is not None else ()):
        parts.textures[file] = parts.textures.get(file, False) | (mapped & (numbers == number))
    return parts


def read_ply(path: Path) -> Parts:
    data = path.read_bytes()
    header, start = _header(data)
    try:
        return _parts(path, _elements(header, memoryview(data)[start:]))
    except (ValueError, LookupError, TypeError, ArithmeticError, StopIteration):
        raise SampleError(TRUNCATED) from None


def _header_of(path: Path) -> list[str]:
    with path.open("rb") as file:
        return _header(file.read(_MOST_HEADER_BYTES))[0]


def ply_textures(path: Path) -> list[Path]:
    named = (re.match(r"(?i)\s*comment\s+texturefile\s(.+)", line) for line in _header_of(path))
    return [beside(path, os.fsencode(name[1])) for name in named if name]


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


def write_ply(path: Path, cloud: Cloud, origin: Origin, triangles: NDArray[Any] | None = None) -> None:
    """A binary PLY whose comments give its origin, as a sentence and as JSON."""
    comments = [MORPH_NOTICE] if origin.get("morph") else []
    # Readers have a fixed buffer for a line, and stop at the first "end_header".
    text = record(origin).replace("end_header", "end\\u005fheader")
    comments += [text[at : at + 200] + "|" for at in range(0, len(text), 200)] if origin else []
    far = len(cloud) and np.abs(cloud.points).max() > _FAR * np.ptp(cloud.points, axis=0).max()
    number, channels = "double" if far else "float", () if cloud.colours is None else ("red", "green", "blue")
    rows = np.empty(len(cloud), [("point", f"<{_TYPES[number]}", 3), ("colour", "u1", len(channels))])
    rows["point"], rows["colour"] = cloud.points, 0 if cloud.colours is None else cloud.colours
    faces = np.empty(0 if triangles is None else len(triangles), [("size", "u1"), ("corners", "<i4", 3)])
    faces["size"], faces["corners"] = 3, 0 if triangles is None else triangles
    header = [
        "ply",
        "format binary_little_endian 1.0",
        *(f"comment {comment}" for comment in comments),
        f"element vertex {len(cloud)}",
        *(f"property {number} {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in channels),
        *([] if triangles is None else [f"element face {len(triangles)}", "property list uchar int vertex_indices"]),
        "end_header\n",
    ]
    write_bytes(path, "\n".join(header).encode() + rows.tobytes() + faces.tobytes())
