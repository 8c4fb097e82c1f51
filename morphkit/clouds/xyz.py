"""XYZ files: a row of numbers for each point."""

import re
from pathlib import Path

import numpy as np

from morphkit.clouds.parts import Parts, number_rows
from morphkit.errors import SampleError

_NUMBER = re.compile(rb"[-+]?[.\d][-+.\deE]*")
_DECIMAL_COMMAS = re.compile(rb"\d,\d+[; \t]+[-+]?\d+,\d+[; \t]+[-+]?\d+,\d")
_SPREADSHEET_ERROR = re.compile(rb"#(N/A|[A-Z/0]+[!?])")  # it would pass for a comment, and hide its row
_TO_SPACES = bytes.maketrans(b',;"\r', b"   \n")
_HEAD_BYTES = 10_000
_NAMES = (b"x y z r g b".split(), b"x y z red green blue".split())


def _split_header(text: bytes) -> tuple[list[bytes], int, bytes]:
    """The columns' names if a line gives them, the number of columns in the first row, and the rows."""
    names: list[bytes] = []
    start = 0
    for line in text[:_HEAD_BYTES].splitlines(keepends=True):
        words = line.partition(b"#")[0].lstrip(b"/ ").split()
        if sum(bool(_NUMBER.fullmatch(word)) for word in words) >= 3:
            return names, len(words), text[start:]
        if b"x" in (titles := line.lower().lstrip(b"/# ").split()):
            names = titles
        start += len(line)
    return [], 0, text[start:]


def _named_columns(body: bytes, width: int, names: list[bytes], wanted: list[bytes]) -> Parts:
    """The points and colours of a file whose header names its columns.

    Other columns may hold text. Every row must be as wide, or an empty cell would shift the rest.
    """
    if names[: len(wanted)] == wanted:
        names = names[: max(width, len(wanted))]  # later names may have spaces in them
    if width != len(names):
        raise SampleError(f"its header names {len(names)} columns, but its first row has {width}")
    rows = number_rows(body, "rows", dtype=[("", "f8" if name in wanted else "S1") for name in names])
    columns = np.column_stack([rows[f"f{names.index(name)}"] for name in wanted])
    return Parts(columns[:, :3], columns[:, 3:])


def _plain_columns(body: bytes) -> Parts:
    """The points and colours of a file without a header.

    The colour is the first triple after x y z that does not have a normal's length.
    """
    rows = number_rows(body, "rows")
    if rows.shape[1] not in (3, 4, 6, 9):
        raise SampleError(f"{rows.shape[1]} columns; give x y z r g b, with or without normals")
    triples = [rows[:, at : at + 3] for at in range(3, rows.shape[1] - 2, 3)]
    colours = [each for each in triples if not np.allclose(np.linalg.norm(each[:1000], axis=1), 1, atol=0.01)]
    return Parts(rows[:, :3], colours[0] if colours else None)


def read_xyz(path: Path) -> Parts:
    """Rows of x y z r g b, or in the order that a header names. Normals may come before or after the colour."""
    raw = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    if _DECIMAL_COMMAS.search(raw[:_HEAD_BYTES]):
        raise SampleError("its numbers have decimal commas; save it with decimal points")
    if error := _SPREADSHEET_ERROR.search(raw):
        raise SampleError(f"it holds the spreadsheet error {error[0].decode()} in place of a number")
    names, width, body = _split_header(raw.translate(_TO_SPACES))
    for wanted in _NAMES:
        if set(wanted) <= set(names):
            return _named_columns(body, width, names, wanted)
    return _plain_columns(body)
