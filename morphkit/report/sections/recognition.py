"""The recognisers' own errors, and their scores."""

from functools import partial

from morphkit.evaluation.results import Result
from morphkit.metrics.definitions import labels
from morphkit.report import plots
from morphkit.report.blocks import Block, Number, Plot, Section, Table, number
from morphkit.report.pivot import by_metric, in_words, listed, pivot, scenario_name
from morphkit.report.sections.context import Context
from morphkit.study.layout import DIGITAL

_HEADINGS = labels("threshold", "fmr", "fnmr", "eer")
_SEPARATION = {"d_eer": "EER", **labels("apcer_at_bpcer_0p1", "apcer_at_bpcer_1", "apcer_at_bpcer_5")}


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
        label = "Cosine similarity" if digital.higher_is_match else "Euclidean distance"
        draw = partial(plots.histograms, digital.edges, counts, digital.threshold, label)
        histograms.append(Plot(context.name("scores", system), f"Digital scores: {system}", draw))
    return [*curves, *histograms]


def _separation(context: Context) -> list[Section]:
    own = context.results.among("system", context.summary.systems)
    header, rows = pivot(own, ["method", "system", "scenario"], by_metric(_SEPARATION))
    intro = (
        "No detector is involved here. As in the print-scan paper's Tables 5 to 7, a recogniser's mated scores stand "
        "for bona fides and its morph-to-contributor scores for attacks. A high APCER means that morphs score as well "
        "as bona fides do."
    )
    note = context.why_empty("apcer").strip()
    table = Table(context.name("apcer_at_bpcer"), "APCER at BPCER, from recognition scores", header, rows, note)
    return [Section("APCER at BPCER", [intro, table])] if rows else []


def sections(context: Context) -> list[Section]:
    cells = pivot(context.results, ["system", "scenario"], by_metric(_HEADINGS), _show)
    note = "Non-mated scores are every reference against every other subject's probes." + context.why_empty("threshold")
    blocks: list[Block] = [
        Table(context.name("verification"), "Errors on bona fides", *cells, note),
        *_plots(context),
    ]
    misses = context.results.where(enrolled=DIGITAL, probe=DIGITAL, metric="fnmr")
    rates = [f"{in_words(row)} on {row.system}" for row in misses if row.value is not None]
    finding = f"A system that rejects its own users also rejects morphs: the FNMR is {listed(rates)}."
    return [Section("Recognisers", blocks, [finding] if rates and not context.is_3d else []), *_separation(context)]
