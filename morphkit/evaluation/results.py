"""The long table of results: one row for each metric in each case."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from morphkit.errors import MorphkitError
from morphkit.metrics.bootstrap import Estimate
from morphkit.study.layout import RESULTS_TABLE
from morphkit.tables import clean_cell, write_table


class Result(NamedTuple):
    dataset: str
    method: str  # empty for a value that belongs to no one method
    enrolled: str
    probe: str
    system: str
    metric: str
    value: float | None
    lo: float | None
    hi: float | None
    n: int


class Case(NamedTuple):
    """What a result is about: the first five columns of its row."""

    dataset: str
    method: str
    enrolled: str
    probe: str
    system: str

    def result(self, metric: str, estimate: Estimate, n: int) -> Result:
        return Result(*self, metric, estimate.value, estimate.lo, estimate.hi, n)


Group = tuple[str, str]
"""An attribute and one of its values, as gender and female."""

_NUMBERS = {"value": "float64", "lo": "float64", "hi": "float64", "n": "int64"}
_ESTIMATE = ["value", "lo", "hi"]


def write_results(path: Path, results: Iterable[Result]) -> None:
    def rounded(cell: object) -> object:
        return float(f"{cell:.10g}") + 0.0 if isinstance(cell, float) else cell

    write_table(path, Result._fields, ([rounded(cell) for cell in result] for result in results))


def read_frame(path: Path) -> pd.DataFrame:
    """A table of results, with any further columns as text. An empty name is "", and an empty number NaN."""
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    for column in frame.columns.difference([*Result._fields]):
        frame[column] = frame[column].map(clean_cell)
    frame[_ESTIMATE] = frame[_ESTIMATE].replace("", "nan")
    return frame.astype(_NUMBERS)


def load_results(study: Path | str = ".") -> pd.DataFrame:
    """A study's reports/results.csv. Names are text, `value`, `lo` and `hi` are floats, and `n` is an integer."""
    if not (path := Path(study) / RESULTS_TABLE).is_file():
        raise MorphkitError(f"{path} is not there; give a study's folder, and run `dvc repro` in it first")
    return read_frame(path)


class Results:
    """A table of results to look things up in. It gives its rows as `Result`s, with None for NaN."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame

    @classmethod
    def of(cls, rows: Iterable[Result]) -> Self:
        return cls(pd.DataFrame(rows, columns=Result._fields).astype(_NUMBERS))

    @cached_property
    def rows(self) -> list[Result]:
        columns = (self.frame[column].tolist() for column in Result._fields)
        return [Result._make(cell if cell == cell else None for cell in row) for row in zip(*columns, strict=True)]

    def __iter__(self) -> Iterator[Result]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.frame)

    def _matches(self, columns: dict[str, str]) -> np.ndarray:
        found = np.ones(len(self), bool)
        for column, value in columns.items():
            found &= (self.frame[column] == value).to_numpy()
        return found

    def where(self, **columns: str) -> Self:
        """The rows that have these values."""
        return type(self)(self.frame[self._matches(columns)])

    def among(self, column: str, values: Iterable[str]) -> Self:
        """The rows that have any of the values in a column."""
        return type(self)(self.frame[self.frame[column].isin(list(values))])

    def one(self, **columns: str) -> Result | None:
        """The first row that has these values."""
        return next((self.rows[at] for at in np.flatnonzero(self._matches(columns))), None)

    def distinct(self, column: str) -> list[str]:
        return self.frame[column].unique().tolist()

    def scenarios(self) -> list[tuple[str, str]]:
        return list(self.frame[["enrolled", "probe"]].drop_duplicates().itertuples(index=False, name=None))
