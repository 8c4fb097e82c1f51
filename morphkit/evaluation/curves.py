"""What the plots show of one system's scores."""

import numpy as np

from morphkit.evaluation.state import Evaluation, Scored
from morphkit.evaluation.summary import Curves, Points
from morphkit.metrics.det import det_curve
from morphkit.metrics.tally import Tally, oriented
from morphkit.metrics.vulnerability import Attempts, prodavg_rates

_BINS = 60
_FMR_PERCENTS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10)


def _separation(mated: Tally, attempts: Attempts) -> Points:
    """The DET curve of mated against morph-to-contributor scores, where a low score says morph."""
    morphs, bona_fides = (Tally(each, higher_is_match=False) for each in (attempts.scores[attempts.real], mated.values))
    return det_curve(morphs, bona_fides).round(6).tolist()


def add_curves(found: Evaluation, scored: Scored) -> None:
    """Add the DET curves, MMPMR against FMR, and histograms of the system's own scores."""
    scores, threshold = scored.scores, scored.threshold[0]
    mated, non_mated = scores.bona_fide.tallies()
    thresholds = np.array([non_mated.threshold_at(percent)[0] for percent in _FMR_PERCENTS])
    thresholds = np.unique(thresholds[~np.isnan(thresholds)])[::-1]
    fmr = non_mated.percent_above(thresholds)
    classes = {"non-mated": non_mated.values, "mated": mated.values}
    classes |= {method: each.scores[~np.isnan(each.scores)] for method, each in scores.morphs.items()}
    classes = {name: oriented(values, scores.higher_is_match) for name, values in classes.items()}
    edges = np.histogram_bin_edges(np.concatenate(list(classes.values())), _BINS)
    weights = {"non-mated": non_mated.weights}
    curves = Curves(
        system=scored.system,
        scenario=scored.scenario,
        higher_is_match=scores.higher_is_match,
        threshold=None if np.isnan(threshold) else float(oriented(threshold, scores.higher_is_match)),
        det=det_curve(mated, non_mated).round(6).tolist(),
        mmpmr={
            method: np.column_stack([fmr, prodavg_rates(each, [thresholds], None)[0]]).round(6).tolist()
            for method, each in scores.morphs.items()
        },
        separation={
            method: _separation(mated, each)
            for method, each in scores.morphs.items()
            if method not in found.plan.controls
        },
        edges=edges.tolist(),
        counts={
            name: np.histogram(values, edges, weights=weights.get(name))[0].astype(int).tolist()
            for name, values in classes.items()
        },
    )
    found.summary.curves.append(curves)
