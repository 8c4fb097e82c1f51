"""The part of the face that two scans both cover."""

import cv2
import numpy as np

from morphkit.clouds import Array, Cloud
from morphkit.faces3d.holes import enclosed
from morphkit.faces3d.skin import bearings

_CELL_MM = 2
_SIDE = 256
_HOLE_CELLS = 150  # an eye socket or a nostril is smaller; it is skin that both have, at another depth


def _cells(points: Array) -> tuple[Array, Array]:
    rows, columns = (bearings(points) / _CELL_MM + _SIDE / 2).clip(0, _SIDE - 1).astype(int).T
    return rows, columns


def covered_by(cloud: Cloud, points: Array) -> Array:
    """Which points lie over or under a face's surface."""
    seen = np.zeros((_SIDE, _SIDE), np.uint8)
    seen[_cells(cloud.points)] = 1
    mask = cv2.morphologyEx(seen, cv2.MORPH_CLOSE, np.ones((3, 3))) > 0
    _, holes, sizes, _ = cv2.connectedComponentsWithStats((enclosed(mask) & ~mask).view(np.uint8))
    return (mask | (sizes[holes, cv2.CC_STAT_AREA] < _HOLE_CELLS))[_cells(points)]
