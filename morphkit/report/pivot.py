"""Tables of results, and the words for scenarios."""

from collections.abc import Callable, Sequence

from morphkit.metrics.table import Result, Results
from morphkit.report.blocks import Number, number

_HEADINGS = {"method": "Method", "system": "System", "scenario": "Enrolled / probe"}


def scenario_name(enrolled: str, probe: str) -> str:
    return f"{enrolled} / {probe}"


def _key(row: Result, by: Sequence[str]) -> tuple[str, ...]:
    return tuple(scenario_name(row.enrolled, row.probe) if part == "scenario" else getattr(row, part) for part in by)


def pivot(
    results: Results,
    by: Sequence[str],
    columns: dict[str, dict[str, str]],
    show: Callable[[Result | None], Number] = number,
) -> tuple[list[str], list[list[str | Number]]]:
    """A header and rows: one row for each value of `by`, and a column for each heading's selection."""
    found = [{_key(row, by): row for row in results.where(**selection)} for selection in columns.values()]
    keys = list(dict.fromkeys(key for column in found for key in column))
    firsts = list(dict.fromkeys(key[0] for key in keys))
    keys.sort(key=lambda key: firsts.index(key[0]))
    rows: list[list[str | Number]] = [[*key, *(show(column.get(key)) for column in found)] for key in keys]
    return [*(_HEADINGS[part] for part in by), *columns], rows


def by_system(results: Results, metric: str) -> dict[str, dict[str, str]]:
    """Columns for `pivot`: one metric, for each system that has it."""
    return {system: {"system": system, "metric": metric} for system in results.where(metric=metric).distinct("system")}


def by_metric(headings: dict[str, str]) -> dict[str, dict[str, str]]:
    return {heading: {"metric": metric} for metric, heading in headings.items()}


def in_words(result: Result, unit: str = "%", *, signed: bool = False) -> str:
    shown = number(result, signed=signed)
    return f"{shown.text}{unit}" + (f" ({shown.detail})" if shown.detail else "")


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
