"""Thinning and measuring clouds on a grid of cubes."""

import numpy as np
from numpy.typing import NDArray

from morphkit.clouds import Array, Cloud, to_bytes

CUBE_PER_SPACING = 1.2  # a curved surface cuts about 1.44 cubes for each square of a cube's side


def voxel_numbers(points: Array, side: float) -> NDArray[np.int64]:
    """For each point, the rank of its cube among the occupied cubes of a grid."""
    x, y, z = (np.floor(column / side).astype(np.int64) & 0x1FFFFF for column in points.T)
    return np.unique(x << 42 | y << 21 | z, return_inverse=True)[1]


def voxel_means(cloud: Cloud, side: float) -> Cloud:
    """One point for each occupied cube: the mean of those in it."""
    numbers = voxel_numbers(cloud.points, side)
    counts = np.bincount(numbers)[:, None]

    def means(values: Array) -> Array:
        return np.stack([np.bincount(numbers, column) for column in values.T], axis=1) / counts

    return Cloud(means(cloud.points), None if cloud.colours is None else to_bytes(means(cloud.colours)))


def thinned(points: Array, side: float) -> Array:
    """The first point in each occupied cube."""
    return points[np.unique(voxel_numbers(points, side), return_index=True)[1]]


def spacing_of(cloud: Cloud) -> float:
    """The distance between the neighbours of an evenly sampled face."""
    return 5 / CUBE_PER_SPACING * float(np.sqrt((voxel_numbers(cloud.points, 5).max() + 1) / len(cloud)))
