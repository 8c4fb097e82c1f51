"""3D scans: coloured point clouds and meshes, and their files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.images import Image

SCAN_SUFFIXES = frozenset([".obj", ".pcd", ".ply", ".xyz", ".xyzrgb"])
MAX_SCAN_POINTS = 20_000_000
MAX_SCAN_BYTES = 600_000_000

_R2 = np.array([[0.7548776662466927], [0.5698402909980532]])  # steps of a low-discrepancy sequence in the plane
_REMAP_ROW = 1024  # OpenCV's maps have under 32,768 rows and columns


@dataclass(frozen=True, eq=False)
class Cloud:
    points: NDArray[np.float64]  # N x 3
    colours: NDArray[np.uint8]  # N x 3, sRGB

    def __len__(self) -> int:
        return len(self.points)

    def select(self, which: Any) -> "Cloud":
        return Cloud(self.points[which], self.colours[which])


@dataclass(frozen=True, eq=False)
class Texture:
    image: Image
    triangles: NDArray[np.bool_]  # those that it covers


@dataclass(frozen=True, eq=False)
class Mesh:
    """Coloured by its textures, and elsewhere by its vertices."""

    points: NDArray[np.float64]  # N x 3
    colours: NDArray[np.uint8]  # N x 3
    triangles: NDArray[Any]  # T x 3
    uv: NDArray[Any] | None = None  # T x 3 x 2; v is 0 at a texture's bottom
    textures: Sequence[Texture] = ()

    def areas(self) -> NDArray[np.float64]:
        a, b, c = (self.points[corner] for corner in self.triangles.T)
        return np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2

    def _places(self, count: int, weights: NDArray[np.float64] | None) -> tuple[NDArray[Any], Callable[[Any], Any]]:
        """Each triangle's number of samples, and what interpolates T x 3 x C values at the samples."""
        ends = np.cumsum(self.areas() if weights is None else weights)
        shares = np.diff(np.rint(ends * (count / ends[-1])).astype(int), prepend=0)
        steps = np.arange(count) * _R2
        steps -= np.floor(steps)
        u, v = np.where(steps.sum(0) > 1, 1 - steps, steps)[..., None]

        def blend(corners: NDArray[Any]) -> NDArray[Any]:
            a, b, c = (np.repeat(corners[:, corner], shares, axis=0) for corner in range(3))
            return a * (1 - u - v) + b * u + c * v

        return shares, blend

    def sample_points(self, count: int, weights: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
        """Points spread evenly by area, or by each triangle's weight. The same every time."""
        return self._places(count, weights)[1](self.points[self.triangles])

    def sample(self, count: int, weights: NDArray[np.float64] | None = None) -> Cloud:
        """`sample_points`, with their colours."""
        shares, blend = self._places(count, weights)
        covered = sum(texture.triangles.sum() for texture in self.textures) == len(shares)
        colours = np.empty((count, 3), np.uint8) if covered else to_bytes(blend(self.colours[self.triangles]))
        if self.uv is not None and self.textures:
            uv = blend(self.uv)
            for texture in self.textures:
                own = slice(None) if texture.triangles.all() else np.repeat(texture.triangles, shares)
                colours[own] = _texels(texture.image, uv[own])
        return Cloud(blend(self.points[self.triangles]), colours)


Scan = Cloud | Mesh


def to_bytes(values: NDArray[Any]) -> NDArray[np.uint8]:
    return (values + 0.5).clip(0, 255).astype(np.uint8)


def _texels(image: Image, uv: NDArray[Any]) -> NDArray[np.uint8]:
    height, width = image.shape[:2]
    where = np.zeros((len(uv) // _REMAP_ROW + 1, _REMAP_ROW, 2), np.float32)
    tiled = uv - np.floor(uv) * ((uv < 0) | (uv > 1))
    where.reshape(-1, 2)[: len(uv)] = tiled * (width, -height) + (-0.5, height - 0.5)
    return cv2.remap(image, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).reshape(-1, 3)[: len(uv)]


def voxel_numbers(points: NDArray[Any], side: float) -> NDArray[np.int64]:
    """For each point, the rank of its cube among the occupied cubes of a grid."""
    x, y, z = (np.floor(column / side).astype(np.int64) & 0x1FFFFF for column in points.T)
    return np.unique(x << 42 | y << 21 | z, return_inverse=True)[1]


def voxel_means(cloud: Cloud, side: float) -> Cloud:
    """One point for each occupied cube: the mean of those in it."""
    numbers = voxel_numbers(cloud.points, side)
    counts = np.bincount(numbers)[:, None]
    points, colours = (
        np.stack([np.bincount(numbers, column) for column in values.T], axis=1) / counts
        for values in (cloud.points, cloud.colours)
    )
    return Cloud(points, to_bytes(colours))


def fan_triangles(sizes: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Split polygons of these sizes. Returns T x 3 positions in their joined corners, and each triangle's polygon."""
    counts = np.maximum(sizes - 2, 0)
    polygon = np.repeat(np.arange(len(sizes)), counts)
    first = (np.cumsum(sizes) - sizes)[polygon]
    second = first + 1 + np.arange(len(polygon)) - (np.cumsum(counts) - counts)[polygon]
    return np.stack([first, second, second + 1], axis=1), polygon


def grid_triangles(rows: int, columns: int) -> NDArray[Any]:
    """Two triangles for each cell of a grid of vertices; anticlockwise if rows go up and columns right."""
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return (corner + np.array([0, 1, columns + 1, 0, columns + 1, columns])).reshape(-1, 3)
