"""Distances between two sets of features: FID's (Heusel et al. 2017) and KID's (Binkowski et al. 2018)."""

from collections.abc import Callable, Iterator
from functools import cached_property
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from morphkit.errors import MorphkitError

_ROWS_AT_ONCE = 1024
_LEAST_PART = 100  # features; parts that differ by one then weigh nearly alike
_STANDARD_ERRORS = 3  # in a bound on the error from sampling pairs


class _KernelMean(NamedTuple):
    value: float
    variance: float  # from taking only some of the pairs


class FeatureSet:
    """Features that are read a few at a time: `read` gives the N x D features of some of the `rows`.

    With `most_pairs`, each of KID's three means is over about that many pairs at most. The rows are then shuffled and
    cut into parts, and only pairs within a part count. Every feature is used, and KID stays unbiased.
    """

    def __init__(
        self,
        read: Callable[[NDArray[np.int64]], NDArray[Any]],
        rows: NDArray[np.int64],
        most_pairs: float = np.inf,
        seed: int = 0,
    ) -> None:
        self._read, self._rows, self._most_pairs, self._seed = read, rows, most_pairs, seed

    def __len__(self) -> int:
        return len(self._rows)

    def _blocks(self, rows: NDArray[np.int64]) -> Iterator[NDArray[np.float64]]:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            yield np.asarray(self._read(rows[start : start + _ROWS_AT_ONCE]), np.float64)

    @cached_property
    def _mean(self) -> NDArray[np.float64]:
        return np.sum([block.sum(0) for block in self._blocks(self._rows)], axis=0) / len(self)

    @cached_property
    def _factor(self) -> NDArray[np.float64]:
        """F with F.T @ F the unbiased covariance, and no more rows than needed."""
        centred, size = (block - self._mean for block in self._blocks(self._rows)), len(self._mean)
        if len(self) <= 1.5 * size:
            return np.concatenate(list(centred)) / np.sqrt(len(self) - 1)
        from scipy.linalg.lapack import dpstrf

        covariance = sum((block.T @ block for block in centred), np.zeros((size, size))) / (len(self) - 1)
        upper, order, rank, _ = dpstrf(covariance)  # Cholesky with pivots, since features may be constant or tied
        return np.triu(upper[:rank])[:, np.argsort(order)]

    def frechet_distance(self, other: "FeatureSet") -> float:
        a, b, shift = self._factor, other._factor, self._mean - other._mean
        shared = np.linalg.svdvals(a @ b.T).sum()
        return max(float(shift @ shift + np.vdot(a, a) + np.vdot(b, b) - 2 * shared), 0.0)

    def _parts(self, count: int, stream: int) -> list[NDArray[np.int64]]:
        rows = np.random.default_rng([self._seed, stream]).permutation(self._rows) if count > 1 else self._rows
        return [np.sort(part) for part in np.array_split(rows, count)]

    def _kernel_mean(self, other: "FeatureSet") -> _KernelMean:
        """The kernel's mean over pairs from both sets; within one set, over pairs of two different features."""
        within = other is self
        count = max(
            min(ceil(len(self) * len(other) / self._most_pairs), *(len(each) // _LEAST_PART for each in (self, other))),
            1,
        )
        means, variance = [], 0.0
        for ours, theirs in zip(self._parts(count, 0), other._parts(count, 0 if within else 1), strict=True):
            sums, blocks = np.zeros(2), list(other._blocks(theirs))
            for row, a in enumerate(blocks if within else self._blocks(ours)):
                for b in blocks[row if within else 0 :]:
                    kernel = a @ b.T / a.shape[1] + 1
                    kernel *= kernel * kernel
                    if a is b:
                        np.fill_diagonal(kernel, 0)
                    sums += np.array([kernel.sum(), np.vdot(kernel, kernel)]) * (2 if within and a is not b else 1)
            pairs = len(ours) * (len(theirs) - within)
            mean, square = sums / pairs
            means.append((mean, len(ours) + len(theirs)))
            variance += max(square - mean**2, 0) * (1 + within) / pairs / count**2
        values, sizes = np.transpose(means)
        return _KernelMean(float(np.average(values, weights=sizes)), variance if count > 1 else 0)

    @cached_property
    def _within(self) -> _KernelMean:
        return self._kernel_mean(self)

    def kernel_distance(self, other: "FeatureSet") -> tuple[float, float]:
        """KID, and a bound on its distance from KID over all pairs: three standard errors, or 0 if all were taken."""
        ours, theirs, between = self._within, other._within, self._kernel_mean(other)
        error = np.sqrt(ours.variance + theirs.variance + 4 * between.variance)
        return ours.value + theirs.value - 2 * between.value, _STANDARD_ERRORS * float(error)


def _checked(features_a: ArrayLike, features_b: ArrayLike) -> list[FeatureSet]:
    a, b = np.asarray(features_a, np.float64), np.asarray(features_b, np.float64)
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[1] or min(len(a), len(b)) < 2:
        raise MorphkitError(f"need two N x D sets of at least two features each, not {a.shape} and {b.shape}")
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        raise MorphkitError("the features must be finite")
    return [FeatureSet(each.__getitem__, np.arange(len(each))) for each in (a, b)]


def frechet_distance(features_a: ArrayLike, features_b: ArrayLike) -> float:
    """The squared Fréchet distance between Gaussians fitted to two N x D sets.

    The trace of the root of the covariances' product is the sum of the singular values of their factors'
    product. That needs no D x D root, and stays exact with fewer samples than features.
    """
    a, b = _checked(features_a, features_b)
    return a.frechet_distance(b)


def kernel_distance(features_a: ArrayLike, features_b: ArrayLike) -> float:
    """The unbiased squared MMD with the kernel (x.y / D + 1)³, over all samples. It can be below 0."""
    a, b = _checked(features_a, features_b)
    return a.kernel_distance(b)[0]
