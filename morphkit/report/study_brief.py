"""The summary for a client, of a study's first dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from morphkit.report.blocks import Table, format_value
from morphkit.report.brief import Brief
from morphkit.report.overview import example_morph, risk_chart
from morphkit.report.pivot import in_words, listed
from morphkit.report.score_brief import INTERVALS, map_table, threshold_words
from morphkit.report.sections.context import Context
from morphkit.report.sections.operating_points import defence_table
from morphkit.report.verdict import most_at_risk, verdict
from morphkit.study.layout import REPORTS


def _threshold(context: Context, system: str) -> str:
    threshold, fmr, fnmr = (context.digital.one(system=system, metric=name) for name in ("threshold", "fmr", "fnmr"))
    if not (threshold and fmr and fnmr) or threshold.value is None:
        return f"{system}: no threshold, because there are too few subjects to set one."
    fixed = system in context.summary.fixed_thresholds
    how = (
        "its fixed threshold"
        if fixed
        else f"set for a false match rate, or FMR, of {context.params.evaluation.fmr_percent:g}%"
    )
    return (
        f"{system}: {threshold_words(threshold.value, context.summary.systems[system].higher_is_match)} ({how}). It "
        f"accepts {in_words(fmr, digits=2)} of impostors and rejects {in_words(fnmr)} of genuine users."
    )


def _facts(context: Context) -> Iterator[tuple[str, str]]:
    summary, source = context.summary, context.source
    systems = [*summary.systems, *(f"{name} (pending)" for name in summary.pending)]
    yield "System" + "s" * (len(systems) > 1), listed(systems)
    for at, system in enumerate(summary.systems):
        yield "" if at else "Threshold", _threshold(context, system)
    made = context.digital.where(metric="prodavg_mmpmr", system=summary.lead).among("method", context.methods)
    morphs = [f"{row.n:,} {row.method} morphs" for row in made]
    name = context.dataset + (f" ({source.label})" if source.label else "")
    photos = f"{summary.references:,} enrolment photos, {summary.probes:,} probe photos"
    yield (
        "Data",
        f"{name}: {summary.subjects:,} people, {listed([photos, *morphs])}."
        + f" Source: {source.credit}." * bool(source.credit),
    )
    if media := context.study.media_of(context.dataset):
        yield "Media", "; ".join(map(context.medium, media))


def _tables(context: Context) -> Iterator[Table]:
    if not (top := most_at_risk(context)):
        return
    for group, systems in context.summary.groups.items():
        own = context.digital.where(method=top.method, system=group)
        if top.system in systems and own.one(metric="map_r1_c1"):
            probes = sum(name.startswith("map_r") and name.endswith("_c1") for name in own.distinct("metric"))
            title = f"Morphing attack potential (MAP) of {top.method} morphs on {listed(systems)}"
            yield map_table(title, lambda r, c, own=own: own.one(metric=f"map_r{r}_c{c}"), probes, len(systems))  # type: ignore[misc]
    defence = defence_table(context, context.digital.where(method=top.method), ["system"], thresholds=False)
    if defence.rows:
        yield replace(defence, title=f"What it would cost to stop {top.method} morphs with the threshold")


def _limits(context: Context, others: Sequence[Context]) -> Iterator[str]:
    summary = context.summary
    yield (
        f"The rates hold for these {summary.subjects:,} people, these photos and these morph methods. The chart and "
        "the tables are for digital images."
    )
    yield INTERVALS
    yield "The rates do not allow for an officer or a morph detector, who might stop a morph before it is compared."
    if context.controls:
        yield f"A control, such as '{context.controls[0]}', is not a real attack. It is only there for comparison."
    if summary.bounds:
        yield f"A bound, such as '{summary.bounds[0]}', is the computed rate of a perfect morph. It has no image."
    if simulated := [
        name for name in context.study.media_of(context.dataset) if context.study.media[name].traits.simulated
    ]:
        yield (
            f"The results for {listed([repr(name) for name in simulated])} come from a simulation, "
            "not from printed sheets."
        )
    for name, system in summary.systems.items():
        if (fmr := context.digital.one(system=name, metric="fmr")) and fmr.n == system.non_mated:
            yield f"{name}'s FMR comes from a random sample of {fmr.n:,} impostor pairs."
    lost = {
        "unusable_photos": "unusable photos",
        "not_made": "morphs that could not be made",
        "left_out": "images that are missing from a medium",
    }
    rows = context.digital.among("method", ["", *context.methods])
    counts = {what: sum(row.value or 0 for row in rows.where(metric=metric)) for metric, what in lost.items()}
    if missing := [f"{format_value(count, digits=0)} {what}" for what, count in counts.items() if count]:
        yield f"The rates leave out {listed(missing)}."
    rest = f", and also the results on {listed([other.dataset for other in others])}" if others else ""
    yield f"The full report, {REPORTS / 'index.html'}, has every table and each failure{rest}."
    yield "This test does not claim to conform to any standard."


def study_brief(contexts: Sequence[Context], *, faces: bool) -> Brief:
    """The brief of the first dataset. With `faces`, it shows a morph between its contributors."""
    context, example = contexts[0], example_morph(contexts[0]) if faces else None
    return Brief(
        "Face morph test",
        list(_facts(context)),
        " ".join(verdict(context)),
        risk_chart(context),
        list(_tables(context)),
        list(_limits(context, contexts[1:])),
        example.strips[0] if example else (),
    )
