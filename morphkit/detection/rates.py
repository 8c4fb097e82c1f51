"""A detector's error rates within each fold, and their mean.

Each fold has its own classifier, whose scores drift on images unlike its training. One threshold over the pooled
scores would count that drift as errors of the detector.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from morphkit.metrics.bootstrap import Draws, PerDraw


class ClassScores(NamedTuple):
    """The scores of the bona fides, or of the morphs. NaN is a failure."""

    values: NDArray[np.float64]
    owners: NDArray[np.int64]  # N x 2 subject numbers, with -1 for none
    folds: NDArray[np.int64]

    def where(self, chosen: NDArray[np.bool_]) -> "ClassScores":
        return ClassScores(self.values[chosen], self.owners[chosen], self.folds[chosen])


class FoldRates(NamedTuple):
    """The mean over the folds that have both classes. A fixed rate never exceeds its target in any fold."""

    d_eer: PerDraw
    macer: NDArray[np.float64]  # targets x draws, at each BSCER
    bscer: NDArray[np.float64]  # at each MACER
    fewest_bona_fides: int  # in one fold; they limit the targets that can be resolved
    fewest_morphs: int


@numba.njit(cache=True)
def _sweep(
    ranks: NDArray[Any], is_morph: NDArray[Any], owners: NDArray[Any], draws: NDArray[Any], targets: NDArray[Any]
) -> NDArray[np.float64]:
    """One fold's D-EER, MACERs and BSCERs in each draw. `ranks` number the distinct scores upwards from 1."""
    rates = np.full((1 + 2 * len(targets), draws.shape[1]), np.nan)
    good, bad = np.empty(ranks.max() + 1), np.empty(ranks.max() + 1)  # each class's weight up to each rank
    for draw in range(draws.shape[1]):
        good[:], bad[:] = 0, 0
        for at in range(len(ranks)):
            weight = draws[owners[at, 0], draw] * (draws[owners[at, 1], draw] if owners[at, 1] >= 0 else 1.0)
            good[ranks[at]] += weight * (1 - is_morph[at])
            bad[ranks[at]] += weight * is_morph[at]
        for rank in range(1, len(good)):
            good[rank] += good[rank - 1]
            bad[rank] += bad[rank - 1]
        goods, bads = good[-1], bad[-1]
        if goods == 0 or bads == 0:
            continue
        gap = bad * goods - (goods - good) * bads
        crossing = np.searchsorted(gap, 0)
        closest = crossing if gap[crossing] <= -gap[crossing - 1] else crossing - 1
        rates[0, draw] = 50 * (bad[closest] / bads + 1 - good[closest] / goods)
        for at, target in enumerate(targets):
            alarms, misses = np.floor(goods * target / 100 + 1e-9), np.floor(bads * target / 100 + 1e-9)
            rates[1 + at, draw] = 100 * bad[np.searchsorted(good, goods - alarms)] / bads
            rates[1 + len(targets) + at, draw] = 100 * (1 - good[np.searchsorted(bad, misses + 0.5) - 1] / goods)
    return rates


def fold_rates(bona_fides: ClassScores, morphs: ClassScores, draws: Draws, targets: Sequence[float] = ()) -> FoldRates:
    """The rates at `targets`, in percent. They are NaN in a draw in which no fold has both classes."""
    bona_fides, morphs = (each.where(~np.isnan(each.values)) for each in (bona_fides, morphs))
    total, counted = np.zeros((1 + 2 * len(targets), draws.shape[1])), np.zeros(draws.shape[1])
    sizes = []
    for fold in np.intersect1d(bona_fides.folds, morphs.folds):
        good, bad = (each.where(each.folds == fold) for each in (bona_fides, morphs))
        sizes.append((len(good.values), len(bad.values)))
        ranks = np.unique(np.r_[good.values, bad.values], return_inverse=True)[1] + 1
        owners = np.concatenate([good.owners, bad.owners])
        rates = _sweep(ranks, np.repeat([0, 1], sizes[-1]), owners, draws, np.array(targets, float))
        total += np.nan_to_num(rates)
        counted += ~np.isnan(rates[0])
    mean = total / np.where(counted, counted, np.nan)
    fewest = np.min(sizes or [(0, 0)], axis=0).tolist()
    return FoldRates(mean[0], mean[1 : 1 + len(targets)], mean[1 + len(targets) :], *fewest)


def mean_det_curve(bona_fides: ClassScores, morphs: ClassScores, *, points: int = 60) -> NDArray[np.float64]:
    """Rows of BSCER and the folds' mean MACER there, densest at a low BSCER."""
    once = np.ones((max(each.owners.max(initial=0) for each in (bona_fides, morphs)) + 1, 1), np.float32)
    if (count := fold_rates(bona_fides, morphs, once).fewest_bona_fides) < 2:
        return np.empty((0, 2))
    targets = 100 / count * np.r_[0, np.unique(np.geomspace(1, count - 1, points).round())]
    return np.column_stack([targets, fold_rates(bona_fides, morphs, once, targets.tolist()).macer[:, 0]])
