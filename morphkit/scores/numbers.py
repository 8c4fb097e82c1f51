"""Scores as people write them, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from statistics import mode
from typing import Any

from numpy.typing import NDArray

from morphkit.errors import MorphkitError
from morphkit.tables import SEPARATORS, IsRow, read_text, split_rows

_NUMBER = re.compile(r"[+-]?(\d+\.?|\d*[.,]\d+)(e[+-]?\d+)?", re.I)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_FAILURES = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "fta"}
_SAMPLE_CHARACTERS = 20_000
_TITLE_ROWS = 10
_ROUNDING = 1e-5  # 1 - cosine can fall this far below 0

Cells = list[str]
Notify = Callable[[str], None]
"""Told of each line that is passed over."""


def is_score(cell: str) -> bool:
    return cell.lower() in _FAILURES or bool(_NUMBER.fullmatch(cell.replace("\N{MINUS SIGN}", "-")))


def mark_value(failure: str | None) -> float:
    """The number that marks a failure; NaN if there is no mark, or it is a word."""
    number = failure and _NUMBER.fullmatch(failure)
    return float(number[0].replace(",", ".")) if number else math.nan


def read_score_text(path: Path, failure: str | None) -> str:
    """A score file's text, with NaN in the place of a word that marks a failure."""
    text = read_text(path)
    if failure and math.isnan(mark_value(failure)):
        return re.sub(rf'(?i)(?<![^\s,;|"]){re.escape(failure)}(?![^\s,;|"])', "NaN", text)
    return text


def check_distances(where: Path | str, scores: NDArray[Any], remedy: str = "") -> None:
    """Refuse negative distances. They are some program's mark for a failure, and would pass for the best matches."""
    if len(negative := scores[scores < -_ROUNDING]):
        raise MorphkitError(
            f"{where}: the negative distance {negative[0]:g} would count as a match ({len(negative):,} are negative); "
            f"if it marks a failure, {remedy or f'say --failure={negative[0]:g}'}"
        )


def check_spelling(path: Path, subjects: Iterable[str]) -> None:
    """Refuse ids that differ only in case: they could be one subject or two."""
    spellings: dict[str, str] = {}
    for subject in sorted(set(subjects)):
        if (other := spellings.setdefault(subject.casefold(), subject)) != subject:
            raise MorphkitError(
                f"{path}: the subjects '{other}' and '{subject}' differ only in case; "
                "spell one subject one way, or give two subjects distinct ids"
            )


def scored_rows(text: str) -> IsRow:
    """A test of whether a line that starts with `# ` has such an id, and is neither prose nor a row commented out."""

    @cache
    def first_cells() -> set[str]:
        return set(re.findall(r'(?m)^[ "]*([^\t;,|"\n]*[^\s;,|"])', text))

    def is_row(cells: Cells) -> bool:
        scored = len(cells) > 2 and any(cell and is_score(cell) for cell in cells[1:])
        return scored and cells[0].lstrip("# ") not in first_cells()

    return is_row


class ScoreParser:
    """Reads one file's scores, and then checks that its commas can mean only one thing."""

    def __init__(self, path: Path, failure: str | None = None) -> None:
        self._path, self._mark = path, mark_value(failure)
        self._grouped = ""  # the first number whose comma could group thousands
        self._decimal_comma = self._decimal_point = False

    def __call__(self, cell: str, line: int) -> float:
        if not is_score(cell):
            raise MorphkitError(
                f"{self._path}, line {line}: '{cell[:40]}' is not a score (a failure is NaN, or what --failure says)"
            )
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
        return math.nan if score == self._mark else score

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
    titles, has_id = 0, scored_rows(text)

    def refuse_unclear(cells: Cells) -> bool:
        if has_id(cells) and fits(cells) and (ragged or len(cells) == usual):
            raise MorphkitError(
                f"{path}: '{cells[0][:40]}' could start a comment or be an id; delete the line, or put ' before the id"
            )
        return False

    for line, cells in split_rows(path, text, separator, refuse_unclear):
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
