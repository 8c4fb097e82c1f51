"""Tables of results, and results in words."""

from collections.abc import Callable, Sequence

import pandas as pd

from morphkit.evaluation.results import Result, Results
from morphkit.report.blocks import Number, number

_HEADINGS = {"method": "Method", "system": "System", "scenario": "Enrolled / probe"}


def scenario_name(enrolled: str, probe: str) -> str:
    return f"{enrolled} / {probe}"


def _column(results: Results, by: Sequence[str]) -> pd.Series:
    """The rows as a series of `Result`s, indexed by the columns `by`."""
    keys = results.frame.assign(scenario=[scenario_name(row.enrolled, row.probe) for row in results])
    return pd.Series(results.rows, pd.MultiIndex.from_frame(keys[list(by)]), dtype=object)


def pivot(
    results: Results,
    by: Sequence[str],
    columns: dict[str, dict[str, str]],
    show: Callable[[Result | None], Number] = number,
) -> tuple[list[str], list[list[str | Number]]]:
    """A header and rows: one row for each value of `by`, and a column for each heading's selection."""
    header, rows = [*(_HEADINGS[part] for part in by), *columns], list[list[str | Number]]()
    if columns:
        table = pd.concat([_column(results.where(**each), by) for each in columns.values()], axis=1, sort=False)
        for _, group in table.groupby(level=0, sort=False):
            for key, *cells in group.itertuples(name=None):
                rows.append([*key, *(show(cell if isinstance(cell, Result) else None) for cell in cells)])
    return header, rows


def by_system(results: Results, metric: str) -> dict[str, dict[str, str]]:
    """Columns for `pivot`: one metric, for each system that has it."""
    return {system: {"system": system, "metric": metric} for system in results.where(metric=metric).distinct("system")}


def by_metric(headings: dict[str, str]) -> dict[str, dict[str, str]]:
    """Columns for `pivot`: each metric under its heading."""
    return {heading: {"metric": metric} for metric, heading in headings.items()}


def in_words(result: Result, unit: str = "%", *, signed: bool = False, digits: int = 1) -> str:
    """A value with its interval, for a sentence."""
    shown = number(result, digits=digits, signed=signed)
    return f"{shown.text}{unit}" + (f" ({shown.detail})" if shown.detail else "")


def listed(words: Sequence[str], last: str = "and") -> str:
    """The words as "a, b and c"."""
    return f" {last} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
