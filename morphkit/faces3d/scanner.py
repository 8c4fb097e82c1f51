"""A simulated range scanner: one view of a head, with noise and holes."""

import numpy as np
from scipy.spatial.transform import Rotation

from morphkit.clouds import Array, Cloud, Mesh, to_bytes
from morphkit.clouds.grids import grid_mesh
from morphkit.clouds.voxels import CUBE_PER_SPACING
from morphkit.faces3d.render import VIEW_MM, render, shaded
from morphkit.images import Image

_SAMPLES_PER_PIXEL = 1.5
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


def _range_image(head: Mesh, turn: Array, spacing: float) -> tuple[Array, Image, Array]:
    """H x W x 3 points, their lit colours, and which were measured. Hidden and steep skin is missing."""
    side = round(VIEW_MM / (CUBE_PER_SPACING * spacing))
    pixel = VIEW_MM / side
    skin = head.sample(int(_SAMPLES_PER_PIXEL * head.areas().sum() / pixel**2))
    view = render(Cloud(skin.points @ turn.T, skin.colours), side=side)
    across = (np.arange(side) - (side - 1) / 2) * pixel
    lit = to_bytes(view.colour / 255 * shaded(view.depth))
    measured = np.hypot(*np.gradient(view.depth, pixel)) < _STEEPEST_SLOPE
    return np.dstack([*np.meshgrid(across, -across), view.depth]), lit, measured


def flawless_scan(head: Mesh, spacing: float) -> Mesh:
    """A head whose nose tip is at the origin, seen from straight ahead by a scanner with no noise."""
    return grid_mesh(*_range_image(head, np.eye(3), spacing))


def range_scan(head: Mesh, spacing: float, rng: np.random.Generator) -> Mesh:
    """The head turned a little, and measured with noise and holes."""
    grid, colours, measured = _range_image(head, random_turn(rng), spacing)
    for _ in range(rng.integers(_MOST_HOLES + 1)):
        centre = rng.uniform(-_HOLES_WITHIN_MM, _HOLES_WITHIN_MM, 2)
        measured &= np.linalg.norm(grid[..., :2] - centre, axis=2) > rng.uniform(*_HOLE_RADII_MM)
    grid[..., 2] += rng.normal(0, _NOISE_MM, measured.shape)
    return grid_mesh(grid, colours, measured)
