"""Orthographic colour and depth views of an evenly sampled face, drawn on the CPU."""

from dataclasses import dataclass
from typing import Any

import cv2
import numba
import numpy as np
from numpy.typing import NDArray

from morphkit.clouds import Cloud, to_bytes
from morphkit.clouds.voxels import spacing_of
from morphkit.faces3d.depth_maps import Depth
from morphkit.faces3d.holes import enclosed, fill_in
from morphkit.images import Image

VIEW_MM = 240
VIEW_PX = 320
BACKGROUND = 210
_REACH = 1.5  # a splat's radius, in spacings
_SAME_SURFACE = 4.0  # how far behind the nearest splat another still counts, in radii
_SIDE_DEGREES = 70
_PIVOT_Z = -45  # side views turn about this depth


@dataclass(frozen=True)
class View:
    colour: Image
    depth: Depth


@numba.njit(cache=True, nogil=True, fastmath=True)
def _splat(xs: Any, ys: Any, values: Any, radius: float, slack: float, front: Any, sums: Any) -> None:
    """Find each pixel's nearest depth, then sum the values and weights near it. values[N, C] has depth first."""
    (rows, columns), channels = front.shape, values.shape[1]
    for second in range(2):
        for n in range(len(xs)):
            x, y, z = xs[n], ys[n], values[n, 0]
            for row in range(max(int(y - radius + 1), 0), min(int(y + radius) + 1, rows)):
                for column in range(max(int(x - radius + 1), 0), min(int(x + radius) + 1, columns)):
                    left = 1 - ((column - x) ** 2 + (row - y) ** 2) / radius**2
                    if not second:
                        if left > 0.5:
                            front[row, column] = max(front[row, column], z)
                    elif left > 0 and z > front[row, column] - slack:
                        weight = (left * left) ** 2
                        for channel in range(channels):
                            sums[row, column, channel] += weight * values[n, channel]
                        sums[row, column, channels] += weight


def draw(points: NDArray[Any], extra: NDArray[Any], side: int, width: float, spacing: float) -> NDArray[np.float32]:
    """side x side x (1 + C): depth and the points' extra values; NaN off the face."""
    pixel = width / side
    radius = max(_REACH * spacing, 1.2 * pixel)
    xs, ys = (side - 1) / 2 + points[:, 0] / pixel, (side - 1) / 2 - points[:, 1] / pixel
    values = np.column_stack([points[:, 2], extra])
    # Only the window that the points reach is worked on.
    ends = np.array([(each.min(initial=side), each.max(initial=0)) for each in (ys, xs)])
    (top, bottom), (left, right) = (ends + (radius / pixel + 4) * np.array([-1, 1])).clip(0, side).astype(int)
    shape, whole = (bottom - top, right - left), np.full((side, side, values.shape[1]), np.nan, np.float32)
    if min(shape) <= 0:
        return whole
    front, sums = np.full(shape, -1e9), np.zeros((*shape, values.shape[1] + 1), np.float32)
    _splat(xs - left, ys - top, values, radius / pixel, _SAME_SURFACE * radius, front, sums)
    weights = sums[..., -1]
    known = weights > 1e-4
    face = enclosed(cv2.morphologyEx((weights > 0.05).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3))) > 0)
    drawn = fill_in(sums[..., :-1] / np.maximum(weights, 1e-9)[..., None], known, face)
    drawn[~face] = np.nan
    whole[top:bottom, left:right] = drawn
    return whole


def render(cloud: Cloud, *, side: int = VIEW_PX, yaw: float = 0) -> View:
    """The view from the front, or with the face turned by `yaw` degrees to the viewer's right.

    A face without colour is drawn as plaster.
    """
    points = cloud.points
    if yaw:
        cos, sin = np.cos(np.radians(yaw)), np.sin(np.radians(yaw))
        points = (points - (0, 0, _PIVOT_Z)) @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
    if cloud.colours is None:
        depth = render_depth(points, side, VIEW_MM, spacing_of(cloud))
        return View(shaded(depth), depth)
    drawn = draw(points, cloud.colours, side, VIEW_MM, spacing_of(cloud))
    colour = cv2.convertScaleAbs(cv2.patchNaNs(drawn[..., 1:].copy(), BACKGROUND))
    return View(np.asarray(colour, np.uint8), drawn[..., 0].copy())


def render_depth(points: NDArray[Any], side: int, width: float, spacing: float) -> Depth:
    """The front view's depth alone, `width` millimetres across."""
    return draw(points, points[:, :0], side, width, spacing)[..., 0]


def shaded(depth: Depth) -> Image:
    """The shape of one of `render`'s views, as plaster lit from the upper left."""
    smooth = fill_in(depth[..., None], ~np.isnan(depth), np.ones(depth.shape, bool))
    down, right = np.gradient(cv2.GaussianBlur(smooth, (0, 0), 0.8 * len(depth) / VIEW_PX), VIEW_MM / len(depth))
    light = (0.35 * right + 0.35 * down + 0.87) / np.sqrt(1 + right**2 + down**2)
    plaster = (0.2 + 0.8 * light.clip(0, 1))[..., None] * (235, 220, 200)
    return to_bytes(np.where(np.isnan(depth)[..., None], BACKGROUND, plaster))


def three_views(cloud: Cloud, side: int = VIEW_PX) -> list[Image]:
    """A face from the front, from the side, and from the side as plaster."""
    front, turned = render(cloud, side=side), render(cloud, side=side, yaw=_SIDE_DEGREES)
    return [front.colour, turned.colour, shaded(turned.depth)]
