"""Tables as people save or type them, and tables that are safe to open in a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path

from morphkit.errors import MorphkitError
from morphkit.files import staged_file

MAX_TABLE_BYTES = 300_000_000
MAX_ROWS = 3_000_000
SEPARATORS = ("\t", ";", ",", "|", " ")
_HEADER_WITHIN_LINES = 50
_COMMENT = re.compile(r"#( |$)")
_NOT_PLAIN_TEXT = re.compile(r"'*([=+\-@\t\r]|#( |$))")  # a formula, or a comment

IsRow = Callable[[list[str]], bool]
"""Whether a line that begins like a comment is a row, whose first cell starts with `#`."""

Columns = Mapping[str, Sequence[str]]
"""A column's name, and other names that people give it."""


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise MorphkitError(f"{path}: larger than the limit of {MAX_TABLE_BYTES // 10**6} MB")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise MorphkitError(f"{path}: not UTF-8 text; save it as UTF-8 (in a spreadsheet, 'CSV UTF-8')") from None


def clean_cell(cell: str) -> str:
    """A cell without padding and without the apostrophe that keeps it text, with accents in one form."""
    cell = cell.strip()
    if cell.startswith("'") and _NOT_PLAIN_TEXT.match(cell):
        cell = cell[1:]
    return unicodedata.normalize("NFC", cell)


def split_rows(path: Path, text: str, separator: str, is_row: IsRow | None = None) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds something, with its line number.

    A line that starts with `# ` is a comment. It counts as a row if its first cell also occurs in another column, as
    an id would, or if `is_row` says so.
    """

    @cache
    def ids_with_hash() -> set[str]:
        later_cells = re.findall(f'[{separator}] *"?(# [^{separator}"\\n]+|#(?= *"?[{separator}]))', text)
        return set(map(clean_cell, later_cells))

    def is_comment(first: str, cells: list[str]) -> bool:
        if not _COMMENT.match(first.strip()):
            return False
        if len(cells) == 1 or (separator == " " and first == "#"):
            return True
        return not (cells[0] in ids_with_hash() or (is_row and is_row(cells)))

    if text.count("\n") > MAX_ROWS:
        raise MorphkitError(f"{path}: more than the limit of {MAX_ROWS:,} rows")
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for raw in reader:
            cells = [clean_cell(cell) for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (cells[0].startswith("#") and is_comment(raw[0], cells)):
                yield reader.line_num, cells
    except csv.Error as error:
        raise MorphkitError(f"{path}, line {reader.line_num}: {error}") from None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def find_header(path: Path, text: str, columns: Columns, required: Sequence[str]) -> tuple[str, int, list[str]] | None:
    """The separator, the header's line and each column's name ("" for others), below any title."""
    names = {_plain(alias): name for name, aliases in columns.items() for alias in (name, *aliases)}
    head = "".join(islice(io.StringIO(text[:100_000]), _HEADER_WITHIN_LINES))
    candidates = [
        (separator, line, header)
        for separator in SEPARATORS
        for line, cells in split_rows(path, head, separator)
        if set(required) <= set(header := [names.get(_plain(cell), "") for cell in cells])
    ]
    if not candidates:
        return None
    # A title can hold a column's name too; the header holds more of them.
    found = _, line, header = max(candidates, key=lambda each: (len(set(each[2]) - {""}), each[0] != " ", len(each[2])))
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise MorphkitError(
            f"{path}, line {line}: more than one column could be '{twice[0]}'; rename or remove all but one"
        )
    return found


def read_table(path: Path, columns: Columns, required: Sequence[str], is_row: IsRow | None = None) -> Iterator[Row]:
    """The rows under the header, whatever the separator, letter case and order of columns."""
    return table_rows(path, read_text(path), columns, required, is_row)


def table_rows(
    path: Path, text: str, columns: Columns, required: Sequence[str], is_row: IsRow | None = None
) -> Iterator[Row]:
    """`read_table`, of a text that is already at hand."""
    found = find_header(path, text, columns, required)
    if found is None:
        raise MorphkitError(f"{path}: no header with the columns {', '.join(required)}")
    separator, header_line, header = found
    for line, cells in split_rows(path, text, separator, is_row):
        if line <= header_line:
            titles = cells
            continue
        if cells == titles:  # files joined end to end repeat the header
            continue
        if len(cells) > len(header):
            raise MorphkitError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} columns; look for an extra separator"
            )
        yield Row(line, {name: cell for name, cell in zip(header, cells, strict=False) if name})


def text_cell(value: object) -> object:
    """A value that is safe in a spreadsheet: text like a formula or a comment gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and _NOT_PLAIN_TEXT.match(value) else value


def write_rows(path: Path, rows: Iterable[Iterable[object]], *, separator: str = ",") -> None:
    """Write a long table, whose few texts have been through `text_cell` already."""
    with staged_file(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator, lineterminator="\n").writerows(rows)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_rows(path, chain([header], (map(text_cell, row) for row in rows)))


def read_own_table(path: Path) -> list[dict[str, str]]:
    """A table that `write_table` wrote."""
    with path.open(encoding="utf-8", newline="") as file:
        return [{name: clean_cell(cell) for name, cell in row.items()} for row in csv.DictReader(file)]
