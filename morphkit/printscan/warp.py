"""Where each point of a sheet lies in its scan."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from morphkit.printscan.layout import Box

Points = NDArray[np.float64]
"""N x 2, as x and y. A picture's top left corner is 0, 0, so its first pixel's centre is 0.5, 0.5."""

_RIPPLE_STEP, _MESH_STEP = 32, 280  # between knots
_RIPPLE_PX, _RIPPLE_BEND_PX = 1.0, 0.3  # the expected size, and second difference from knot to knot
_MESH_PX, _MESH_BEND_PX = 5.0, 1.0
_NODE_PX = 12  # in a crop; the map is exact at nodes and linear between them


def _hats(positions: NDArray[Any], knots: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The two knots around each position, and their weights."""
    positions = np.clip(positions, 0, knots - 1.001)
    first = positions.astype(np.int32)
    return np.stack([first, first + 1], 1), np.stack([first + 1 - positions, positions - first], 1)


def _bending(knots: int) -> NDArray[Any]:
    second = np.diff(np.eye(knots), 2, axis=0)
    return second.T @ second


@cache
def _stiffness(ripples: tuple[int, ...], mesh: tuple[int, int]) -> NDArray[Any]:
    across, down = mesh
    bending = np.kron(np.eye(down), _bending(across)) + np.kron(_bending(down), np.eye(across))
    return linalg.block_diag(
        *(np.eye(knots) / _RIPPLE_PX**2 + _bending(knots) / _RIPPLE_BEND_PX**2 for knots in ripples),
        np.eye(across * down) / _MESH_PX**2 + bending / _MESH_BEND_PX**2,
    )


@dataclass(frozen=True)
class Warp:
    """An affine map after small shifts: a coarse mesh for stretched paper, and ripples for an uneven feed.

    A printer's ripples run along an axis of the sheet, and a scanner's along an axis of the scan.
    """

    size: tuple[int, int]  # the sheet's
    affine: NDArray[np.float64]  # 2 x 3
    knots: NDArray[np.float64] | None = None  # a shift for each column of the basis

    def _axes(self) -> list[tuple[NDArray[Any], int]]:
        """Each ripple's direction and number of knots."""
        directions = [*np.eye(2), *(self.affine[:, :2] / np.linalg.norm(self.affine[:, :2], axis=1, keepdims=True))]
        return [(direction, int(np.abs(direction) @ self.size / _RIPPLE_STEP) + 2) for direction in directions]

    def _mesh(self) -> tuple[int, int]:
        return self.size[0] // _MESH_STEP + 2, self.size[1] // _MESH_STEP + 2

    def basis(self, points: Points) -> Any:
        """Sparse: the weight of each knot at each point."""
        centred = (points - np.divide(self.size, 2)).T
        columns, weights, start = [], [], 0
        for direction, knots in self._axes():
            at, share = _hats(direction @ centred / _RIPPLE_STEP + (knots - 1) / 2, knots)
            columns.append(start + at)
            weights.append(share)
            start += knots
        across, down = self._mesh()
        (x, x_share), (y, y_share) = (
            _hats(along / _MESH_STEP + (knots - 1) / 2, knots)
            for along, knots in zip(centred, (across, down), strict=True)
        )
        columns.append(start + (y[:, :, None] * across + x[:, None]).reshape(-1, 4))
        weights.append((y_share[:, :, None] * x_share[:, None]).reshape(-1, 4))
        data = np.hstack(weights)
        rows = np.arange(len(points) + 1) * data.shape[1]
        return sparse.csr_array((data.ravel(), np.hstack(columns).ravel(), rows), (len(points), start + across * down))

    def shifts(self, points: Points) -> Points:
        return np.zeros_like(points) if self.knots is None else self.basis(points) @ self.knots

    def to_scan(self, points: Points) -> Points:
        return (points + self.shifts(points)) @ self.affine[:, :2].T + self.affine[:, 2]

    def fitted(self, points: Points, precision: NDArray[Any], pull: Points) -> Self:
        """The likeliest shifts, given at each point a 2 x 2 precision, and its product with the observed shift."""
        basis = self.basis(points)
        transposed = basis.T.tocsr()
        xx, xy, yy = (
            (transposed @ (basis * precision[:, i, j, None]).tocsr()).toarray() for i, j in ((0, 0), (0, 1), (1, 1))
        )
        stiffness = _stiffness(tuple(knots for _, knots in self._axes()), self._mesh())
        normal = np.block([[xx + stiffness, xy], [xy, yy + stiffness]])
        factor = linalg.cho_factor(normal.T, lower=True, overwrite_a=True, check_finite=False)
        return replace(self, knots=linalg.cho_solve(factor, (transposed @ pull).T.ravel()).reshape(2, -1).T)

    def scaled(self, factor: float) -> Self:
        """For the scan after resizing."""
        return replace(self, affine=self.affine * factor)

    def sample(self, pixels: NDArray[Any], box: Box, size: tuple[int, int], *, rough: bool = False) -> NDArray[Any]:
        """A box of the sheet at a width and height. A finer scan is taken at its own resolution and averaged."""
        density = np.linalg.norm(self.affine[:, :2], 2) * max(box.width / size[0], box.height / size[1])
        times = 1 if rough else max(int(np.ceil(density - 0.2)), 1)
        x, y = (
            start + (np.arange(-1, side // _NODE_PX + 2) + 0.5) * _NODE_PX * length / side
            for start, length, side in zip(box[:2], box[2:], size, strict=True)
        )
        nodes = self.to_scan(np.stack(np.meshgrid(x, y), -1).reshape(-1, 2)) - 0.5
        start = np.clip(nodes.min(0) - 4, 0, np.subtract(pixels.shape[1::-1], 1)).astype(int)
        stop = np.maximum(nodes.max(0) + 6, start + 1).astype(int)
        part = pixels[start[1] : stop[1], start[0] : stop[0]]
        step = _NODE_PX * times
        inner = slice(step, step + size[1] * times), slice(step, step + size[0] * times)
        axes = (nodes - start).T.reshape(2, len(y), len(x)).astype(np.float32)
        maps = [cv2.resize(axis, None, fx=step, fy=step)[inner] for axis in axes]
        if times == 1:
            # Linear interpolation blurs by up to half a pixel of the scan, which only a fine scan can spare.
            kernel = cv2.INTER_LINEAR if rough else cv2.INTER_LANCZOS4
            return cv2.remap(part, *maps, kernel, borderMode=cv2.BORDER_REPLICATE)
        if part.ndim == 3:
            part = cv2.cvtColor(part, cv2.COLOR_RGB2RGBA)  # four channels remap twice as fast as three
        fine = cv2.remap(part, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        crop = cv2.resize(fine, size, interpolation=cv2.INTER_AREA)
        return cv2.cvtColor(crop, cv2.COLOR_RGBA2RGB) if crop.ndim == 3 else crop
