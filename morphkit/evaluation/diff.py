"""Whether the headline figures really changed between two revisions of a study."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from morphkit.evaluation.headline_draws import DRAWS
from morphkit.evaluation.headlines import headline_name
from morphkit.evaluation.results import Case
from morphkit.evaluation.revisions import Revision
from morphkit.metrics.bootstrap import Draws, Estimate, PerDraw, draw_subjects
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.differences import is_clear, simultaneous
from morphkit.metrics.tally import oriented
from morphkit.metrics.vulnerability import morph_rates
from morphkit.study.layout import DIGITAL, RESULTS
from morphkit.study.plan import DIGITAL_SCENARIO

Figures = dict[str, PerDraw]
_POINTS = METRICS["prodavg_mmpmr"].difference("")


@dataclass(frozen=True)
class Change:
    """One headline figure in two revisions. Where it is paired, its values are those on the common subjects."""

    name: str
    old: float | None
    new: float | None
    change: float | None = None
    lo: float | None = None
    hi: float | None = None
    subjects: int | None = None  # those that it is paired on
    verdict: str = ""  # clear, not clear, unchanged, not tested, added or removed


def _name(dataset: str, method: str, enrolled: str, system: str, metric: str) -> str:
    return ".".join(headline_name(Case(dataset, method, enrolled, DIGITAL, system).result(metric, Estimate(), 0)))


def _system_figures(
    revision: Revision, dataset: str, summary: dict, system: str, subjects: list[str], draws: Draws
) -> Iterator[tuple[tuple[str, str, str], PerDraw]]:
    """A system's rates against digital probes, by method, enrolled medium and metric."""
    settings, fixed = revision.settings, summary.get("fixed_thresholds", {}).get(system)
    threshold, digital = np.empty(0), Figures()
    for curves in (each for each in summary["curves"] if each["system"] == system and each["scenario"][1] == DIGITAL):
        enrolled, higher = curves["scenario"][0], curves["higher_is_match"]
        bona_fides = revision.bona_fides(dataset, system, (enrolled, DIGITAL), higher)
        mated, non_mated = bona_fides.among(subjects).tallies(draws)
        if fixed is not None:
            threshold = np.full(draws.shape[1], oriented(fixed, higher))
        elif enrolled == DIGITAL or settings.threshold == "scenario":
            threshold = non_mated.threshold_at(settings.fmr_percent)
        yield ("", enrolled, "fnmr"), mated.percent_not_above(threshold)
        for method in curves["mmpmr"]:
            attempts = revision.attempts(dataset, system, (enrolled, DIGITAL), method, subjects, higher)
            rates = morph_rates(attempts, threshold, draws)
            digital.setdefault(method, rates["prodavg_mmpmr"])
            rates["prodavg_mmpmr_change"] = rates["prodavg_mmpmr"] - digital[method]
            yield from (((method, enrolled, metric), values) for metric, values in rates.items())


def _rescored(revision: Revision, dataset: str, subjects: list[str], draws: Draws) -> Figures:
    """The recognisers' figures from the exported scores of some subjects."""
    summary, figures = revision.record(dataset, "summary.json"), Figures()
    for system in summary["systems"]:
        for (method, enrolled, metric), values in _system_figures(revision, dataset, summary, system, subjects, draws):
            figures[_name(dataset, method, enrolled, system, metric)] = values
    methods = [method for method in summary["curves"][0]["mmpmr"] if method not in summary["controls"]]
    for group, systems in summary["groups"].items() if methods else ():
        each = [
            [figures[_name(dataset, method, DIGITAL, system, "gmap_ma")] for system in systems] for method in methods
        ]
        figures[_name(dataset, "", DIGITAL, group, "gmap")] = np.min(each, axis=1).mean(0)
    return figures


def _stored(old: Revision, new: Revision, dataset: str) -> list[Figures]:
    """Each revision's own draws of its headline figures, if both drew the same subjects."""
    records = [each.record(dataset, DRAWS) for each in (old, new) if each.has(RESULTS / dataset / DRAWS)]
    if len(records) < 2 or records[0]["drawn"] != records[1]["drawn"]:
        return []
    return [{name: np.array(values, float) for name, values in each["figures"].items()} for each in records]


def _paired(old: Revision, new: Revision, dataset: str) -> tuple[list[Figures], int]:
    """Both revisions' figures on the same draws of their common subjects, and how many those are."""
    if stored := _stored(old, new, dataset):
        return stored, new.record(dataset, "summary.json")["subjects"]
    leads = ((each, each.record(dataset, "summary.json")["lead"]) for each in (old, new))
    known = [set(each.bona_fides(dataset, lead, DIGITAL_SCENARIO, True).names) for each, lead in leads]
    if len(subjects := sorted(known[0] & known[1])) < 2:
        return [{}, {}], 0
    draws = draw_subjects(len(subjects), draws=new.settings.draws, seed=new.seed)
    return [_rescored(each, dataset, subjects, draws) for each in (old, new)], len(subjects)


def _unpaired(name: str, old: Revision, new: Revision) -> Change:
    before, after = old.headlines.get(name), new.headlines.get(name)
    if name not in old.headlines or name not in new.headlines:
        return Change(name, before, after, verdict="added" if name in new.headlines else "removed")
    change = None if before is None or after is None else round(after - before, 9)
    return Change(name, before, after, change, verdict="unchanged" if before == after else "not tested")


def compare_revisions(old: Revision, new: Revision) -> list[Change]:
    """The change in each figure of metrics.json. The intervals allow for the number of figures that moved."""
    changes = {name: _unpaired(name, old, new) for name in {**new.headlines, **old.headlines}}
    shared, moved = [name for name in new.headlines if name in old.headlines], Figures()
    for dataset in dict.fromkeys(name.partition(".")[0] for name in shared):
        (before, after), subjects = _paired(old, new, dataset)
        for name in (name for name in shared if name in before and name in after):
            if np.isfinite((values := after[name] - before[name])[0]):
                first, second = (round(float(each[name][0]), 6) for each in (before, after))
                changes[name] = Change(name, first, second, 0.0, 0.0, 0.0, subjects, "unchanged")
                moved |= {name: values} if np.nanmax(np.abs(values)) > 0 else {}
    plain = [_POINTS.estimate(values, changes[name].subjects or 0) for name, values in moved.items()]
    for name, found in zip(moved, simultaneous(plain, list(moved.values())), strict=True):
        verdict = "clear" if is_clear(found.lo, found.hi) else "not clear"
        changes[name] = replace(changes[name], change=found.value, lo=found.lo, hi=found.hi, verdict=verdict)
    return list(changes.values())
