"""The summary for a client, from score files alone."""

from collections.abc import Callable, Sequence
from functools import partial
from textwrap import shorten
from typing import Any

from morphkit.evaluation.results import Case, Result
from morphkit.metrics.bootstrap import Estimate
from morphkit.report.blocks import Number, Plot, Table, number
from morphkit.report.brief import Brief
from morphkit.report.pivot import in_words, listed
from morphkit.scores.summaries import Summary
from morphkit.scores.thresholds import Thresholds

_MOST_SYSTEMS, _MOST_PROBES, _MOST_FOOLED = 10, 6, 4
_NAME_CHARACTERS = 40
INTERVALS = (
    "Brackets and black lines are 95% intervals: they show how much a rate could differ with other, similar people."
)


def threshold_words(threshold: float, higher_is_match: bool) -> str:
    """What counts as a match."""
    return f"a score {'above' if higher_is_match else 'below'} {threshold:.4g} is a match"


def map_table(title: str, cell: Callable[[int, int], Result | None], probes: int, systems: int) -> Table:
    """The first rows and columns of a MAP matrix, given each cell by its numbers of probes and systems."""
    columns = range(1, min(systems, _MOST_FOOLED) + 1)
    rows: list[list[str | Number]] = [
        [str(row), *(number(cell(row, column)) for column in columns)]
        for row in range(1, min(probes, _MOST_PROBES) + 1)
    ]
    header = [
        "Photos matched",
        *(f"On {column} of {systems} systems" if systems > 1 else "Morphs (%)" for column in columns),
    ]
    note = "Each cell is the percentage of morphs that match at least that many photos of each of the two people"
    note += ", on at least that many systems." if systems > 1 else "."
    cut = [f"{_MOST_PROBES} rows"] * (probes > _MOST_PROBES) + [f"{_MOST_FOOLED} columns"] * (systems > _MOST_FOOLED)
    return Table("map", title, header, rows, note + (f" Only the first {listed(cut)} are shown." if cut else ""))


def _result(name: str, value: float | None, bounds: Sequence[float] | None, morphs: int) -> Result:
    return Case("", "", "", "", name).result("", Estimate(value, *bounds or ()), morphs)


def _bars(rates: Sequence[Result], axes: Any) -> None:
    for position, rate in enumerate(rates):
        axes.barh(position, rate.value, 0.55, color="C0")
        if rate.lo is not None:
            axes.hlines(position, rate.lo, rate.hi, color="black", linewidth=1.2)
    axes.set_yticks(range(len(rates)), [rate.system for rate in rates])
    axes.set(xlim=(0, 100), ylim=(len(rates) - 0.4, -0.6), xlabel="Morphs accepted as both people (%)")


def score_brief(summary: Summary, thresholds: Thresholds, source: str) -> Brief:
    """The brief of what `morphs_summary` found in the files at `source`."""
    morphs, systems, names = summary["morphs"], summary["systems"], {}
    for name in systems:
        names[name] = (
            name if len(name) <= _NAME_CHARACTERS else f"{name[: _NAME_CHARACTERS - 1]}\N{HORIZONTAL ELLIPSIS}"
        )
    rates = {
        name: _result(names[name], each["prodavg_mmpmr"], each.get("intervals", {}).get("prodavg_mmpmr"), morphs)
        for name, each in systems.items()
    }
    shown = sorted(rates, key=lambda name: -(rates[name].value or 0))[:_MOST_SYSTEMS]
    top, least = rates[shown[0]], min(rates.values(), key=lambda rate: rate.value or 0)
    verdict = f"{top.system} accepts {in_words(top)} of the morphs as both of the people that they are made from."
    if len(rates) > 1:
        verdict += f" Of the {len(rates)} systems, the lowest rate is {in_words(least)}, on {least.system}."
    intervals = summary.get("map_intervals")

    def cell(row: int, column: int) -> Result:
        return _result("", summary["map"][row - 1][column - 1], intervals and intervals[row - 1][column - 1], morphs)

    limits = [
        "The thresholds were supplied with the scores, and were not checked. The files do not show how often a system "
        "rejects genuine users, and one that rejects many of them also rejects many morphs.",
        INTERVALS if intervals else "The files do not name the subjects, so there are no intervals.",
        "The rates hold for these morphs and photos. Other people, cameras or morph methods can give other rates.",
    ]
    if failures := sum(each["failures"] for each in systems.values()):
        limits.append(f"{failures:,} comparisons have no score, and count as rejections.")
    if len(rates) > len(shown):
        limits.append(f"Of the {len(rates)} systems, only the {len(shown)} with the highest rates are drawn.")
    facts = [
        ("System" + "s" * (len(shown) > 1), listed([names[name] for name in shown])),
        ("Threshold", "; ".join(f"{names[name]}: {threshold_words(*thresholds[name])}" for name in shown)),
        ("Data", f"Scores of {morphs:,} morphs, from {shorten(source, 120)}"),
    ]
    draw = partial(_bars, [rates[name] for name in shown])
    chart = Plot("rates", "How often morphs pass (ProdAvg MMPMR)", draw, (6, 0.9 + 0.3 * len(shown)))
    matrix = map_table("Morphing attack potential (MAP)", cell, len(summary["map"]), len(systems))
    return Brief("Face morph test", facts, verdict, chart, [matrix], limits)
