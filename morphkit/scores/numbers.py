"""Scores as people write them, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mode

from morphkit.errors import MorphkitError
from morphkit.tables import SEPARATORS, split_rows

_NUMBER = re.compile(r"[+-]?(\d+\.?|\d*[.,]\d+)(e[+-]?\d+)?", re.I)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_FAILURES = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "fta"}
_SAMPLE_CHARACTERS = 20_000
_TITLE_ROWS = 10

Cells = list[str]
Notify = Callable[[str], None]
"""Told of each line that is passed over."""


def is_score(cell: str) -> bool:
    return cell.lower() in _FAILURES or bool(_NUMBER.fullmatch(cell.replace("\N{MINUS SIGN}", "-")))


class ScoreParser:
    """Reads one file's scores, and then checks that its commas can mean only one thing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._grouped = ""  # the first number whose comma could group thousands
        self._decimal_comma = self._decimal_point = False

    def __call__(self, cell: str, line: int) -> float:
        if not is_score(cell):
            raise MorphkitError(f"{self._path}, line {line}: '{cell[:40]}' is not a score (a failure is NaN)")
        if cell.lower() in _FAILURES:
            return math.nan
        if _GROUPED.fullmatch(cell):
            self._grouped = self._grouped or f"line {line}: '{cell}'"
        else:
            self._decimal_comma |= "," in cell
            self._decimal_point |= "." in cell
        score = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        if math.isinf(score):
            raise MorphkitError(f"{self._path}, line {line}: '{cell}' is too large for a score")
        return score

    def finish(self) -> None:
        if self._grouped and (self._decimal_point or not self._decimal_comma):
            raise MorphkitError(
                f"{self._path}, {self._grouped} could have a decimal comma or a thousands separator; "
                "save scores with a decimal point and no grouping"
            )


def headerless_rows(
    path: Path, text: str, fits: Callable[[Cells], bool], notify: Notify, *, ragged: bool = False
) -> Iterator[tuple[int, Cells]]:
    """The rows below any title, split at the separator under which most of the file's first lines fit."""
    head = text[:_SAMPLE_CHARACTERS]
    head = head if head == text else head.rpartition("\n")[0] or head

    def widths(separator: str) -> list[int]:
        rows = (cells for _, cells in split_rows(path, head, separator))
        return [len(cells) for cells in rows if fits(cells) and not cells[0].endswith(",")]

    # Of equals the comma comes last, so that a decimal comma stays in its number.
    separator = max(sorted(SEPARATORS, key=",".__eq__), key=lambda separator: len(widths(separator)))
    usual = mode(widths(separator)[::-1] or [0])
    titles = 0
    for line, cells in split_rows(path, text, separator):
        if 0 <= titles < _TITLE_ROWS and _is_title(cells) and not (fits(cells) and (ragged or len(cells) == usual)):
            notify(f"{path}, line {line}: taken as a title: {' '.join(cells)[:60]}")
            titles += 1
        else:
            titles = -1
            yield line, cells


def _is_title(cells: Cells) -> bool:
    """Whether a line is a title: it has a word, and is not a row of scores with one mistyped."""
    fractions = [cell for cell in cells if re.match(r"[+-]?\d*[.,]\d+(?![.,\d])", cell)]
    return bool(re.search(r"[^\W\d_]{2}", " ".join(cells))) and not fractions
