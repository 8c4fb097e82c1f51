"""Distances between two sets of features: FID's (Heusel et al. 2017) and KID's (Binkowski et al. 2018)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from morphkit.errors import MorphkitError

_ROWS_AT_ONCE = 1024


def _checked(features_a: ArrayLike, features_b: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    a, b = np.asarray(features_a, np.float64), np.asarray(features_b, np.float64)
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[1] or min(len(a), len(b)) < 2:
        raise MorphkitError(f"need two N x D sets of at least two features each, not {a.shape} and {b.shape}")
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        raise MorphkitError("the features must be finite")
    return a, b


def _covariance_factor(features: NDArray[np.float64]) -> NDArray[np.float64]:
    """F with F.T @ F the unbiased covariance, and no more rows than needed."""
    factor = (features - features.mean(0)) / np.sqrt(len(features) - 1)
    if len(factor) <= 1.5 * factor.shape[1]:
        return factor
    from scipy.linalg.lapack import dpstrf

    upper, order, rank, _ = dpstrf(factor.T @ factor)  # Cholesky with pivots, since features may be constant or tied
    return np.triu(upper[:rank])[:, np.argsort(order)]


def frechet_distance(features_a: ArrayLike, features_b: ArrayLike) -> float:
    """The squared Fréchet distance between Gaussians fitted to two N x D sets.

    The trace of the root of the covariances' product is the sum of the singular values of their factors'
    product. That needs no D x D root, and stays exact with fewer samples than features.
    """
    a, b = _checked(features_a, features_b)
    factor_a, factor_b = _covariance_factor(a), _covariance_factor(b)
    shared = np.linalg.svdvals(factor_a @ factor_b.T).sum()
    shift = a.mean(0) - b.mean(0)
    return max(float(shift @ shift + np.vdot(factor_a, factor_a) + np.vdot(factor_b, factor_b) - 2 * shared), 0.0)


def _kernel_sum(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    total = 0.0
    for start in range(0, len(a), _ROWS_AT_ONCE):
        base = a[start : start + _ROWS_AT_ONCE] @ b.T / a.shape[1] + 1
        total += float(np.vdot(base * base, base))
    return total


def kernel_distance(features_a: ArrayLike, features_b: ArrayLike) -> float:
    """The unbiased squared MMD with the kernel (x.y / D + 1)³, over all samples. It can be below 0."""
    a, b = _checked(features_a, features_b)

    def within(x: NDArray[np.float64]) -> float:
        diagonal = (((x * x).sum(1) / x.shape[1] + 1) ** 3).sum()
        return (_kernel_sum(x, x) - diagonal) / (len(x) * (len(x) - 1))

    return float(within(a) + within(b) - 2 * _kernel_sum(a, b) / (len(a) * len(b)))
