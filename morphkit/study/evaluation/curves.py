"""What the plots and the gallery show of one system's scores."""

from typing import Any

import numpy as np

from morphkit.metrics.det import det_curve
from morphkit.metrics.tally import oriented
from morphkit.metrics.vulnerability import Attempts, morph_rates
from morphkit.study.evaluation.scoring import Scores

_BINS = 60
_FMR_PERCENTS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10)
_GALLERY_MORPHS = 3


def curves(scores: Scores, threshold: float) -> dict[str, Any]:
    """The DET curve, MMPMR against FMR, and histograms of the system's own scores."""
    mated, non_mated = scores.bona_fide.tallies()
    thresholds = np.array([non_mated.threshold_at(percent)[0] for percent in _FMR_PERCENTS])
    thresholds = np.unique(thresholds[~np.isnan(thresholds)])[::-1]
    fmr = non_mated.percent_above(thresholds)
    classes = {"non-mated": non_mated.values, "mated": mated.values}
    classes |= {method: each.scores[~np.isnan(each.scores)] for method, each in scores.morphs.items()}
    classes = {name: oriented(values, scores.higher_is_match) for name, values in classes.items()}
    edges = np.histogram_bin_edges(np.concatenate(list(classes.values())), _BINS)
    return {
        "higher_is_match": scores.higher_is_match,
        "threshold": None if np.isnan(threshold) else float(oriented(threshold, scores.higher_is_match)),
        "det": det_curve(mated, non_mated).round(6).tolist(),
        "mmpmr": {
            method: np.column_stack([fmr, morph_rates(each, thresholds)["prodavg_mmpmr"]]).round(6).tolist()
            for method, each in scores.morphs.items()
        },
        "edges": edges.tolist(),
        "counts": {name: np.histogram(values, edges)[0].tolist() for name, values in classes.items()},
    }


def extremes(attempts: Attempts, higher_is_match: bool) -> dict[str, list[tuple[int, list[float]]]]:
    """The strongest and weakest morphs by their worse contributor's best probe: position, and both scores."""
    best = np.fmax.reduce(attempts.scores, axis=2)
    order = [int(at) for at in np.argsort(-best.min(1), kind="stable") if not np.isnan(best[at]).any()]
    strongest = order[: min(_GALLERY_MORPHS, (len(order) + 1) // 2)]
    chosen = {"strongest": strongest, "weakest": order[len(strongest) :][::-1][:_GALLERY_MORPHS]}
    return {name: [(at, oriented(best[at], higher_is_match).tolist()) for at in ats] for name, ats in chosen.items()}
