"""Which points of a scan are skin, and where on the face they lie."""

import numpy as np
from scipy.ndimage import minimum_filter
from scipy.spatial import KDTree

from morphkit.clouds import Array

_INSIDE_THE_HEAD = np.array([0, 5, -110])  # from here, a face hides almost none of itself
_BEARING_SCALE = 170
_NEIGHBOURS = 10
_SKIN_MM = 5


def bearings(points: Array) -> Array:
    """N x 2: where a face's points lie as seen from inside the head. One unit is about 1 mm of skin."""
    rays = points - _INSIDE_THE_HEAD
    return _BEARING_SCALE * rays[:, :2] / (np.sqrt(np.einsum("ij,ij->i", rays, rays)) + rays[:, 2])[:, None]


def heights(points: Array) -> Array:
    """How far a face's points are from inside the head."""
    return np.linalg.norm(points - _INSIDE_THE_HEAD, axis=1)


def at_bearings(directions: Array, distances: Array) -> Array:
    """The points that have these `bearings` and `heights`."""
    flat = directions / _BEARING_SCALE
    squares = (flat**2).sum(1, keepdims=True)
    return _INSIDE_THE_HEAD + distances[:, None] * np.hstack([2 * flat, 1 - squares]) / (1 + squares)


def on_surface(points: Array) -> Array:
    """The positions of the points that lie in a sheet with their neighbours, whatever the unit and the density."""
    kept = np.arange(len(points))
    for _ in range(2):
        own = points[kept]
        if len(own) <= _NEIGHBOURS:
            break
        distances, nearest = KDTree(own, balanced_tree=False).query(own, _NEIGHBOURS + 1)
        around, reach = own[nearest[:, 1:]], distances[:, -1]
        centred = around - (means := around.mean(1))[:, None]
        variances, axes = np.linalg.eigh(centred.mT @ centred / _NEIGHBOURS)
        thickness, off = np.sqrt(variances[:, 0].clip(min=0)), np.abs(((own - means) * axes[..., 0]).sum(1))
        usual = np.percentile(reach, 80)
        apart = (reach > 3.5 * usual) | ((reach > 1.6 * usual) & (thickness > 0.15 * reach))
        kept = kept[~(apart | ((off > 0.4 * reach) & (off > 5 * np.median(off))))]
    return kept


def level(points: Array) -> Array:
    """Whether each point is level with most of the others in the same direction."""
    directions, own = bearings(points), heights(points)
    around = own[KDTree(directions, balanced_tree=False).query(directions, min(_NEIGHBOURS + 1, len(points)))[1]]
    low, middle, high = np.sort(around, axis=1)[:, np.arange(1, 4) * around.shape[1] // 4].T
    return np.abs(own - middle) < 1 + 2 * (high - low)


def outermost(points: Array, spacing: float) -> Array:
    """Whether each point is on the skin, and not under it as the inside of a model's mouth is."""
    cells = np.floor(bearings(points) / (2 * spacing)).astype(int)
    rows, columns = (cells - cells.min(0)).T
    own, skin = heights(points), np.zeros((rows.max() + 1, columns.max() + 1))
    np.maximum.at(skin, (rows, columns), own)
    # A steep wall stays: beside it the skin is as low as its foot.
    return own > minimum_filter(skin, 3)[rows, columns] - _SKIN_MM
