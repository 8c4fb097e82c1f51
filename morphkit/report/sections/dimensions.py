"""Depth G-MAP against the number of dimensions that the matcher uses."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from morphkit.evaluation.dimensions import at_dimensions, swept_dimensions
from morphkit.evaluation.results import Results
from morphkit.report.blocks import Plot
from morphkit.report.sections.context import Context

_NOTHING = (None, None, None)


def _line(results: Results, method: str, metric: str, counts: list[int]) -> np.ndarray:
    """3 x len(counts): the values, and their lower and upper bounds; NaN where there is none."""
    rows = (results.one(method=method, metric=metric + at_dimensions(count)) for count in counts)
    return np.array([(row.value, row.lo, row.hi) if row else _NOTHING for row in rows], float).T


def _draw(counts: list[int], methods: dict[str, np.ndarray], misses: np.ndarray, axes: Any) -> None:
    for method, (values, low, high) in methods.items():
        [line] = axes.plot(counts, values, marker="o", markersize=3, label=method)
        axes.fill_between(counts, low, high, color=line.get_color(), alpha=0.12, linewidth=0)
    axes.plot(counts, misses[0], ":", color="grey", label="FNMR")
    axes.set(xlabel="Dimensions", ylabel="G-MAP-MA or FNMR (%)", xticks=counts, ylim=(0, 100))
    axes.legend()


def dimension_plots(context: Context, methods: list[str]) -> Iterator[Plot]:
    for system, recognizer in context.study.depth_recognizers.items():
        own, counts = context.results.where(system=system), swept_dimensions(recognizer.model)
        if counts and not np.isnan(misses := _line(own, "", "fnmr", counts)).all():
            lines = {method: _line(own, method, "gmap_ma_acquired", counts) for method in methods}
            title = f"Depth G-MAP by the number of dimensions that {system} uses"
            yield Plot(context.name("dimensions", system), title, partial(_draw, counts, lines, misses))
