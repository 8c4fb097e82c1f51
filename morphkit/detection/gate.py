"""The whole gate: a morph must get past the detector and match both of its contributors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.metrics.bootstrap import Draws, PerDraw, percent, weights_of
from morphkit.metrics.vulnerability import Attempts

_CELLS_AT_ONCE = 8_000_000


def gate_weights(
    attempts: Attempts,
    match_above: PerDraw,
    detector: NDArray[Any],
    alarm_above: NDArray[Any],
    folds: NDArray[Any],
    draws: Draws,
) -> NDArray[np.float64]:
    """2 x draws: the weight of the morphs that pass, and of all. NaN in a draw without both thresholds.

    `detector` holds a score for each of `attempts.scores`, and `alarm_above` is folds x draws; `folds` says which
    fold scored each morph. A morph passes if each contributor has a probe that matches
    and raises no alarm. An image that either system failed on does not pass.
    """
    totals, unset = np.zeros((2, draws.shape[1])), np.isnan(match_above)
    step = max(_CELLS_AT_ONCE // (attempts.scores[0].size * draws.shape[1]), 1)
    for start in range(0, len(attempts), step):
        part = slice(start, start + step)
        quiet = detector[part, ..., None] <= alarm_above[folds[part], None, None]
        through = (attempts.scores[part, ..., None] > match_above) & quiet
        weights = weights_of(attempts.owners[part], draws)
        unset |= (np.isnan(alarm_above[folds[part]]) & (weights > 0)).any(0)
        totals += [(weights * through.max(2).min(1)).sum(0), weights.sum(0)]
    return np.where(unset, np.nan, totals)


def gate_rate(weights: list[NDArray[np.float64]]) -> PerDraw:
    """The share that passes, over the morphs of several `gate_weights`."""
    return percent(*np.sum(weights, axis=0))
