"""ProdAvg MMPMR at thresholds other than a scenario's own: on matched pairs, over a band of FMRs, and kept."""

import numpy as np
from numpy.typing import NDArray

from morphkit.evaluation.collector import Rate
from morphkit.evaluation.state import Evaluation, Scored
from morphkit.metrics.bootstrap import PerDraw
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.scenario import BAND, band_thresholds
from morphkit.metrics.tally import unresolved
from morphkit.metrics.vulnerability import prodavg_rates
from morphkit.study.plan import DIGITAL_SCENARIO, ComparisonPlan

_MMPMR = METRICS["prodavg_mmpmr"]
_OVER_BAND = _MMPMR.variant("_band")  # never a row itself: only its change is reported


def _agreement(plan: ComparisonPlan, attributes: list[str]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Each subject's cell, and which cells agree in the attributes. As for the pair rule, an unknown value agrees."""
    codes = np.zeros((len(plan.subjects), len(attributes)), np.int32)
    for code, (name, _, members) in enumerate(plan.groups(), 1):
        codes[np.ix_(members, np.array(attributes) == name)] = code
    distinct, cells = np.unique(codes, axis=0, return_inverse=True)
    return cells, ((distinct[:, None] == distinct) | (distinct[:, None] == 0) | (distinct == 0)).all(2)


def _all_agree(plan: ComparisonPlan, attribute: str, scored: Scored) -> bool:
    cells, allowed = _agreement(plan, [attribute])
    return all(allowed[*cells[each.owners].T].all() for each in scored.scores.morphs.values())


def _matched_on(plan: ComparisonPlan, scored: Scored) -> list[str]:
    """The attributes that tell subjects apart, and in which the contributors of every morph agree."""
    attributes = [attribute for attribute, _, _ in plan.groups()]
    return [
        attribute
        for attribute in dict.fromkeys(attributes)
        if attributes.count(attribute) > 1 and _all_agree(plan, attribute, scored)
    ]


def _matched_threshold(found: Evaluation, scored: Scored) -> PerDraw:
    """The threshold that is set on the non-mated pairs that could have been morphed."""
    bona_fide, target = scored.scores.bona_fide, found.settings.fmr_percent
    non_mated = bona_fide.within(*_agreement(found.plan, found.summary.matched_on)).tallies(found.draws)[1]
    threshold = non_mated.threshold_at(target)
    if np.isnan(threshold[0]):
        reason = unresolved(target, non_mated.count, "non-mated scores of matched pairs")
        found.summary.notes["prodavg_mmpmr_matched"] = f"an FMR of {reason}"
    return threshold


def _add_matched(found: Evaluation, scored: Scored) -> None:
    if scored.scenario == DIGITAL_SCENARIO:
        found.summary.matched_on = _matched_on(found.plan, scored)
    if found.summary.matched_on and scored.sets_threshold:
        threshold = _matched_threshold(found, scored)
        for method, attempts in scored.scores.morphs.items():
            rate = Rate(prodavg_rates(attempts, [threshold], found.draws)[0], len(attempts), attempts.subjects)
            found.collector.add(scored.case(method), METRICS["prodavg_mmpmr_matched"], rate)


def _add_band(found: Evaluation, scored: Scored) -> None:
    collector, target, non_mated = found.collector, found.settings.fmr_percent, scored.tallies[1]
    thresholds = band_thresholds(non_mated, target)
    if np.isnan(thresholds[0][0]):
        reason = unresolved(float(f"{target * BAND[0]:.4g}"), non_mated.count, "non-mated scores")
        found.summary.notes["prodavg_mmpmr_change_band"] = f"the band's lowest FMR of {reason}"
    for method, attempts in scored.scores.morphs.items():
        rate = Rate(prodavg_rates(attempts, thresholds, found.draws).mean(0), len(attempts), attempts.subjects)
        if scored.scenario == DIGITAL_SCENARIO:
            collector.rates[scored.case(method), _OVER_BAND] = rate
        else:
            digital = collector.rates[found.case(method, system=scored.system), _OVER_BAND]
            collector.add(scored.case(method), _MMPMR.difference("_change_band"), rate.minus(digital))


def _add_kept(found: Evaluation, scored: Scored) -> None:
    collector, (mated, non_mated) = found.collector, scored.tallies
    kept = found.thresholds[scored.system, DIGITAL_SCENARIO]
    errors = ("fmr", non_mated.percent_above(kept), non_mated), ("fnmr", mated.percent_not_above(kept), mated)
    for name, values, over in errors:
        collector.add(scored.case(), METRICS[name].variant("_kept"), Rate(values, over.count, over.subjects))
    for method, attempts in scored.scores.morphs.items():
        rate = Rate(prodavg_rates(attempts, [kept], found.draws)[0], len(attempts), attempts.subjects)
        digital = collector.rates[found.case(method, system=scored.system), _MMPMR]
        collector.add(scored.case(method), _MMPMR.difference("_change_kept"), rate.minus(digital))


def add_other_thresholds(found: Evaluation, scored: Scored) -> None:
    """Add MMPMR on matched pairs, and a medium's change at equal FMR and at the digital threshold."""
    _add_matched(found, scored)
    if found.plan.media and not scored.is_fixed:
        _add_band(found, scored)
    if scored.scenario != DIGITAL_SCENARIO:
        _add_kept(found, scored)
