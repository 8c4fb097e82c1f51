"""Detection error trade-off curves."""

import numpy as np
from numpy.typing import NDArray

from morphkit.metrics.tally import Tally


def det_curve(positives: Tally, negatives: Tally, *, points: int = 60) -> NDArray[np.float64]:
    """Rows of false positive and false negative rates, each at a real threshold, densest in the tails.

    The tallies have no draws.
    """
    if not positives.count or not negatives.count:
        return np.empty((0, 2))

    def ranks(tally: Tally) -> NDArray[np.int64]:
        return np.unique(np.geomspace(1, tally.count, points).round().astype(int)) - 1

    scores = np.concatenate([positives.values[ranks(positives)], negatives.beaten_by(ranks(negatives))])
    thresholds = np.unique([*scores, *np.nextafter(scores, -np.inf)])[::-1]
    curve = np.column_stack([negatives.percent_above(thresholds), positives.percent_not_above(thresholds)])
    return curve[np.r_[True, np.diff(curve, axis=0).any(1)]]
