"""The recognisers' own errors, and their scores."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from morphkit.evaluation.results import Result
from morphkit.metrics.definitions import labels
from morphkit.report import plots
from morphkit.report.blocks import Block, Number, Plot, Section, Table, number
from morphkit.report.pivot import by_metric, in_words, listed, pivot, scenario_name
from morphkit.report.sections.context import Context
from morphkit.study.layout import DIGITAL

_HEADINGS = labels("threshold", "fmr", "fnmr", "eer")
_SEPARATION = {
    "d_eer": "EER",
    **labels("apcer_at_bpcer_0p1", "apcer_at_bpcer_1", "apcer_at_bpcer_5", "apcer_at_bpcer_10"),
}
_SCORES = {"cosine": "Cosine similarity", "euclidean": "Euclidean distance"}


def _show(result: Result | None) -> Number:
    if result and result.metric == "fmr" and result.lo is None:
        return Number(number(result, digits=3).text, f"of {result.n:,}")
    return number(result, digits=3 if result and result.metric in ("threshold", "fmr") else 1)


def _plots(context: Context) -> list[Plot]:
    curves, histograms = [], []
    for system in context.summary.systems:
        own = {scenario_name(*each.scenario): each for each in context.summary.curves if each.system == system}
        draw = partial(plots.det, {name: each.det for name, each in own.items()}, ("FMR", "FNMR"))
        curves.append(Plot(context.name("det", system), f"DET curves: {system}", draw, (4.4, 3.4 + 0.17 * len(own))))
        digital = own[scenario_name(DIGITAL, DIGITAL)]
        counts = {name: each for name, each in digital.counts.items() if name not in context.summary.controls}
        unnamed = "Similarity" if digital.higher_is_match else "Distance"
        label = _SCORES.get(context.summary.systems[system].metric or "", unnamed)
        draw = partial(plots.histograms, digital.edges, counts, digital.threshold, label)
        histograms.append(Plot(context.name("scores", system), f"Digital scores: {system}", draw))
    return [*curves, *histograms]


def _separation_plots(context: Context) -> Iterator[Plot]:
    for method, system in product(context.methods, context.summary.systems):
        own = (each for each in context.summary.curves if each.system == system and method in each.separation)
        curves = {scenario_name(*each.scenario): each.separation[method] for each in own}
        draw, inches = partial(plots.det, curves, ("BSCER", "MACER")), (4.4, 3.4 + 0.17 * len(curves))
        yield Plot(context.name("det", system, method), f"Mated against {method} scores: {system}", draw, inches)


def _separation(context: Context) -> list[Section]:
    own = context.results.among("system", context.summary.systems)
    header, rows = pivot(own, ["method", "system", "scenario"], by_metric(_SEPARATION))
    intro = (
        "Could a recogniser's own scores tell morphs from genuine users? No detector is involved here. As in Tables 5 "
        "to 7 of Neddo, Blasingame and Liu, the mated scores count as bona fide, and the scores of morphs against "
        "their contributors count as attacks. MACER (formerly APCER) is the share of attacks taken for bona fides, and "
        "BSCER (formerly BPCER) the share of bona fides taken for attacks. A high MACER means that morphs score as "
        "well as genuine photos do."
    )
    note = context.why_empty("apcer").strip()
    table = Table(context.name("apcer_at_bpcer"), "MACER at BSCER, from recognition scores", header, rows, note, True)
    return [Section("Mated against morph scores", [intro, *_separation_plots(context), table])] if rows else []


def sections(context: Context) -> list[Section]:
    cells = pivot(context.results, ["system", "scenario"], by_metric(_HEADINGS), _show)
    note = "The FMR comes from comparing each subject's reference with other subjects' probes."
    note = f"{note}{context.why_empty('threshold')} {context.summary.thinning_note}".strip()
    blocks: list[Block] = [
        Table(context.name("verification"), "Errors on bona fides", *cells, note),
        *_plots(context),
    ]
    rates = [
        f"{in_words(row)} on {row.system}" for row in context.digital.where(metric="fnmr") if row.value is not None
    ]
    findings = (
        [f"With digital images, the share of genuine users who are rejected (FNMR) is {listed(rates)}."]
        if rates
        else []
    )
    return [Section("Recognisers", blocks, findings), *_separation(context)]
