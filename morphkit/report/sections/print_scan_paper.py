"""Table 3 of Neddo, Blasingame and Liu (arXiv:2404.06559), beside what was measured."""

from collections.abc import Iterator
from itertools import product

from morphkit.morph2d.imported import Imported
from morphkit.report.blocks import Block, Number, Section, Table, number
from morphkit.report.pivot import listed, scenario_name
from morphkit.report.sections.context import Context
from morphkit.study.plan import DIGITAL_SCENARIO, scenarios_of

_FMR_PERCENT = 0.1
_SAME_WITHIN = 0.01  # of the number of morphs: Idiap's sets have a few self-pairs
_SYSTEMS = ("arcface", "elasticface", "adaface")
_SCENARIOS = ("Print-scan", "PSD", "DPS", "Digital")
_COUNTS = {"frll": (1222, 204), "feret": (529, 1411), "frgc": (964, 3038)}  # morphs and bona fides: its Table 2
# ProdAvg MMPMR in percent: a row for each scenario, a column for each system.
_TABLE_3 = {
    ("frll", "dim"): [(93.13, 84.78, 89.20), (92.39, 85.11, 89.69), (93.37, 84.62, 89.36), (92.96, 85.19, 90.18)],
    ("frgc", "dim"): [(47.98, 37.10, 44.42), (48.47, 39.45, 42.55), (52.16, 40.03, 42.40), (52.44, 41.08, 42.05)],
    ("feret", "dim"): [(69.54, 61.35, 63.65), (67.10, 62.75, 66.51), (69.58, 62.41, 67.83), (70.43, 62.75, 66.37)],
    ("frll", "stylegan2"): [(5.89, 3.76, 5.16), (5.32, 3.27, 6.46), (6.14, 3.36, 5.24), (5.89, 3.27, 6.55)],
    ("frgc", "stylegan2"): [(0.88, 1.01, 1.45), (0.89, 1.07, 1.13), (1.48, 1.36, 1.36), (1.38, 1.21, 1.25)],
    ("feret", "stylegan2"): [(0, 0, 0), (0, 0, 0), (0.78, 0.41, 1.23), (1.01, 0.63, 0.82)],
}


def _articles_method(context: Context, method: str) -> str:
    """The article's name for a method.

    Imported morphs count as the article's StyleGAN2 ones if their entry's name says so.
    """
    kind = context.study.methods[method].kind
    return "stylegan2" if kind == "imported" and "stylegan" in method else kind


def _protocol(context: Context, dataset: str, method: str) -> Iterator[str]:
    morphs, bona_fides = _COUNTS[dataset]
    made = context.results.one(method=method, metric="prodavg_mmpmr")
    morpher = context.study.methods[method].model
    source = morpher.paths[context.dataset] if isinstance(morpher, Imported) else context.source.pairs.morphs
    if source:
        yield f"The pairs are those of the morphs in {source.as_posix()}."
    else:
        yield "The protocol differs: the article uses other pairs, those of Idiap's morphs."
    photos = context.summary.references + context.summary.probes
    yield (
        f"Measured on {made.n if made else 0:,} morphs and {photos:,} bona fides; "
        f"the article has {morphs:,} and {bona_fides:,}."
    )
    if source and not (made and abs(made.n - morphs) <= _SAME_WITHIN * morphs):
        yield "So the protocol differs."
    if (fmr := context.params.evaluation.fmr_percent) != _FMR_PERCENT:
        yield f"The FMR differs: {fmr:g}% here, {_FMR_PERCENT}% in the article."
    if fixed := [f"{name} is {context.operating_point(name)}" for name in context.summary.fixed_thresholds]:
        yield f"The operating point differs: {listed(fixed)}."
    if any(medium.traits.simulated for medium in context.study.media.values()):
        yield "The authors printed and scanned real sheets; here, a medium named 'simulated' is a simulation."


def _table(context: Context, dataset: str, method: str, systems: dict[str, int]) -> Table:
    published = _TABLE_3[dataset, _articles_method(context, method)]
    scenarios = [(at, each) for medium in context.params.media for at, each in enumerate(scenarios_of(medium))]
    rows = []
    for at, (enrolled, probe) in [*scenarios, (3, DIGITAL_SCENARIO)]:
        found = context.results.where(method=method, enrolled=enrolled, probe=probe, metric="prodavg_mmpmr")
        row: list[str | Number] = [_SCENARIOS[at], scenario_name(enrolled, probe)]
        for system, column in systems.items():
            row += [number(found.one(system=system), digits=2), Number(f"{published[at][column]:.2f}")]
        rows.append(row)
    header = [
        "Scenario",
        "Enrolled / probe",
        *(f"{name}, {who}" for name, who in product(systems, ("here", "article"))),
    ]
    note = " ".join(_protocol(context, dataset, method)) + context.why_empty("threshold")
    return Table(
        context.name("paper", method), f"ProdAvg MMPMR (%) beside Neddo et al.'s Table 3: {method}", header, rows, note
    )


def sections(context: Context) -> list[Section]:
    study = context.study
    if context.dataset not in study.datasets:
        return []
    dataset = study.datasets[context.dataset].kind
    kinds = {name: recognizer.kind for name, recognizer in study.recognizers.items()}
    systems = {name: _SYSTEMS.index(kind) for name, kind in kinds.items() if kind in _SYSTEMS}
    methods = [method for method in context.methods if (dataset, _articles_method(context, method)) in _TABLE_3]
    if not (systems and methods):
        return []
    blocks: list[Block] = [
        "Figures marked 'article' are quoted from Table 3 of Neddo, Blasingame and Liu, "
        "'The Impact of Print-and-Scan in "
        "Heterogeneous Morph Evaluation Scenarios' (arXiv:2404.06559v1). The article gives no intervals, and does not "
        "say which weights and probes it used. So expect the same pattern, but not the same numbers. In PSD the morph "
        "is printed and scanned and the probe is digital; in DPS it is the other way round.",
        *(_table(context, dataset, method, systems) for method in methods),
    ]
    return [Section("Compared with Neddo, Blasingame and Liu", blocks)]
