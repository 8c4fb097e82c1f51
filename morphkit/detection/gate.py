"""The whole gate: a morph must get past the detector and match both of its contributors."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from morphkit.metrics.bootstrap import Draws, PerDraw, percent
from morphkit.metrics.vulnerability import Attempts

Array = NDArray[Any]


@numba.njit(cache=True, nogil=True)
def _passing(
    scores: Array, owners: Array, match_above: Array, detector: Array, alarm_above: Array, folds: Array, draws: Array
) -> NDArray[np.float64]:
    """(1 + folds) x draws: the weight of the morphs that pass, and of each fold's morphs."""
    width = draws.shape[1]
    totals, through = np.zeros((1 + len(alarm_above), width)), np.empty(width)
    weights, passing = np.empty(width), np.empty(width)
    for morph, fold in enumerate(folds):
        weights[:], passing[:] = 1, 1
        for side in range(scores.shape[1]):
            through[:], owner = 0, owners[morph, side]
            for probe in range(scores.shape[2]):
                score, suspicion = scores[morph, side, probe], detector[morph, side, probe]
                for draw in range(width):
                    passes = (score > match_above[draw]) & (suspicion <= alarm_above[fold, draw])
                    through[draw] = 1.0 if passes else through[draw]
            for draw in range(width):
                weights[draw] *= draws[owner, draw]
                passing[draw] *= through[draw]
        for draw in range(width):
            totals[0, draw] += weights[draw] * passing[draw]
        for draw in range(width):
            totals[1 + fold, draw] += weights[draw]
    return totals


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
    detector = np.broadcast_to(detector, attempts.scores.shape).astype(np.float64, order="C")
    totals = _passing(attempts.scores, attempts.owners, match_above, detector, alarm_above, folds, draws)
    unset = np.isnan(match_above) | (np.isnan(alarm_above) & (totals[1:] > 0)).any(0)
    return np.where(unset, np.nan, [totals[0], totals[1:].sum(0)])


def gate_rate(weights: list[NDArray[np.float64]]) -> PerDraw:
    """The share that passes, over the morphs of several `gate_weights`."""
    return percent(*np.sum(weights, axis=0))
