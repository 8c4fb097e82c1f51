"""A prepared face as one smooth sheet of triangles, with a texture and a clean rim.

Seen from inside the head, a face has one height in each direction. The sheet is a disc drawn over those heights, so
it can have no tear and no hole, and the same view is its texture.
"""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, map_coordinates, minimum_filter1d

from morphkit.clouds import Array, Cloud, Mesh, TextureMap, to_bytes
from morphkit.clouds.triangles import grid_triangles
from morphkit.faces3d.holes import enclosed, fill_in
from morphkit.faces3d.render import draw
from morphkit.faces3d.skin import at_bearings, bearings, heights

_PIXELS_PER_SPACING = 1.5
_MARGIN_MM = 10
_WIDEST_NOTCH_MM = 10  # a narrower bite out of the rim is spanned
_RIM_DEGREES = 5  # the rim is smoothed over this angle
_SMOOTHING_SPACINGS = 0.8


def _disc(rings: int) -> tuple[Array, Array, Array]:
    """A unit disc of nearly equal triangles, anticlockwise: its vertices' radii and angles, and the triangles."""
    rows, columns = np.indices((2 * rings + 1,) * 2).reshape(2, -1) - rings
    radii = np.abs([rows, columns, rows - columns]).max(0) / rings  # a hexagon's rings become circles
    inside, triangles = radii <= 1, grid_triangles(2 * rings + 1, 2 * rings + 1)
    angles = np.arctan2(rows * np.sqrt(3) / 2, columns - rows / 2)
    return radii[inside], angles[inside], (np.cumsum(inside) - 1)[triangles[inside[triangles].all(1)]]


def _rim(face: Array, centre: Array) -> Array:
    """For each degree, how many pixels from a row and column the face reaches without a break; smoothed inwards."""
    angles, steps = np.radians(np.arange(360))[:, None], np.arange(len(face))
    rays = map_coordinates(face, [centre[0] - steps * np.sin(angles), centre[1] + steps * np.cos(angles)], order=0)
    reach = minimum_filter1d(rays.argmin(1) - 1.0, 2 * _RIM_DEGREES + 1, mode="wrap")
    return gaussian_filter1d(reach, _RIM_DEGREES, mode="wrap")


def face_surface(cloud: Cloud, spacing: float) -> Mesh:
    """The mesh of an evenly sampled face in the standard pose. Its colour is in a texture, and at the vertices too."""
    directions, pixel = bearings(cloud.points), spacing / _PIXELS_PER_SPACING
    side = int(2 * (np.abs(directions).max() + _MARGIN_MM) / pixel)
    colours = cloud.points[:, :0] if cloud.colours is None else cloud.colours
    drawn = draw(np.column_stack([directions, heights(cloud.points)]), colours, side, side * pixel, spacing)
    known, brush = ~np.isnan(drawn[..., 0]), np.ones((int(_WIDEST_NOTCH_MM / pixel) | 1,) * 2)
    face = enclosed(cv2.morphologyEx(known.view(np.uint8), cv2.MORPH_CLOSE, brush) > 0)
    drawn = np.nan_to_num(fill_in(drawn, known, cv2.dilate(face.view(np.uint8), brush) > 0))
    rim = _rim(face, centre := np.argwhere(face).mean(0))
    radii, angles, triangles = _disc(int(rim.mean() / _PIXELS_PER_SPACING) + 1)
    radii = radii * np.interp(np.degrees(angles), np.arange(360), rim, period=360)
    at = np.array([centre[0] - radii * np.sin(angles), centre[1] + radii * np.cos(angles)])
    from_middle = (at[::-1].T - (side - 1) / 2) * (1, -1)
    skin = cv2.GaussianBlur(drawn[..., 0], (0, 0), _SMOOTHING_SPACINGS * _PIXELS_PER_SPACING)
    points = at_bearings(from_middle * pixel, map_coordinates(skin, at, order=1))
    if cloud.colours is None:
        return Mesh(points, None, triangles)
    texture = TextureMap(to_bytes(drawn[..., 1:]), np.ones(len(triangles), bool))
    vertex_colours = np.column_stack([map_coordinates(drawn[..., each], at, order=1) for each in (1, 2, 3)])
    return Mesh(points, to_bytes(vertex_colours), triangles, (from_middle / side + 0.5)[triangles], [texture])
