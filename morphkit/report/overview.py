"""A dataset in one screen: its verdict, one chart and one morph."""

from functools import partial
from typing import Any

from morphkit.report.blocks import Gallery, Overview, Plot, format_value
from morphkit.report.sections.context import Context
from morphkit.report.sections.gallery import strip
from morphkit.report.verdict import most_at_risk, verdict

# Each system's label, and its methods' values with their intervals.
_Rates = dict[str, dict[str, tuple[float, float, float]]]
_NOTABLE_FNMR_PERCENT = 2  # BSI TR-03121 asks for less
_GAP = 0.7  # between systems, in bars
_BOUND_LINES = ("--", ":", "-.")


def _draw_risk(rates: _Rates, faded: list[str], bars: dict[str, tuple[str, str]], bounds: list[str], axes: Any) -> None:
    """Draw each system's bars, and a line across them for each bound. `bars` has each method's label and colour."""
    handles, step = {}, len(bars) + _GAP
    for at, (system, own) in enumerate(rates.items()):
        for row, (method, (label, colour)) in enumerate(bars.items()):
            if method in own:
                (value, lo, hi), y = own[method], at * step + row
                bar = axes.barh(y, value, 0.85, color=colour, alpha=0.35 if system in faded else 1)
                axes.hlines(y, lo, hi, color="0.15", linewidth=0.9)
                axes.text(112, y, f"{format_value(value, digits=0)}%", ha="right", va="center", size=8)
                if label not in handles or system not in faded:
                    handles[label] = bar
        for index, bound in enumerate(each for each in bounds if each in own):
            span, line = (at * step - 0.6, at * step + len(bars) - 0.4), _BOUND_LINES[index % len(_BOUND_LINES)]
            handles[f"{bound} (bound)"] = axes.plot([own[bound][0]] * 2, span, line, color="black", linewidth=1.3)[0]
    axes.set_yticks([at * step + (len(bars) - 1) / 2 for at in range(len(rates))], list(rates))
    axes.set(xlim=(0, 112), xticks=range(0, 101, 25), ylim=(len(rates) * step - _GAP - 0.2, -0.8))
    axes.xaxis.set_major_formatter("{x:g}%")
    axes.tick_params(axis="y", length=0)
    axes.figure.legend(handles.values(), handles, loc="outside lower center", ncols=3, columnspacing=1.2)


def risk_chart(context: Context) -> Plot | None:
    """The digital rate of each method on each system, with the controls and bounds. None if there are no rates."""
    summary, rates, faded = context.summary, _Rates(), []
    for system in summary.systems:
        misses = context.digital.one(system=system, metric="fnmr")
        rows = context.digital.where(system=system, metric=summary.headline)
        own = {row.method: (row.value, row.lo or 0, row.hi or 0) for row in rows if row.value is not None}
        if own and misses and misses.value is not None:
            label = system
            if misses.value >= _NOTABLE_FNMR_PERCENT:
                label += f"\n(rejects {format_value(misses.value, digits=0)}%\nof its users)"
            rates[label] = own
            faded += [label] * (system in summary.rejecting)
    if not (rates and context.methods):
        return None
    bars = {method: (method, f"C{at}") for at, method in enumerate(context.methods)}
    bars |= {name: (f"{name} (control)", f"{0.65 - 0.2 * (at % 3):.2f}") for at, name in enumerate(context.controls)}
    legend_rows = -(-(len(bars) + len(summary.bounds)) // 3)
    height = 0.8 + 0.18 * legend_rows + len(rates) * max(0.17 * (len(bars) + _GAP), 0.52)
    title = f"Morphs that pass as both people, {context.operating_points()}"
    return Plot(context.name("risk"), title, partial(_draw_risk, rates, faded, bars, summary.bounds), (4.9, height))


def example_morph(context: Context) -> Gallery | None:
    """The strongest morph of the verdict's method, between its contributors."""
    top, gallery = most_at_risk(context), context.summary.gallery
    item = next((each for each in gallery if not top or each.method == top.method), None)
    if not item:
        return None
    title = f"The strongest {item.method} morph on {context.summary.lead}, between the two people it is made from"
    return Gallery(title, [strip(context, item, scores=False)], large=True)


def overview(context: Context) -> Overview:
    return Overview(verdict(context), risk_chart(context), example_morph(context))
