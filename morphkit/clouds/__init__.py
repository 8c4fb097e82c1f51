"""3D scans: point clouds and meshes, with or without colour, and their files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.images import Image

CLOUD_SUFFIXES = frozenset([".glb", ".obj", ".off", ".pcd", ".ply", ".stl", ".xyz", ".xyzrgb"])
MAX_CLOUD_POINTS = 20_000_000
MAX_CLOUD_BYTES = 600_000_000

Array = NDArray[Any]
Unit = Literal["um", "mm", "cm", "in", "m"]
SPACING_MM = 1.0  # between the points of a study's faces

_ROW = np.dtype([("point", "<f4", 3), ("colour", "u1", 3)])
_COLOURLESS_ROW = np.dtype([("point", "<f4", 3)])
_R2 = np.array([[0.7548776662466927], [0.5698402909980532]])  # steps of a low-discrepancy sequence in the plane
_REMAP_ROW = 1024  # OpenCV's maps have under 32,768 rows and columns


@dataclass(frozen=True, eq=False)
class Cloud:
    points: NDArray[np.float64]  # N x 3
    colours: NDArray[np.uint8] | None = None  # N x 3, sRGB; None if it has no colour

    def __len__(self) -> int:
        return len(self.points)

    def select(self, which: Any) -> "Cloud":
        return Cloud(self.points[which], None if self.colours is None else self.colours[which])

    def to_rows(self) -> Array:
        """One record for each point, as a binary PLY holds it."""
        rows = np.empty(len(self), _COLOURLESS_ROW if self.colours is None else _ROW)
        rows["point"] = self.points
        if self.colours is not None:
            rows["colour"] = self.colours
        return rows

    @staticmethod
    def from_rows(rows: Array) -> "Cloud":
        return Cloud(rows["point"].astype(np.float64), rows["colour"].copy() if rows.dtype == _ROW else None)


@dataclass(frozen=True, eq=False)
class TextureMap:
    image: Image
    triangles: NDArray[np.bool_]  # those that it covers


@dataclass(frozen=True, eq=False)
class Mesh:
    """A triangle mesh, coloured by its textures where it has any, and elsewhere by its vertices."""

    points: NDArray[np.float64]  # N x 3
    colours: NDArray[np.uint8] | None  # N x 3; None if it has no colour at all, not even a texture
    triangles: Array  # T x 3
    uv: Array | None = None  # T x 3 x 2; v is 0 at a texture's bottom
    textures: Sequence[TextureMap] = ()

    def areas(self) -> NDArray[np.float64]:
        a, b, c = (self.points[corner] for corner in self.triangles.T)
        return np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2

    def _places(self, count: int, weights: NDArray[np.float64] | None) -> tuple[Array, Callable[[Any], Any]]:
        """Each triangle's number of samples, and what interpolates T x 3 x C values at the samples."""
        ends = np.cumsum(self.areas() if weights is None else weights)
        shares = np.diff(np.rint(ends * (count / ends[-1])).astype(int), prepend=0)
        steps = np.arange(count) * _R2
        steps -= np.floor(steps)
        u, v = np.where(steps.sum(0) > 1, 1 - steps, steps)[..., None]

        def blend(corners: Array) -> Array:
            a, b, c = (np.repeat(corners[:, corner], shares, axis=0) for corner in range(3))
            return a * (1 - u - v) + b * u + c * v

        return shares, blend

    def sample_points(self, count: int, weights: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
        """Points spread evenly by area, or by each triangle's weight. The same every time."""
        _, blend = self._places(count, weights)
        return blend(self.points[self.triangles])

    def sample(self, count: int, weights: NDArray[np.float64] | None = None) -> Cloud:
        """`sample_points`, with their colours."""
        if self.colours is None:
            return Cloud(self.sample_points(count, weights))
        shares, blend = self._places(count, weights)
        covered = sum(texture.triangles.sum() for texture in self.textures) == len(shares)
        colours = np.empty((count, 3), np.uint8) if covered else to_bytes(blend(self.colours[self.triangles]))
        if self.uv is not None and self.textures:
            uv = blend(self.uv)
            for texture in self.textures:
                own = slice(None) if texture.triangles.all() else np.repeat(texture.triangles, shares)
                colours[own] = _texels(texture.image, uv[own])
        return Cloud(blend(self.points[self.triangles]), colours)


Surface = Cloud | Mesh


def to_bytes(values: Array) -> NDArray[np.uint8]:
    return (values + 0.5).clip(0, 255).astype(np.uint8)


def _texels(image: Image, uv: Array) -> NDArray[np.uint8]:
    height, width = image.shape[:2]
    where = np.zeros((len(uv) // _REMAP_ROW + 1, _REMAP_ROW, 2), np.float32)
    tiled = uv - np.floor(uv) * ((uv < 0) | (uv > 1))
    where.reshape(-1, 2)[: len(uv)] = tiled * (width, -height) + (-0.5, height - 0.5)
    return cv2.remap(image, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).reshape(-1, 3)[: len(uv)]
