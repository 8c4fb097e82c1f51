"""What each medium changes: the print-scan paper's question."""

from collections.abc import Iterator
from functools import partial

from morphkit.evaluation.results import Result
from morphkit.report import plots
from morphkit.report.blocks import Block, Plot, Section, Table, number
from morphkit.report.pivot import by_system, in_words, pivot, scenario_name
from morphkit.report.sections.context import Context
from morphkit.study.layout import DIGITAL

_CHANGE = "prodavg_mmpmr_change"


def _findings(context: Context, changes: list[Result]) -> Iterator[str]:
    for medium, component in context.study.media.items():
        rows = [row for row in changes if medium in (row.enrolled, row.probe)]
        clear = [row for row in rows if plots.excludes_zero(row)]
        subject = f"The medium '{medium}'" + (
            f" ({component.traits.description})" if component.traits.simulated else ""
        )
        if clear:
            top = max(clear, key=lambda row: abs(row.value or 0))
            raised = sum((row.value or 0) > 0 for row in clear)
            yield (
                f"{subject} clearly lowers the rate in {len(clear) - raised} and raises it in {raised} of {len(rows)} "
                f"comparisons with digital. The largest clear change is {in_words(top, ' points', signed=True)}, for "
                f"{top.method} on {top.system}, {scenario_name(top.enrolled, top.probe)}."
            )
        elif rows:
            yield f"{subject} makes no clear difference: all {len(rows)} intervals of its change include zero."


def sections(context: Context) -> list[Section]:
    results = context.results
    changes = [row for row in results.where(metric=_CHANGE) if row.method in context.methods and row.value is not None]
    if not changes:
        return []
    blocks: list[Block] = [
        "Each change is the paired difference in ProdAvg MMPMR, in points, on the same morphs and the same draws of "
        "subjects. It is called clear, and drawn filled, when its interval leaves out zero. The intervals are not "
        "adjusted for their number: up to one in twenty is clear by chance."
    ]
    for method in context.methods:
        own = sorted((row for row in changes if row.method == method), key=lambda row: row.system)
        if rows := [(f"{row.system}: {scenario_name(row.enrolled, row.probe)}", row) for row in own]:
            draw = partial(plots.forest, rows, "Change in MMPMR (points)")
            title = f"Change from digital: {method}"
            blocks.append(Plot(context.name("change", method), title, draw, (5.6, 1.1 + 0.24 * len(rows))))
    for metric in (metric for metric in results.distinct("metric") if metric.startswith(_CHANGE)):
        base = metric.partition("_from_")[2] or DIGITAL
        cells = pivot(results, ["method", "scenario"], by_system(results, metric), partial(number, signed=True))
        note = "In points." if base == DIGITAL else f"In points, from the same scenario with {base} as the medium."
        blocks.append(
            Table(context.name(metric), f"Change in ProdAvg MMPMR from {base}", *cells, note, base == DIGITAL)
        )
    return [Section("Effect of print and scan", blocks, list(_findings(context, changes)))]
