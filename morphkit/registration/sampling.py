"""The few points that stand for a cloud in the fast form, and the kernel's anchors among them."""

import numpy as np

from morphkit.registration.steps import Array, library, like

_MOST_DRAWN = 30_000
_SPREAD_BITS = sum(((np.arange(1024, dtype=np.uint32) >> bit) & 1) << (3 * bit) for bit in range(10))


def in_morton_order(points: Array) -> Array:
    """Up to 30,000 of N x 3 points as 3 x n, with neighbours in space close in the order."""
    if len(points) > _MOST_DRAWN:
        points = points[np.sort(np.random.default_rng(0).choice(len(points), _MOST_DRAWN, replace=False))]
    columns = np.ascontiguousarray(points.T, np.float64)
    shifted = columns - columns.min(1, keepdims=True)
    x, y, z = np.take(_SPREAD_BITS, (shifted * (1023 / shifted.max())).astype(np.intp))
    keys = (x | y << 1 | z << 2).astype(np.int64) << 16 | np.arange(len(points))
    return columns.take(np.sort(keys) & 0xFFFF, axis=1)


def stratified(ordered: Array, count: int) -> Array:
    """Evenly spaced entries of the order. A random sample's chance clusters would drag points along the surface."""
    size = ordered.shape[1]
    return ordered if size <= count else ordered.take((2 * np.arange(count) + 1) * size // (2 * count), axis=1)


def gaussian(anchors: Array, points: Array, beta: float) -> Array:
    """The K x M kernel between 3 x K anchors and 3 x M points, in the anchors' precision. Batches are fine."""
    xp = library(anchors)
    a, p = anchors / beta, like(points, anchors) / beta
    a_half, p_half = ((each * each).sum(-2)[..., None, :] * -0.5 for each in (a, p))
    left = xp.concat([a, a_half, xp.ones_like(a_half)], axis=-2)
    exponents = left.mT @ xp.concat([p, xp.ones_like(p_half), p_half], axis=-2)
    return xp.exp(exponents, out=exponents)


def choose_anchors(candidates: Array, beta: float, rank: int, tolerance: float) -> tuple[Array, Array]:
    """The kernel's anchors and their factor, by greedy pivoted Cholesky.

    Returns 3 x K anchors, and the matrix that turns their kernels into eigenfunctions F, with F^T F the kernel.
    """
    scaled = candidates.T / beta
    halves = 0.5 * (scaled * scaled).sum(1)
    rows, remainder, chosen = np.empty((min(rank, len(scaled)), len(scaled))), np.ones(len(scaled)), []
    for k, row in enumerate(rows):
        at = remainder.argmax()
        if remainder[at] < tolerance:
            break
        row[:] = (np.exp(scaled @ scaled[at] - halves - halves[at]) - rows[:k, at] @ rows[:k]) / remainder[at] ** 0.5
        remainder -= row * row
        chosen.append(at)
    rows = rows[: len(chosen)]
    smoothest_first = np.linalg.eigh(rows @ rows.T).eigenvectors[:, ::-1]
    return candidates[:, chosen], np.linalg.solve(np.triu(rows[:, chosen]), smoothest_first).T
