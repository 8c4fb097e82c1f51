"""The long table of results."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from morphkit.metrics.bootstrap import Estimate
from morphkit.tables import read_own_table, write_table


class Result(NamedTuple):
    dataset: str
    method: str  # empty for a figure that no one method has
    enrolled: str
    probe: str
    system: str
    metric: str
    value: float | None
    lo: float | None
    hi: float | None
    n: int


class Cell(NamedTuple):
    """What a group of results is about."""

    dataset: str
    method: str
    enrolled: str
    probe: str
    system: str

    def result(self, metric: str, estimate: Estimate, n: int) -> Result:
        return Result(*self, metric, estimate.value, estimate.lo, estimate.hi, n)


def write_results(path: Path, results: Iterable[Result]) -> None:
    def rounded(cell: object) -> object:
        return float(f"{cell:.10g}") + 0.0 if isinstance(cell, float) else cell

    write_table(path, Result._fields, ([rounded(cell) for cell in result] for result in results))


def parse_result(row: dict[str, str]) -> Result:
    estimate = Estimate(*(float(row[column]) if row[column] else None for column in ("value", "lo", "hi")))
    return Cell(*(row[column] for column in Cell._fields)).result(row["metric"], estimate, int(row["n"]))


def read_results(path: Path) -> list[Result]:
    return [parse_result(row) for row in read_own_table(path)]


class Results:
    """Results to look things up in."""

    def __init__(self, rows: Iterable[Result]) -> None:
        self.rows = list(rows)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, **columns: str) -> "Results":
        rows = self.rows
        for column, value in columns.items():
            rows = [row for row in rows if getattr(row, column) == value]
        return Results(rows)

    def one(self, **columns: str) -> Result | None:
        return next(iter(self.where(**columns)), None)

    def distinct(self, column: str) -> list[str]:
        return list(dict.fromkeys(getattr(row, column) for row in self.rows))

    def scenarios(self) -> list[tuple[str, str]]:
        return list(dict.fromkeys((row.enrolled, row.probe) for row in self.rows))
