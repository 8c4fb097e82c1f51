"""A simulated range scanner: one view of a head, with noise and holes."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from morphkit.clouds import Array, Cloud, Mesh
from morphkit.clouds.grids import grid_mesh
from morphkit.faces3d.render import VIEW_MM, render, shaded

_SIDE_PX = 200
_NOISE_MM = 0.3
_MOST_TURN_DEGREES = 10
_STEEPEST_SLOPE = 6  # steeper skin reflects too little light to be measured
_MOST_HOLES = 4
_HOLE_RADII_MM = (2, 6)
_HOLES_WITHIN_MM = 60


def random_turn(rng: np.random.Generator) -> Array:
    """The matrix of a turn of up to 10 degrees about any axis."""
    axis = rng.standard_normal(3)
    return Rotation.from_rotvec(
        axis / np.linalg.norm(axis) * rng.uniform(0, _MOST_TURN_DEGREES), degrees=True
    ).as_matrix()


def range_scan(head: Mesh, rng: np.random.Generator) -> Mesh:
    """What a scanner measures of a head whose nose tip is at the origin. Hidden and steep skin is missing."""
    pixel = VIEW_MM / _SIDE_PX
    skin = head.sample(int(1.5 * head.areas().sum() / pixel**2))
    view = render(Cloud(skin.points @ random_turn(rng).T, skin.colours), side=_SIDE_PX)
    across = (np.arange(_SIDE_PX) - (_SIDE_PX - 1) / 2) * pixel
    x, y = np.meshgrid(across, -across)
    measured = np.hypot(*np.gradient(view.depth, pixel)) < _STEEPEST_SLOPE
    for _ in range(rng.integers(_MOST_HOLES + 1)):
        at_x, at_y = rng.uniform(-_HOLES_WITHIN_MM, _HOLES_WITHIN_MM, 2)
        measured &= (x - at_x) ** 2 + (y - at_y) ** 2 > rng.uniform(*_HOLE_RADII_MM) ** 2
    grid = np.dstack([x, y, view.depth + rng.normal(0, _NOISE_MM, x.shape)])
    return grid_mesh(grid, cv2.multiply(view.colour, shaded(view.depth), scale=1 / 255), measured)
