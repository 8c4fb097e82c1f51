"""The threshold at which a system would stop most morphs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from morphkit.metrics.bootstrap import Draws, PerDraw, weights_of
from morphkit.metrics.vulnerability import Attempts

_CELLS_AT_ONCE = 4_000_000


def _steps(attempts: Attempts) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.float64]]:
    """The scores at which some morph's term of the ProdAvg MMPMR rises, highest first; the morphs; and the rises."""
    morphs, contributors, probes = attempts.scores.shape
    order = np.argsort(-attempts.scores.reshape(morphs, -1), axis=1, kind="stable")  # NaN comes last
    scores = np.take_along_axis(attempts.scores.reshape(morphs, -1), order, axis=1)
    terms = np.ones(scores.shape)
    for side in range(contributors):
        hits, count = np.cumsum((order // probes == side) & ~np.isnan(scores), axis=1), attempts.probes[:, [side]]
        terms *= np.where(count > 0, hits / np.maximum(count, 1), 1)
    rises = np.diff(terms, axis=1, prepend=0)
    rows, columns = np.nonzero(rises)
    ranked = np.argsort(-scores[rows, columns], kind="stable")
    return scores[rows, columns][ranked], rows[ranked], rises[rows, columns][ranked]


def thresholds_at_mmpmr(attempts: Attempts, targets: Sequence[float], draws: Draws) -> list[PerDraw]:
    """For each target in percent, the lowest threshold at which the ProdAvg MMPMR does not exceed it, in each draw.

    It is NaN if the target is less than one morph, or if the rate stays under the target at every threshold.
    """
    scores, morphs, rises = _steps(attempts)
    found, candidates = np.full((len(targets), draws.shape[1]), np.nan), np.append(scores, np.nan)
    size = max(_CELLS_AT_ONCE // max(len(scores), len(attempts)), 1)
    for start in range(0, draws.shape[1], size):
        weights = weights_of(attempts.owners, draws[:, start : start + size])
        reached = np.cumsum(weights[morphs] * rises[:, None], axis=0)
        for row, target in enumerate(targets):
            if target * len(attempts) >= 100:
                allowed = weights.sum(0, dtype=np.float64) * target / 100 + 1e-9
                found[row, start : start + size] = candidates[(reached <= allowed).sum(0)]
    return list(found)
