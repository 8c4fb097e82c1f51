"""The 3D-2D-3D morph (Singh and Ramachandra, TBIOM 2023): morph the front views, and project them back."""

from functools import lru_cache

import cv2
import numpy as np
from pydantic import Field
from scipy.spatial import KDTree

from morphkit.clouds import Cloud, Mesh, grid_triangles, to_bytes
from morphkit.errors import SampleError
from morphkit.faces.detect import Points, find_face, find_landmarks
from morphkit.faces.pose import Array
from morphkit.faces.prepare import even_cloud, spacing_of
from morphkit.faces.render import VIEW_MM, enclosed, fill_in, render
from morphkit.faces.warp import resample, warp_maps
from morphkit.settings import Settings

_SIDE_PX = 512
_RELAXATIONS = 30
_CROSS = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]]) / 5
_NEIGHBOURS, _DEVIATIONS = 20, 2


@lru_cache(maxsize=16)
def _front(cloud: Cloud) -> tuple[Array, Points]:
    """H x W x 4, depth and then colour; and the 68 landmarks."""
    view = render(cloud, side=_SIDE_PX)
    try:
        landmarks = find_landmarks(view.colour, find_face(view.colour, alone=False))
    except SampleError:
        raise SampleError("no face found in a colour view, where `projection` needs landmarks") from None
    return np.dstack([view.depth, view.colour]), landmarks


def _inliers(points: Array) -> Array:
    """Statistical outlier removal, as Open3D defines it."""
    distances = KDTree(points, balanced_tree=False).query(points, _NEIGHBOURS)[0].mean(1)
    return distances < distances.mean() + _DEVIATIONS * distances.std()


def _patched(values: Array, known: Array, face: Array) -> Array:
    """Holes spanned as a membrane would span them. Most are the nose's steep sides, whose points are far apart."""
    values, holes = np.nan_to_num(fill_in(values, known, face)), face & ~known
    left, top, width, height = cv2.boundingRect(holes.view(np.uint8))
    window = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
    for _ in range(_RELAXATIONS):
        values[window] = cv2.copyTo(
            cv2.filter2D(values[window], -1, _CROSS), holes[window].view(np.uint8), values[window].copy()
        )
    return values


class ProjectionMorpher(Settings):
    alpha: float = Field(0.5, ge=0, le=1)

    def morph(self, a: Cloud, b: Cloud) -> Cloud:
        views, landmarks = zip(_front(a), _front(b), strict=True)
        spacing, pixel = spacing_of(a), VIEW_MM / _SIDE_PX
        step = max(round(spacing / pixel), 1)
        maps = warp_maps(views[0].shape, landmarks[0] + self.alpha * (landmarks[1] - landmarks[0]), landmarks)
        first, second = map(resample, views, np.ascontiguousarray(maps[..., ::step, ::step]))
        blend = first + np.float32(self.alpha) * (second - first)  # NaN where either face has no surface
        across = (np.arange(0, _SIDE_PX, step) - (_SIDE_PX - 1) / 2) * pixel
        grid = np.dstack([*np.meshgrid(across, -across), blend[..., 0]])
        known = ~np.isnan(blend[..., 0])
        if known.sum() <= _NEIGHBOURS:
            raise SampleError("the two scans show too little of the same part of the face")
        known[known.copy()] = _inliers(grid[known])
        blend = _patched(blend, known, face := enclosed(known))
        grid[..., 2] = blend[..., 0]
        triangles = grid_triangles(*face.shape)
        colours = to_bytes(blend[..., 1:][face])
        numbers = np.cumsum(face.ravel()) - 1
        return even_cloud(Mesh(grid[face], colours, numbers[triangles[face.ravel()[triangles].all(1)]]), spacing)
