"""Triangles from polygons and from grids."""

import numpy as np

from morphkit.clouds import Array


def fan_triangles(sizes: Array) -> tuple[Array, Array]:
    """Split polygons of these sizes. Returns T x 3 positions in their joined corners, and each triangle's polygon."""
    counts = np.maximum(sizes - 2, 0)
    polygon = np.repeat(np.arange(len(sizes)), counts)
    first = (np.cumsum(sizes) - sizes)[polygon]
    second = first + 1 + np.arange(len(polygon)) - (np.cumsum(counts) - counts)[polygon]
    return np.stack([first, second, second + 1], axis=1), polygon


def grid_triangles(rows: int, columns: int) -> Array:
    """Two triangles for each cell of a grid of vertices; anticlockwise if rows go up and columns right."""
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return (corner + np.array([0, 1, columns + 1, 0, columns + 1, columns])).reshape(-1, 3)
