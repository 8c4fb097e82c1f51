"""Where each point of a sheet lies in its scan."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
"""N x 2, as x and y. A picture's top left corner is 0, 0, so its first pixel's centre is 0.5, 0.5."""

_RIPPLE_STEP, _MESH_STEP = 32, 280  # between knots
_RIPPLE_PX, _RIPPLE_BEND_PX = 1.0, 0.3  # the expected size, and second difference from knot to knot
_MESH_PX, _MESH_BEND_PX = 5.0, 1.0


def _between(positions: NDArray[Any], knots: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The knot before each position, and the share of the way to the next. Position 0 is the middle knot."""
    positions = (positions + (knots - 1) / 2).clip(0, knots - 1.001)
    before = positions.astype(np.intp)
    return before, positions - before


def _bending(knots: int) -> NDArray[Any]:
    second = np.diff(np.eye(knots), 2, axis=0)
    return second.T @ second


@lru_cache(maxsize=4)
def _stiffness(ripples: tuple[int, ...], mesh: tuple[int, int]) -> NDArray[Any]:
    across, down = mesh
    bending = np.kron(np.eye(down), _bending(across)) + np.kron(_bending(down), np.eye(across))
    parts = [np.eye(knots) / _RIPPLE_PX**2 + _bending(knots) / _RIPPLE_BEND_PX**2 for knots in ripples]
    parts.append(np.eye(across * down) / _MESH_PX**2 + bending / _MESH_BEND_PX**2)
    ends = np.cumsum([len(part) for part in parts])
    stiffness = np.zeros((ends[-1], ends[-1]))
    for part, end in zip(parts, ends, strict=True):
        stiffness[end - len(part) : end, end - len(part) : end] = part
    return stiffness


class _Basis:
    """The sparse matrix B of points x knots that gives the points' shifts.

    SciPy has such matrices, but importing it takes as long as registering a sheet.
    """

    def __init__(self, knots: NDArray[Any], weights: NDArray[Any], count: int) -> None:
        self._knots, self._weights, self._count = knots, weights, count
        first, second = np.triu_indices(len(knots))
        self._cells = (knots[first] * count + knots[second]).ravel()
        self._products = weights[first] * weights[second]
        self._products[first == second] /= 2  # `normal` adds the transpose, which counts the diagonal twice

    def normal(self, precision: NDArray[Any] | float) -> NDArray[Any]:
        """B' diag(precision) B."""
        upper = np.bincount(self._cells, (self._products * precision).ravel(), self._count**2)
        upper = upper.reshape(self._count, self._count)
        return upper + upper.T

    def spread(self, values: Points) -> NDArray[Any]:
        """B' values: knots x 2."""
        sums = [np.bincount(self._knots.ravel(), (self._weights * each).ravel(), self._count) for each in values.T]
        return np.column_stack(sums)


def _solve(normal: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    solved, solution = cv2.solve(normal, right, flags=cv2.DECOMP_CHOLESKY)
    assert solved, "the prior makes the normal matrix positive definite"
    return solution


@dataclass(frozen=True)
class SheetWarp:
    """An affine map after small shifts: a coarse mesh for stretched paper, and ripples for an uneven feed.

    A printer's ripples run along an axis of the sheet, and a scanner's along an axis of the scan.
    """

    size: tuple[int, int]  # the sheet's
    affine: NDArray[np.float64]  # 2 x 3
    knots: NDArray[np.float64] | None = None  # the shift at each knot: the ripples', then the mesh's

    @cached_property
    def _axes(self) -> list[tuple[NDArray[Any], int]]:
        """Each ripple's direction and number of knots."""
        directions = [*np.eye(2), *(self.affine[:, :2] / np.linalg.norm(self.affine[:, :2], axis=1, keepdims=True))]
        return [(direction, int(np.abs(direction) @ self.size / _RIPPLE_STEP) + 2) for direction in directions]

    def _mesh(self) -> tuple[int, int]:
        return self.size[0] // _MESH_STEP + 2, self.size[1] // _MESH_STEP + 2

    def _prior(self) -> NDArray[Any]:
        return _stiffness(tuple(knots for _, knots in self._axes), self._mesh())

    def _pairs(self, points: Points) -> Iterator[tuple[NDArray[Any], NDArray[Any], NDArray[Any]]]:
        """The six pairs of neighbouring knots that shift each point: the first knot, its weight, and the second's."""
        x, y = np.ascontiguousarray(points.T) - np.divide(self.size, 2)[:, None]
        start = 0
        for direction, count in self._axes:
            knot, share = _between((direction[0] * x + direction[1] * y) / _RIPPLE_STEP, count)
            yield start + knot, 1 - share, share
            start += count
        across, down = self._mesh()
        (column, right), (row, below) = _between(x / _MESH_STEP, across), _between(y / _MESH_STEP, down)
        for step, share in enumerate((1 - below, below)):
            yield start + (row + step) * across + column, share * (1 - right), share * right

    def _basis(self, points: Points) -> _Basis:
        knots, first, second = map(np.array, zip(*self._pairs(points), strict=True))
        return _Basis(np.vstack([knots, knots + 1]), np.vstack([first, second]), len(self._prior()))

    def shifts(self, points: Points) -> Points:
        if self.knots is None:
            return np.zeros_like(points)
        shifts = np.zeros((2, len(points)))
        for knot, first, second in self._pairs(points):
            for total, at_knots in zip(shifts, self.knots.T, strict=True):
                total += first * at_knots[knot] + second * at_knots[1:][knot]
        return shifts.T

    def to_scan(self, points: Points) -> Points:
        return (points + self.shifts(points)) @ self.affine[:, :2].T + self.affine[:, 2]

    def through(self, points: Points, shifts: Points, error: float) -> Self:
        """The likeliest warp, given shifts that were observed with this standard error."""
        basis = self._basis(points)
        normal = basis.normal(1) + error**2 * self._prior()
        return replace(self, knots=_solve(normal, basis.spread(shifts)))

    def fitted(self, points: Points, precision: NDArray[Any], pull: Points) -> Self:
        """The likeliest warp, given at each point a 2 x 2 precision, and its product with the observed shift."""
        basis, prior = self._basis(points), self._prior()
        xx, xy, yy = (basis.normal(precision[:, i, j].copy()) for i, j in ((0, 0), (0, 1), (1, 1)))
        normal = np.block([[xx + prior, xy], [xy, yy + prior]])
        return replace(self, knots=_solve(normal, basis.spread(pull).T.reshape(-1, 1)).reshape(2, -1).T)

    def scaled(self, factor: float) -> Self:
        """The same warp for the scan after resizing."""
        return replace(self, affine=self.affine * factor)
