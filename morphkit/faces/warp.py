"""Piecewise-affine warps on one shared triangulation."""

from collections.abc import Sequence
from typing import Any

import cv2
import numba
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import Delaunay

from morphkit.faces.detect import Points

_FRAME = np.array([(0, 0), (0.5, 0), (1, 0), (0, 0.5), (1, 0.5), (0, 1), (0.5, 1), (1, 1)])
_SLACK_PX = 1e-6  # neighbouring triangles overlap by this much, so that rounding leaves no pixel out


@numba.njit(cache=True, nogil=True)
def _rasterise(corners: NDArray[Any], sources: NDArray[Any], row: int, maps: NDArray[np.float32]) -> None:
    """Fill maps[K, H, W], from `row` on, given the values sources[T, 3, K] at triangles' corners[T, 3, 2]."""
    count, height, width = maps.shape
    for t in range(len(corners)):
        xs, ys = corners[t, :, 0], corners[t, :, 1]
        x1, y1, x2, y2 = xs[1] - xs[0], ys[1] - ys[0], xs[2] - xs[0], ys[2] - ys[0]
        area = x1 * y2 - x2 * y1
        if abs(area) < 1e-9:
            continue
        top = max(int(np.ceil(min(ys[0], ys[1], ys[2]) - _SLACK_PX)), row)
        bottom = min(int(np.floor(max(ys[0], ys[1], ys[2]) + _SLACK_PX)), row + height - 1)
        for y in range(top, bottom + 1):
            left, right = np.inf, -np.inf
            for i in range(3):
                j = (i + 1) % 3
                if min(ys[i], ys[j]) - _SLACK_PX <= y <= max(ys[i], ys[j]) + _SLACK_PX:
                    if abs(ys[j] - ys[i]) < _SLACK_PX:
                        left, right = min(left, xs[i], xs[j]), max(right, xs[i], xs[j])
                    else:
                        x = xs[i] + (xs[j] - xs[i]) * min(max((y - ys[i]) / (ys[j] - ys[i]), 0.0), 1.0)
                        left, right = min(left, x), max(right, x)
            first = max(int(np.ceil(left - _SLACK_PX)), 0)
            end = max(min(int(np.floor(right + _SLACK_PX)) + 1, width), first)
            for k in range(count):
                v1, v2 = sources[t, 1, k] - sources[t, 0, k], sources[t, 2, k] - sources[t, 0, k]
                along_x, along_y = (v1 * y2 - v2 * y1) / area, (v2 * x1 - v1 * x2) / area
                start = sources[t, 0, k] + along_x * (first - xs[0]) + along_y * (y - ys[0])
                span = maps[k, y - row, first:end]
                for step in range(len(span)):
                    span[step] = start + along_x * np.int32(step)


class TriangleWarp:
    """A piecewise affine warp that moves each set of source landmarks to `target`.

    A fixed frame encloses the image and every landmark, so every pixel lies in a triangle.
    """

    def __init__(self, shape: tuple[int, ...], target: Points, sources: Sequence[Points]) -> None:
        self.height, self.width = shape[:2]
        every = np.concatenate([target, *sources])
        low, high = np.minimum(every.min(0) - 1, 0), np.maximum(every.max(0) + 1, (self.width - 1, self.height - 1))
        frame = low + _FRAME * (high - low)
        points = np.concatenate([target, frame])
        triangles = Delaunay(points).simplices
        self.corners = points[triangles]
        self.sources = np.concatenate([np.concatenate([source, frame]) for source in sources], axis=1)[triangles]

    def maps(self) -> NDArray[np.float32]:
        """For each source, where every pixel comes from: len(sources) x 2 x H x W."""
        maps = np.empty((self.sources.shape[2], self.height, self.width), np.float32)
        _rasterise(self.corners, self.sources, 0, maps)
        return maps.reshape(-1, 2, self.height, self.width)

    def band(self, images: Sequence[NDArray[np.uint8]], rows: slice) -> NDArray[np.uint8]:
        """Those rows of each source's warped RGBA image."""
        top, bottom, _ = rows.indices(self.height)
        # One block for maps and pixels: glibc would hand several smaller ones back, and fault them in again.
        block = np.empty((3, len(images), bottom - top, self.width), np.float32)
        maps, warped = block[:2].reshape(-1, *block.shape[2:]), block[2, ..., None].view(np.uint8)
        _rasterise(self.corners, self.sources, top, maps)
        for at, image in enumerate(images):
            resample(image, maps[2 * at :], warped[at])
        return warped


def resample(image: NDArray[Any], where: NDArray[np.float32], out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Bilinear samples at one of a `TriangleWarp`'s maps; beyond the border, the nearest pixel."""
    return cv2.remap(image, where[0], where[1], cv2.INTER_LINEAR, out, borderMode=cv2.BORDER_REPLICATE)
