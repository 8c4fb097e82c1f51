"""Where each point of a sheet lies in its scan."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

Points = NDArray[np.float64]
"""N x 2, as x and y. A picture's top left corner is 0, 0, so its first pixel's centre is 0.5, 0.5."""

_RIPPLE_STEP, _MESH_STEP = 32, 280  # between knots
_RIPPLE_PX, _RIPPLE_BEND_PX = 1.0, 0.3  # the expected size, and second difference from knot to knot
_MESH_PX, _MESH_BEND_PX = 5.0, 1.0


def _hats(positions: NDArray[Any], knots: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """2 x N each: the knots before and after each position, and their weights. Position 0 is the middle knot."""
    positions = np.clip(positions + (knots - 1) / 2, 0, knots - 1.001)
    before = positions.astype(np.int32)
    share = positions - before
    return np.array([before, before + 1]), np.array([1 - share, share])


def _bending(knots: int) -> NDArray[Any]:
    second = np.diff(np.eye(knots), 2, axis=0)
    return second.T @ second


@lru_cache(maxsize=4)
def _stiffness(ripples: tuple[int, ...], mesh: tuple[int, int]) -> NDArray[Any]:
    across, down = mesh
    bending = np.kron(np.eye(down), _bending(across)) + np.kron(_bending(down), np.eye(across))
    return linalg.block_diag(
        *(np.eye(knots) / _RIPPLE_PX**2 + _bending(knots) / _RIPPLE_BEND_PX**2 for knots in ripples),
        np.eye(across * down) / _MESH_PX**2 + bending / _MESH_BEND_PX**2,
    )


def _solve(normal: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    factor = linalg.cho_factor(normal.T, lower=True, overwrite_a=True, check_finite=False)
    return linalg.cho_solve(factor, right, check_finite=False)


@dataclass(frozen=True)
class SheetWarp:
    """An affine map after small shifts: a coarse mesh for stretched paper, and ripples for an uneven feed.

    A printer's ripples run along an axis of the sheet, and a scanner's along an axis of the scan.
    """

    size: tuple[int, int]  # the sheet's
    affine: NDArray[np.float64]  # 2 x 3
    knots: NDArray[np.float64] | None = None  # the shift at each knot: the ripples', then the mesh's

    def _axes(self) -> list[tuple[NDArray[Any], int]]:
        """Each ripple's direction and number of knots."""
        directions = [*np.eye(2), *(self.affine[:, :2] / np.linalg.norm(self.affine[:, :2], axis=1, keepdims=True))]
        return [(direction, int(np.abs(direction) @ self.size / _RIPPLE_STEP) + 2) for direction in directions]

    def _mesh(self) -> tuple[int, int]:
        return self.size[0] // _MESH_STEP + 2, self.size[1] // _MESH_STEP + 2

    def _prior(self) -> NDArray[Any]:
        return _stiffness(tuple(knots for _, knots in self._axes()), self._mesh())

    def _weights(self, points: Points) -> tuple[NDArray[Any], NDArray[Any]]:
        """12 x N each: the knots that shift each point, and their weights."""
        centred = np.ascontiguousarray(points.T) - np.divide(self.size, 2)[:, None]
        knots, weights, start = [], [], 0
        for direction, count in self._axes():
            at, share = _hats(direction @ centred / _RIPPLE_STEP, count)
            knots.append(start + at)
            weights.append(share)
            start += count
        across, down = self._mesh()
        columns, column_shares = _hats(centred[0] / _MESH_STEP, across)
        for row, row_share in zip(*_hats(centred[1] / _MESH_STEP, down), strict=True):
            knots.append(start + row * across + columns)
            weights.append(row_share * column_shares)
        return np.concatenate(knots), np.concatenate(weights)

    def _basis(self, points: Points) -> Any:
        """Sparse, points x knots."""
        knots, weights = self._weights(points)
        rows = np.arange(len(points) + 1) * len(knots)
        return sparse.csr_array((weights.T.ravel(), knots.T.ravel(), rows), (len(points), len(self._prior())))

    def shifts(self, points: Points) -> Points:
        if self.knots is None:
            return np.zeros_like(points)
        knots, weights = self._weights(points)
        return np.column_stack([np.einsum("kn,kn->n", shift.take(knots), weights) for shift in self.knots.T])

    def to_scan(self, points: Points) -> Points:
        return (points + self.shifts(points)) @ self.affine[:, :2].T + self.affine[:, 2]

    def through(self, points: Points, shifts: Points, error: float) -> Self:
        """The likeliest warp, given shifts that were observed with this standard error."""
        basis = self._basis(points)
        normal = (basis.T @ basis).toarray() + error**2 * self._prior()
        return replace(self, knots=_solve(normal, basis.T @ shifts))

    def fitted(self, points: Points, precision: NDArray[Any], pull: Points) -> Self:
        """The likeliest warp, given at each point a 2 x 2 precision, and its product with the observed shift."""
        basis, prior = self._basis(points), self._prior()
        transposed = basis.T.tocsr()

        def weighted(by: NDArray[Any]) -> NDArray[Any]:
            scaled = transposed.copy()
            scaled.data *= by[scaled.indices]
            return (scaled @ basis).toarray()

        xx, xy, yy = weighted(precision[:, 0, 0]), weighted(precision[:, 0, 1]), weighted(precision[:, 1, 1])
        normal = np.block([[xx + prior, xy], [xy, yy + prior]])
        return replace(self, knots=_solve(normal, (transposed @ pull).T.ravel()).reshape(2, -1).T)

    def scaled(self, factor: float) -> Self:
        """The same warp for the scan after resizing."""
        return replace(self, affine=self.affine * factor)
