"""The 3D-2D-3D morph (Singh and Ramachandra, TBIOM 2023): morph the front views, and project them back."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field
from scipy.spatial import KDTree

from morphkit.clouds import Array, Cloud, to_bytes
from morphkit.clouds.grids import grid_mesh
from morphkit.clouds.voxels import spacing_of
from morphkit.errors import SampleError
from morphkit.faces.detect import FindsFaces
from morphkit.faces.warp import TriangleWarp, resample
from morphkit.faces3d.features import FRONT_PX, PIXEL_MM, front_of
from morphkit.faces3d.holes import enclosed, fill_in
from morphkit.faces3d.prepare import even_cloud

_RELAXATIONS = 30
_CROSS = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]]) / 5
_NEIGHBOURS, _DEVIATIONS = 20, 2
_WINDOW = 7  # pixels that nearly always hold a pixel's neighbours


def neighbour_distances(grid: Array) -> Array:
    """Each point's mean distance to its nearest 20, for an H x W x 3 grid whose depth is NaN where it has no point."""
    depth, half = grid[..., 2], _WINDOW // 2
    known, step = ~np.isnan(depth), grid[0, 1, 0] - grid[0, 0, 0]
    windows = sliding_window_view(np.pad(depth, half, constant_values=np.nan), (_WINDOW, _WINDOW))[known]
    across = (step * np.arange(-half, half + 1)) ** 2
    squares = (windows - depth[known, None, None]) ** 2 + (across + across[:, None])
    distances = np.sqrt(np.sort(squares.reshape(len(squares), -1))[:, :_NEIGHBOURS])
    # On steep skin and at the edge a nearer point may lie outside the window. Only those need the slower tree.
    doubtful, points = ~(distances[:, -1] <= step * (half + 1)), grid[known]
    distances[doubtful] = KDTree(points, balanced_tree=False).query(points[doubtful], _NEIGHBOURS)[0]
    return distances.mean(1)


def _patched(values: Array, known: Array, face: Array) -> Array:
    """The grid with its holes spanned as by a membrane. Most are the nose's steep sides, whose points are far apart."""
    values, holes = np.nan_to_num(fill_in(values, known, face)), face & ~known
    left, top, width, height = cv2.boundingRect(holes.view(np.uint8))
    window = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
    for _ in range(_RELAXATIONS):
        values[window] = cv2.copyTo(
            cv2.filter2D(values[window], -1, _CROSS), holes[window].view(np.uint8), values[window].copy()
        )
    return values


class ProjectionMorpher(FindsFaces):
    alpha: float = Field(0.5, ge=0, le=1)

    def morph(self, a: Cloud, b: Cloud) -> Cloud:
        fronts = front_of(a, self.landmarks), front_of(b, self.landmarks)
        views = [np.dstack([front.view.depth, front.view.colour]) for front in fronts]
        landmarks = [front.landmarks for front in fronts if front.landmarks is not None]
        if len(landmarks) < len(fronts):
            raise SampleError("no face found in a front view, where `projection` needs landmarks")
        spacing = spacing_of(a)
        step = max(round(spacing / PIXEL_MM), 1)
        maps = TriangleWarp(views[0].shape, landmarks[0] + self.alpha * (landmarks[1] - landmarks[0]), landmarks).maps()
        first, second = map(resample, views, np.ascontiguousarray(maps[..., ::step, ::step]))
        blend = first + np.float32(self.alpha) * (second - first)  # NaN where either face has no surface
        across = (np.arange(0, FRONT_PX, step) - (FRONT_PX - 1) / 2) * PIXEL_MM
        grid = np.dstack([*np.meshgrid(across, -across), blend[..., 0]])
        known = ~np.isnan(blend[..., 0])
        if known.sum() <= _NEIGHBOURS:
            raise SampleError("the two scans show too little of the same part of the face")
        apart = neighbour_distances(grid)  # statistical outlier removal, as Open3D defines it
        known[known.copy()] = apart < apart.mean() + _DEVIATIONS * apart.std()
        face = enclosed(known)
        blend = _patched(blend, known, face)
        grid[..., 2] = blend[..., 0]
        morph = even_cloud(grid_mesh(grid, to_bytes(np.nan_to_num(blend[..., 1:])), face), spacing)
        return Cloud(morph.points) if a.colours is None or b.colours is None else morph
