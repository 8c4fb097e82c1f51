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

Array = NDArray[Any]
_DRAWS_AT_ONCE = 256  # so that a fold's running weights stay in the processor's cache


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


@numba.njit(cache=True, nogil=True, inline="always")
def _first_reaching(running: Array, rows: Array, good: Array, bad: Array, limits: Array, found: Array) -> None:
    """Set `found` to each draw's first rank at which good x bona fides' weight + bad x morphs' reaches its limit.

    The draws' answers lie close together, so only the ranks around the first draw's are looked at.
    """
    start, past = 0, len(rows) - 1
    while start < past:
        middle = (start + past) // 2
        under = good[0] * running[rows[middle, 0], 0] + bad[0] * running[rows[middle, 1], 0] < limits[0]
        start, past = (middle + 1, past) if under else (start, middle)
    found[:] = start
    for step in (1, -1):
        rank, moved = start - (step < 0), 1
        while moved and 0 <= rank < len(rows):
            first, second, moved = rows[rank, 0], rows[rank, 1], 0
            for draw in range(len(found)):
                under = good[draw] * running[first, draw] + bad[draw] * running[second, draw] < limits[draw]
                moves = 1 if under == (step > 0) else 0
                found[draw] += step * moves
                moved += moves
            rank += step


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _add_fold(values: Array, is_morph: Array, owners: Array, draws: Array, targets: Array, sums: Array) -> None:
    """Add one fold's D-EER, MACERs and BSCERs in each draw to `sums`, and a one to its last row. `values` ascend."""
    # Row i + 1 of `running` is the weight of score i's class up to that score. `rows` gives both classes' rows at
    # each rank; ranks number the distinct scores from 1.
    rows, before, last = np.zeros((len(values) + 1, 2), np.int64), np.empty(len(values), np.int64), 0
    for at in range(len(values)):
        if at == 0 or values[at] != values[at - 1]:
            last += 1
            rows[last, 0], rows[last, 1] = rows[last - 1, 0], rows[last - 1, 1]
        before[at], rows[last, is_morph[at]] = rows[last, is_morph[at]], at + 1
    rows, running = rows[: last + 1], np.empty((len(values) + 1, _DRAWS_AT_ONCE), np.int32)
    running[0], ones, zeros = 0, np.ones(_DRAWS_AT_ONCE), np.zeros(_DRAWS_AT_ONCE)
    for start in range(0, draws.shape[1], _DRAWS_AT_ONCE):
        width, offset = min(_DRAWS_AT_ONCE, draws.shape[1] - start), np.uint64(start)
        for at in range(len(values)):
            row, previous, first, second = running[at + 1], running[before[at]], owners[at, 0], owners[at, 1]
            if second < 0:
                for draw in range(np.uint64(width)):
                    row[draw] = previous[draw] + np.int32(draws[first, offset + draw])
            else:
                for draw in range(np.uint64(width)):
                    row[draw] = previous[draw] + np.int32(draws[first, offset + draw] * draws[second, offset + draw])
        goods, bads = 1.0 * running[rows[last, 0], :width], 1.0 * running[rows[last, 1], :width]
        found, counted = np.empty(width, np.int64), [draw for draw in range(width) if goods[draw] * bads[draw]]
        _first_reaching(running, rows, bads, goods, goods * bads, found)
        for draw in counted:
            good, bad = running[rows[found[draw], 0], draw], running[rows[found[draw], 1], draw]
            less, fewer = running[rows[found[draw] - 1, 0], draw], running[rows[found[draw] - 1, 1], draw]
            if (bad + fewer) * goods[draw] > (2 * goods[draw] - good - less) * bads[draw]:  # the rank before is closer
                good, bad = less, fewer
            sums[0, start + draw] += 50 * (bad / bads[draw] + 1 - good / goods[draw])
            sums[-1, start + draw] += 1
        for at, target in enumerate(targets):
            _first_reaching(running, rows, ones, zeros, goods - np.floor(goods * target / 100 + 1e-9), found)
            for draw in counted:
                sums[1 + at, start + draw] += 100 * running[rows[found[draw], 1], draw] / bads[draw]
            _first_reaching(running, rows, zeros, ones, np.floor(bads * target / 100 + 1e-9) + 1, found)
            for draw in counted:
                passed = running[rows[found[draw] - 1, 0], draw] / goods[draw]
                sums[1 + len(targets) + at, start + draw] += 100 * (1 - passed)


def fold_rates(bona_fides: ClassScores, morphs: ClassScores, draws: Draws, targets: Sequence[float] = ()) -> FoldRates:
    """The rates at `targets`, in percent. They are NaN in a draw in which no fold has both classes."""
    values, owners, folds = (np.concatenate(both) for both in zip(bona_fides, morphs, strict=True))
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    order = order[np.argsort(folds[order].astype(np.int16), kind="stable")]
    values, owners, is_morph = values[order], owners.take(order, 0), (order >= len(bona_fides.values)).astype(np.int64)
    sizes = np.bincount(2 * folds[order] + is_morph, minlength=2 * folds.max(initial=0) + 2).reshape(-1, 2)
    sums, percents, end = np.zeros((2 + 2 * len(targets), draws.shape[1])), np.array(targets, float), 0
    for good, bad in sizes.tolist():
        own = slice(end, end := end + good + bad)
        if good and bad:
            _add_fold(values[own], is_morph[own], owners[own], draws, percents, sums)
    mean, tested = sums[:-1] / np.where(sums[-1], sums[-1], np.nan), sizes[sizes.min(1) > 0]
    fewest = tested.min(0).tolist() if len(tested) else [0, 0]
    return FoldRates(mean[0], mean[1 : 1 + len(targets)], mean[1 + len(targets) :], *fewest)


def mean_det_curve(bona_fides: ClassScores, morphs: ClassScores, *, points: int = 60) -> NDArray[np.float64]:
    """Rows of BSCER and the folds' mean MACER there, densest at a low BSCER."""
    once = np.ones((max(each.owners.max(initial=0) for each in (bona_fides, morphs)) + 1, 1), np.float32)
    if (count := fold_rates(bona_fides, morphs, once).fewest_bona_fides) < 2:
        return np.empty((0, 2))
    targets = 100 / count * np.r_[0, np.unique(np.geomspace(1, count - 1, points).round())]
    return np.column_stack([targets, fold_rates(bona_fides, morphs, once, targets.tolist()).macer[:, 0]])
