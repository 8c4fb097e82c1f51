"""Keeping a few million of any number of non-mated scores: the best ones exactly, and the others thinned.

Thresholds rest on the best scores alone. The others are sorted in large batches, and the best of each run of
neighbours stands for the whole run. So an FMR is never too low, and too high by at most one run for each batch.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from morphkit.metrics.bootstrap import Draws
from morphkit.metrics.tally import Tally

BEST_KEPT = 2_000_000


def _run_length(count: int) -> int:
    """How many scores a thinned one stands for. It is 1 while all of them fit."""
    return 1 if count <= 2 * BEST_KEPT else -(-count // BEST_KEPT)


def fmr_error_bound(count: int) -> float:
    """The most, in points, by which thinning that many scores raises an FMR. It holds for any fewer too."""
    return 100 * (_run_length(count) - 1) / BEST_KEPT


def exact_fmr_percent(count: int) -> float:
    """The FMR up to which thinning that many scores changes nothing."""
    return 100 * BEST_KEPT / count if fmr_error_bound(count) else 100


@dataclass(frozen=True)
class Census:
    """The photos behind the non-mated scores of references against probes, from which their number follows.

    Each subject is in a cell, and two subjects are compared if their cells are `allowed`.
    """

    photos: NDArray[np.int64]  # 2 x subjects: the references, and the probes
    acquired: NDArray[np.int64]  # those of them that have a template
    cells: NDArray[np.int64]
    allowed: NDArray[np.bool_]  # cells x cells, and symmetric

    def compares(self, first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether each of some subjects has non-mated scores against each of some others."""
        return self.allowed[self.cells[first]][:, self.cells[second]] & (first[:, None] != second)

    def _partners(self, photos: NDArray[np.int64]) -> NDArray[np.int64]:
        """For each subject, how many of these photos of other subjects it is compared with."""
        by_cell = np.bincount(self.cells, photos, len(self.allowed)).astype(np.int64)
        return (self.allowed @ by_cell)[self.cells] - self.allowed.diagonal()[self.cells] * photos

    @property
    def comparisons(self) -> int:
        return int(self.photos[0] @ self._partners(self.photos[1]))

    @property
    def subjects(self) -> int:
        """The number of subjects who have a score."""
        return int((self.acquired * [self._partners(each) for each in self.acquired[::-1]]).any(0).sum())

    def total(self, counts: NDArray[Any]) -> int:
        """The weight of all scores, if each subject is taken that many times."""
        references, probes = self.acquired * counts.astype(np.int64)
        return int(references @ self._partners(probes))


@dataclass(frozen=True)
class Thinned:
    """What is kept of some non-mated scores, without the failures. Higher is a match."""

    scores: NDArray[Any]
    subjects: NDArray[Any]  # scores x 2
    weights: NDArray[Any]  # how many scores each stands for
    census: Census

    def renumbered(self, numbers: NDArray[np.int64], count: int) -> Self:
        """The scores among the subjects who have one of `count` new numbers; the others have -1."""
        subjects, old = numbers[self.subjects], np.full(count, -1)
        old[numbers[numbers >= 0]] = np.flatnonzero(numbers >= 0)
        kept, census = subjects.min(1) >= 0, self.census
        photos, acquired = (each[:, old] * (old >= 0) for each in (census.photos, census.acquired))
        census = Census(photos, acquired, census.cells[old], census.allowed)
        return type(self)(self.scores[kept], subjects[kept], self.weights[kept], census)

    def tally(self, draws: Draws | None = None) -> Tally:
        census = self.census
        tally, count = Tally(self.scores, self.subjects, draws, weights=self.weights), census.total(np.ones(1))
        tally.failures = census.comparisons - count
        if count > tally.count:
            totals = [count] if draws is None else [census.total(counts) for counts in draws.T]
            tally.stand_for(count, census.subjects, np.array(totals))
        return tally


class Thinner:
    """Takes a census's scores part by part, in bounded memory."""

    def __init__(self, census: Census) -> None:
        self._census, self._run = census, _run_length(census.total(np.ones(1)))
        self._whole = [(np.empty(0, np.float32), np.empty((0, 2), np.int32))]
        self._thinned: list[tuple[NDArray[Any], NDArray[Any], NDArray[Any]]] = []

    def add(self, scores: NDArray[np.float32], subjects: NDArray[np.int32]) -> None:
        self._whole.append((scores, subjects))
        if self._run > 1 and sum(len(scores) for scores, _ in self._whole) >= 2 * BEST_KEPT:
            self._thin()

    def _thin(self) -> None:
        scores, subjects = (np.concatenate(parts) for parts in zip(*self._whole, strict=True))
        order = _descending(scores)
        best, heads = order[:BEST_KEPT], order[BEST_KEPT :: self._run]
        weights = np.diff(np.arange(BEST_KEPT, len(scores), self._run), append=len(scores))
        self._whole = [(scores[best], subjects.take(best, 0))]
        self._thinned.append((scores[heads], subjects.take(heads, 0), weights.astype(np.int32)))

    def result(self) -> Thinned:
        whole = [(scores, subjects, np.ones(len(scores), np.int32)) for scores, subjects in self._whole]
        scores, subjects, weights = (np.concatenate(parts) for parts in zip(*whole, *self._thinned, strict=True))
        return Thinned(scores, subjects, weights, self._census)


def _descending(scores: NDArray[np.float32]) -> NDArray[np.int64]:
    """A stable order, from the highest score. Sorting one key of score and position is far faster than argsort."""
    bits = scores.view(np.int32)
    keys = (~(bits ^ ((bits >> 31) & 0x7FFFFFFF))).astype(np.int64)
    keys <<= 32
    keys |= np.arange(len(scores))
    keys.sort()
    keys &= 0xFFFFFFFF
    return keys
