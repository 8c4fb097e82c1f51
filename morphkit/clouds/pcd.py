"""PCD files. Of Open3D's two readers, one misreads doubles, and the other aborts on the format's own padding."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.clouds import MAX_CLOUD_BYTES
from morphkit.clouds.parts import TRUNCATED, Parts, check_count, unpacked_colours
from morphkit.errors import SampleError

_HEAD_BYTES = 10_000
_KINDS = {"F": "f", "U": "u", "I": "i"}


def _columns(form: bytes, body: memoryview, count: int, fields: list[np.dtype]) -> list[NDArray[Any]]:
    """The first value of each field."""
    if form == b"ascii":
        rows = np.loadtxt(io.BytesIO(body), ndmin=2)
        ends = np.cumsum([0, *(field.shape[0] for field in fields)])
        if rows.shape != (count, ends[-1]):
            raise ValueError
        return [rows[:, at] for at in ends[:-1]]
    if form == b"binary":
        records: Any = np.frombuffer(body, [(str(at), field) for at, field in enumerate(fields)], count)
        return [records[str(at)][:, 0] for at in range(len(fields))]
    import imagecodecs

    packed, size = map(int, np.frombuffer(body, "<u4", 2))
    starts = count * np.cumsum([0, *(field.itemsize for field in fields)])
    if form != b"binary_compressed" or size != starts[-1] or size > 4 * MAX_CLOUD_BYTES:
        raise ValueError
    planes = imagecodecs.lzf_decode(bytes(body[8 : 8 + packed]), out=size)  # one field after another
    return [np.frombuffer(planes, field, count, start)[:, 0] for field, start in zip(fields, starts, strict=False)]


def _parts(header: dict[str, list[str]], form: bytes, body: memoryview) -> Parts:
    names = [name.lower() for name in header["FIELDS"]]
    count = int(header["POINTS"][0]) if "POINTS" in header else int(header["WIDTH"][0]) * int(header["HEIGHT"][0])
    check_count(count)
    if count <= 0:
        return Parts(np.empty((0, 3)))
    layout = zip(header["TYPE"], header["SIZE"], header.get("COUNT", ["1"] * len(names)), strict=True)
    fields = [np.dtype((f"<{_KINDS[kind.upper()]}{int(size)}", (int(repeats),))) for kind, size, repeats in layout]
    columns = dict(zip(names, _columns(form, body, count, fields), strict=True))
    if not columns.keys() >= set("xyz"):
        raise SampleError("its points have no x, y and z")
    parts = Parts(np.column_stack([columns[axis] for axis in "xyz"]))
    if (packed := columns.get("rgb", columns.get("rgba"))) is not None:
        parts.colours = unpacked_colours(packed)
    elif columns.keys() >= set("rgb"):
        parts.colours = np.column_stack([columns[channel] for channel in "rgb"])
    return parts


def read_pcd(path: Path) -> Parts:
    data = path.read_bytes()
    if not (end := re.search(rb"(?m)^DATA[ \t]+(\w+)[^\n]*\n", data[:_HEAD_BYTES])):
        raise SampleError("not a PCD file")
    lines = map(str.split, data[: end.start()].decode("utf-8-sig", "replace").splitlines())
    try:
        return _parts({words[0]: words[1:] for words in lines if words}, end[1], memoryview(data)[end.end() :])
    except (ValueError, LookupError, TypeError, ArithmeticError, RuntimeError):
        raise SampleError(TRUNCATED) from None
