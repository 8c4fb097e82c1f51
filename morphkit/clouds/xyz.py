"""XYZ files: a row of numbers for each point."""

import re
from pathlib import Path

import numpy as np

from morphkit.clouds.parts import Parts, number_rows
from morphkit.errors import SampleError

_NUMBER = re.compile(rb"[-+]?[.\d][-+.\deE]*")
_TO_SPACES = bytes.maketrans(b',;"\r', b"   \n")
_HEAD_BYTES = 10_000


def read_xyz(path: Path) -> Parts:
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
