"""Meshes from range images."""

import numpy as np

from morphkit.clouds import Array, Mesh
from morphkit.clouds.triangles import grid_triangles


def grid_mesh(grid: Array, colours: Array, used: Array) -> Mesh:
    """The mesh of the used pixels in H x W x 3 points and colours."""
    triangles, flat = grid_triangles(*used.shape), used.ravel()
    vertex_of_pixel = np.cumsum(flat) - 1
    return Mesh(grid[used], colours[used], vertex_of_pixel[triangles[flat[triangles].all(1)]])
