"""Drawing a depth map: of a face in the standard pose, within a sphere round its nose tip."""

import numpy as np

from morphkit.clouds import Array
from morphkit.errors import SampleError
from morphkit.faces3d.depth_maps import RADIUS_MM, SIDE_PX, X_MM, Y_MM, Depth
from morphkit.faces3d.head_model import HeadModel
from morphkit.faces3d.pose import settle
from morphkit.faces3d.render import render_depth
from morphkit.faces3d.scanner import random_turn

_NOSE = np.hypot(X_MM, Y_MM) < 15


def depth_map(points: Array, spacing: float) -> Depth:
    """The depth map of evenly sampled points that roughly face the front, aligned anew as a system would align them."""
    depth = render_depth(settle(points).apply(points), SIDE_PX, 2 * RADIUS_MM, spacing)
    if np.isnan(depth[_NOSE]).all():
        raise SampleError("its depth view has no nose")
    depth[X_MM**2 + Y_MM**2 + (depth - np.nanmax(depth[_NOSE])) ** 2 > RADIUS_MM**2] = np.nan
    return depth


def simulated_map(model: HeadModel, identity: Array, expression: Array, rng: np.random.Generator) -> Depth:
    """A model head as a scanner might give it: turned by up to 10 degrees, sampled anew, with 0.3 mm of noise."""
    mesh = model.mesh(identity, expression)
    areas = mesh.areas() * rng.uniform(0.5, 1.5, len(mesh.triangles))
    points = mesh.sample_points(int(areas.sum() / 1.5), areas) - mesh.points[model.landmarks[30]]
    return depth_map(points @ random_turn(rng).T + rng.normal(0, 0.3, points.shape), 1.25)
