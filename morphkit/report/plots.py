"""The field's plots. Each function draws on matplotlib axes, given last."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from morphkit.evaluation.results import Result
from morphkit.metrics.differences import is_clear
from morphkit.report.blocks import number

_DET_TICKS = np.array([0.001, 0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60, 80, 90, 95, 99, 99.9])
_MOST_TICKS = 9
_LINES = ("-", "--", "-.", ":")


def _probit(percents: Any) -> Any:
    return np.vectorize(NormalDist().inv_cdf, otypes=[float])(np.clip(np.asarray(percents) / 100, 1e-9, 1 - 1e-9))


def _det_ticks(rates: Any) -> Any:
    """The ticks that just enclose the rates. Rates of 0 and 100 are ignored."""
    inner = rates[(rates > 0) & (rates < 100)]
    least, most = (inner.min(), inner.max()) if len(inner) else (0.1, 20)
    first = np.clip(np.searchsorted(_DET_TICKS, least) - 1, 0, len(_DET_TICKS) - 3)
    return _DET_TICKS[first : max(np.searchsorted(_DET_TICKS, most, "right"), first + 2) + 1]


def det(curves: Mapping[str, Any], labels: tuple[str, str], axes: Any) -> None:
    """Draw DET curves, from rows of two error rates in percent, on probit axes that fit them.

    A rate of 0 lies off such axes.
    """
    visible = [np.empty((0, 2))]
    for index, (name, points) in enumerate(curves.items()):
        rates = np.reshape(points, (-1, 2))
        off = "" if rates.any(1).all() else " (no overlap)"
        visible.append(rates[rates.all(1)])
        axes.plot(*_probit(rates).T, _LINES[index % len(_LINES)], label=name + off, linewidth=1.3)
    if not len(shown := np.concatenate(visible)):
        axes.text(0.5, 0.5, "The two kinds of score do not overlap", ha="center", color="0.4", transform=axes.transAxes)
    across, up = map(_det_ticks, shown.T)
    for axis, label, ticks in zip((axes.xaxis, axes.yaxis), labels, (across, up), strict=True):
        kept = ticks[:: 1 if len(ticks) <= _MOST_TICKS else 2]
        axis.set_ticks(_probit(kept), [f"{tick:g}" for tick in kept])
        axis.set_label_text(f"{label} (%)")
    axes.set(xlim=_probit(across[[0, -1]]), ylim=_probit(up[[0, -1]]))
    axes.grid(color="0.92")
    axes.figure.legend(loc="outside lower center")


def against_fmr(curves: Mapping[str, Any], marked: float | None, axes: Any) -> None:
    """Draw MMPMR against FMR, from rows of the two in percent. A line marks the FMR of the tables."""
    for index, (name, points) in enumerate(curves.items()):
        rates = np.reshape(points, (-1, 2))
        axes.plot(*rates[rates[:, 0] > 0].T, _LINES[index % len(_LINES)], marker=".", label=name, linewidth=1.3)
    if marked:
        axes.axvline(marked, color="0.4", linewidth=0.8)
    axes.set(xscale="log", xlabel="FMR (%)", ylabel="ProdAvg MMPMR (%)", ylim=(-2, 102))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(which="minor", labelbottom=False)
    axes.grid(color="0.92")
    axes.figure.legend(loc="outside lower center", ncols=2)


def histograms(
    edges: Sequence[float],
    counts: Mapping[str, Sequence[int]],
    threshold: float | None,
    label: str,
    axes: Any,
) -> None:
    for name, heights in counts.items():
        shares = 100 * np.array(heights) / max(sum(heights), 1)
        axes.stairs(
            shares,
            edges,
            label=name,
            fill=name in ("mated", "non-mated"),
            alpha=0.55 if "mated" in name else 1,
        )
    if threshold is not None:
        axes.axvline(threshold, color="black", linestyle="--", linewidth=1, label=f"threshold {threshold:.3f}")
    axes.set(xlabel=label, ylabel="Share of scores (%)")
    axes.figure.legend(loc="outside lower center", ncols=2)


def forest(rows: Sequence[tuple[str, Result]], label: str, axes: Any) -> None:
    """Draw changes with their intervals. A marker is filled if its interval does not include zero."""
    for position, (_, row) in enumerate(rows):
        colour = "C1" if excludes_zero(row) else "C0"
        axes.hlines(position, row.lo, row.hi, color=colour)
        axes.plot(row.value, position, "o", color=colour, markerfacecolor=colour if excludes_zero(row) else "white")
    axes.axvline(0, color="0.4", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [name for name, _ in rows], fontsize=8)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=label)


def excludes_zero(row: Result) -> bool:
    return is_clear(row.lo, row.hi)


def heat_map(
    cells: Sequence[Sequence[Result | None]],
    rows: Sequence[str],
    columns: Sequence[str],
    labels: tuple[str, str],
    axes: Any,
) -> None:
    """Draw rates in percent as a grid, each written in its cell."""
    values = np.array([[cell and cell.value for cell in row] for row in cells], float)
    axes.pcolormesh(values, cmap="Blues", vmin=0, vmax=100, edgecolors="white", linewidth=1)
    for (row, column), value in np.ndenumerate(values):
        shown = number(cells[row][column])
        between = "  " if len(columns) == 1 else "\n"
        text = f"{shown.text}{between}({shown.detail})" if shown.detail and len(columns) <= 4 else shown.text
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=8, color="w" if value > 60 else "k")
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    axes.set(xlabel=labels[0], ylabel=labels[1], ylim=(len(rows), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
