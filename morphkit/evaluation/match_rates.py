"""One system's errors on bona fides, and how often it accepts morphs."""

import numpy as np

from morphkit.evaluation.collector import Rate
from morphkit.evaluation.state import Evaluation, Scored
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.detector_errors import detection_rates
from morphkit.metrics.scenario import morph_figures, verification_figures
from morphkit.metrics.tally import oriented, unresolved
from morphkit.metrics.thinning import fmr_error_bound


def add_verification(found: Evaluation, scored: Scored) -> None:
    """Add the threshold, FMR, FNMR and EER."""
    case, threshold, (mated, non_mated), collector = scored.case(), scored.threshold, scored.tallies, found.collector
    if scored.sets_threshold and np.isnan(threshold[0]):
        reason = unresolved(found.settings.fmr_percent, non_mated.count, "non-mated scores")
        found.summary.notes["threshold"] = f"an FMR of {reason}"
    rates = verification_figures(mated, non_mated, threshold)
    if scored.sets_threshold:
        rates["fmr"] = rates["fmr"][:1]  # every draw meets the target, so the draws say nothing about this FMR
    rates["threshold"] = oriented(threshold, scored.scores.higher_is_match)
    if scored.is_fixed:
        found.summary.fixed_thresholds[scored.system] = float(rates["threshold"][0])
    for name, over in (("threshold", non_mated), ("fmr", non_mated), ("fnmr", mated), ("eer", mated)):
        collector.add(case, METRICS[name], Rate(rates[name], over.count, over.subjects))
    failures = mated.failures + non_mated.failures
    collector.add_value(case, METRICS["failures"], failures, failures + mated.count + non_mated.count)
    if non_mated.count > len(non_mated.values):
        collector.add_value(case, METRICS["fmr_error_bound"], fmr_error_bound(non_mated.count), non_mated.count)
        found.summary.most_thinned = max(found.summary.most_thinned, non_mated.count)


def _add_separation(found: Evaluation, scored: Scored, method: str) -> None:
    """Add how well mated scores can be told from morph-to-contributor scores: Neddo et al.'s Tables 5 to 7."""
    mated, attempts = scored.scores.bona_fide.mated, scored.scores.morphs[method]
    errors = detection_rates(
        mated.scores,
        attempts.scores[attempts.real],
        higher_is_morph=False,
        bona_fide_owners=mated.subjects[:, :1],
        morph_owners=attempts.owners[np.nonzero(attempts.real)[0]],
        draws=found.draws,
    )
    found.summary.notes |= errors.notes
    for name, values in errors.figures.items():
        n = errors.bona_fides if METRICS[name].of_bona_fides else errors.morphs
        found.collector.add(scored.case(method), METRICS[name], Rate(values, n, attempts.subjects))


def add_morph_rates(found: Evaluation, scored: Scored) -> None:
    """Add each method's MMPMR and the rates akin to it."""
    fnmr = found.collector.rates[scored.case(), METRICS["fnmr"]].values
    for method, attempts in scored.scores.morphs.items():
        for name, values in morph_figures(attempts, scored.threshold, fnmr, found.draws).items():
            found.collector.add(scored.case(method), METRICS[name], Rate(values, len(attempts), attempts.subjects))
        if method not in found.plan.controls:
            _add_separation(found, scored, method)
