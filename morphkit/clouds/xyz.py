"""XYZ files: a row of numbers for each point."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from morphkit.clouds.parts import Parts, number_rows
from morphkit.errors import SampleError

_NUMBER = re.compile(rb"(?i)[-+]?([.\d][-+.\de]*|nan)")
_DECIMAL_COMMAS = re.compile(rb"\d,\d+[; \t]+[-+]?\d+,\d+[; \t]+[-+]?\d+,\d")
_SPREADSHEET_ERROR = re.compile(rb"#(N/A|[A-Z/0]+[!?])")  # it would pass for a comment, and hide its row
_TO_SPACES = bytes.maketrans(b',;"\r', b"   \n")
_HEAD_BYTES = 10_000
_NAMES = (b"x y z r g b".split(), b"x y z red green blue".split(), b"x y z rf gf bf".split())
_MOST_COLUMNS = 10  # a point, its normal, its colour, and an intensity or an opacity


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
    return Parts(columns[:, :3], columns[:, 3:] if len(wanted) > 3 else None)


def _are_normals(triple: NDArray[np.float64]) -> bool:
    lengths = np.linalg.norm(triple, axis=1)
    lengths = lengths[lengths > 0]  # 0 where a program found no normal
    return bool(np.sum(np.abs(lengths - 1) < 0.01) >= 0.95 * len(lengths))


def _colour_of_four(columns: NDArray[np.float64]) -> slice | None:
    """Which three of four columns are the colour: the other is an opacity after it or an intensity before it."""
    are_bytes = ((columns % 1 == 0) & (columns >= 0) & (columns <= 255)).all(0).tolist()
    if are_bytes == [False, True, True, True]:
        return slice(1, 4)
    if are_bytes == [True, True, True, False] or np.ptp(columns[:, 3]) == 0:
        return slice(0, 3)
    return slice(1, 4) if np.ptp(columns[:, 0]) == 0 else None


def _plain_columns(body: bytes) -> Parts:
    """The points and colours of a file without a header. Normals, an opacity or an intensity may lie among them."""
    rows = number_rows(body, "rows")
    unclear = SampleError(
        f"its {rows.shape[1]} columns cannot be told apart; name them in a first line, such as: x y z r g b a"
    )
    if not 3 <= rows.shape[1] <= _MOST_COLUMNS:
        raise unclear
    sample = rows[:: len(rows) // 1000 + 1]
    sample, others = sample[np.isfinite(sample).all(1)], list(range(3, rows.shape[1]))
    # Normals come first or last, or after an intensity or the colour.
    for at in (0, len(others) - 3, 1, 3):
        if 0 <= at <= len(others) - 3 and _are_normals(sample[:, others[at : at + 3]]):
            del others[at : at + 3]
            break
    if len(others) < 3 or not len(sample):
        return Parts(rows[:, :3])
    colour = _colour_of_four(sample[:, others]) if len(others) == 4 else slice(3) if len(others) % 3 == 0 else None
    if colour is None:
        raise unclear
    return Parts(rows[:, :3], rows[:, others[colour]])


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
    if len(names) == width and set(axes := _NAMES[0][:3]) <= set(names) and names[:3] != axes:
        return _named_columns(body, width, names, axes)
    return _plain_columns(body)
