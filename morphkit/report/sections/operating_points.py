"""Rates at further FMRs, and what it would cost to stop the morphs with a stricter threshold."""

from collections.abc import Iterator

from morphkit.evaluation.operating_points import DEFENCE_PERCENTS, at_fmr, at_mmpmr, further_fmrs
from morphkit.evaluation.results import Result, Results
from morphkit.report.blocks import Block, Number, Section, Table, format_value, number
from morphkit.report.pivot import by_system, in_words, pivot
from morphkit.report.sections.context import Context
from morphkit.report.verdict import most_at_risk

_OPTIMISTIC = (
    "The real cost may be higher: the thresholds are fitted to these morphs, and users are rejected more often when "
    "their photos are older or poorer than this dataset's."
)


def _show(result: Result | None) -> Number:
    return number(result, digits=3 if result and result.metric.startswith("threshold") else 1)


def _at_fmr_table(context: Context, percent: float) -> Table:
    suffix, results = at_fmr(percent), context.results
    systems = by_system(results, f"prodavg_mmpmr{suffix}")
    header, rows = pivot(results, ["method", "scenario"], systems)
    for metric, label in (("fnmr", "(FNMR)"), ("threshold", "(threshold)")):
        columns = {system: {"system": system, "metric": metric + suffix} for system in systems}
        rows += [[label, *row] for row in pivot(results, ["scenario"], columns, _show)[1]]
    note = "The threshold is set for this FMR in each scenario." + context.why_empty(suffix)
    return Table(context.name(f"prodavg_mmpmr{suffix}"), f"ProdAvg MMPMR at {percent:g}% FMR", header, rows, note, True)


def defence_table(context: Context, results: Results, by: list[str], *, thresholds: bool = True) -> Table:
    """The thresholds that bring the MMPMR down, and the FNMR at each, with a row for each value of `by`."""
    columns = {}
    for percent in DEFENCE_PERCENTS:
        columns[f"Threshold for {percent}%"] = {"metric": f"threshold{at_mmpmr(percent)}"}
        columns[f"FNMR at {percent}%"] = {"metric": f"fnmr{at_mmpmr(percent)}"}

    def show(result: Result | None) -> Number:
        is_threshold = result and result.metric.startswith("threshold")
        return Number(_show(result).text) if is_threshold and not thresholds else _show(result)

    note = (
        f"'Threshold for {DEFENCE_PERCENTS[0]}%' is the most lenient threshold at which at most {DEFENCE_PERCENTS[0]}% "
        "of the morphs pass (ProdAvg MMPMR). The FNMR beside it is the percentage of genuine users who are then "
        f"rejected. {_OPTIMISTIC}{context.why_empty('_at_mmpmr')}"
    )
    return Table(
        context.name("defence"),
        "What it would cost to stop the morphs with the threshold",
        *pivot(results, by, columns, show),
        note,
    )


def _findings(context: Context) -> Iterator[str]:
    if top := most_at_risk(context):
        own = context.digital.where(system=top.system, method=top.method)
        for percent in (each for each in DEFENCE_PERCENTS if (top.value or 0) > each):
            threshold, misses = (own.one(metric=name + at_mmpmr(percent)) for name in ("threshold", "fnmr"))
            if threshold and misses and threshold.value is not None:
                yield (
                    f"To accept at most {percent}% of {top.method} morphs, {top.system} needs a threshold of "
                    f"{format_value(threshold.value, digits=3)}. It then rejects {in_words(misses)} of genuine users."
                )


def sections(context: Context) -> list[Section]:
    percents = further_fmrs(context.params.evaluation, fixed=bool(context.summary.fixed_thresholds))
    defence = defence_table(context, context.results, ["system", "method", "scenario"])
    blocks: list[Block] = [defence, *(_at_fmr_table(context, percent) for percent in percents)]
    findings = list(_findings(context))
    return [Section("Other thresholds", blocks, [*findings, _OPTIMISTIC] if findings else [])] if defence.rows else []
