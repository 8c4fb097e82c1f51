"""morphkit's own small head model: a face sculpted from curves and bumps. It was learnt from nobody's scans."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.clouds.triangles import grid_triangles
from morphkit.faces3d.head_model import HeadModel

# Heights are from the nose tip. At each: the face's half width, its midline's z without the features, and how
# square its cross-section is (2 is an ellipse).
_SECTIONS = np.array(
    [
        (-88, 30, -60, 2.0),
        (-84, 37, -42, 1.9),
        (-78, 44, -26, 1.9),
        (-68, 52, -18, 1.9),
        (-54, 60, -17, 1.95),
        (-38, 66, -14.5, 2.0),
        (-18, 70, -17, 2.15),
        (5, 73, -26, 2.45),
        (30, 75, -30, 2.3),
        (50, 75, -24, 2.15),
        (70, 73, -27, 2.1),
        (90, 68, -35, 2.1),
    ]
)
_BACK_Z = -105  # where the cross-sections are widest
# At each height: how far the nose stands out, and its half width.
_NOSE = np.array(
    [(-20, 1, 12), (-14, 3, 12), (-10, 10, 13), (-6, 21, 14), (0, 26, 14), (8, 25, 13), (20, 17, 11), (33, 6, 10)]
)
# Mirrored bumps: x, y, their two radii, and height.
_BUMPS = (
    (15, -5, 5, 6.5, 6),  # the nose's wings
    (22, 30, 15, 14, -7),  # eye sockets
    (33, 31, 11, 6, 5),  # eyes
    (27, 51, 22, 8, 2),  # brows
    (42, 0, 18, 16, 1),  # cheekbones
    (7, -30, 13, 6, 3),  # upper lip
    (5, -43, 13, 4.5, 2.4),  # lower lip
    (11, -37.5, 16, 2, -1.8),  # between the lips
    (0, -54, 18, 5, -1.5),
    (0, -69, 17, 9, 1.2),  # chin
)
# The right halves of dlib's 68 points, as number: (x, y). `_MIRRORS` gives the left.
_POINTS = {
    **{8: (0, -80), 9: (17, -77), 10: (32, -70), 11: (45, -59), 12: (56, -45), 13: (64, -27), 14: (68, -8)},
    **{15: (71, 12), 16: (72, 32), 22: (11, 50), 23: (23, 54), 24: (35, 55), 25: (47, 53), 26: (56, 45)},
    **{27: (0, 33), 28: (0, 22), 29: (0, 11), 30: (0, 0), 33: (0, -15), 34: (7, -13), 35: (13, -11)},
    **{42: (19, 30), 43: (27, 35), 44: (37, 35), 45: (45, 31), 46: (37, 28), 47: (27, 28)},
    **{51: (0, -30), 52: (7, -29), 53: (16, -32), 54: (26, -38), 55: (17, -44), 56: (8, -47), 57: (0, -47)},
    **{62: (0, -37), 63: (8, -37), 64: (22, -38), 65: (8, -38), 66: (0, -38)},
}
_MIRRORS = {
    **{number: 16 - number for number in range(8)},
    **{number: 43 - number for number in range(17, 22)},
    **{31: 35, 32: 34, 36: 45, 37: 44, 38: 43, 39: 42, 40: 47, 41: 46},
    **{48: 54, 49: 53, 50: 52, 58: 56, 59: 55, 60: 64, 61: 63, 67: 65},
}
# Mirrored identity modes: the centre (x, y) and radius of a region, and its shift at one standard deviation.
# Most tie depth to something that a photo shows, or lifted faces would all have one profile.
_SHIFTS = (
    ((0, -75), 40, (0, -4, 1.5)),
    ((0, -72), 25, (0, 1, 3)),
    ((58, -45), 35, (3.5, 0, 1)),
    ((30, -70), 22, (2, -1, 1)),
    ((72, 15), 35, (3, 0, -1)),
    ((42, 0), 22, (1, 1, 2)),
    ((0, -3), 17, (0, -2.2, 1.6)),
    ((0, 18), 14, (0, 0.4, 1.6)),
    ((16, -9), 10, (1.6, 0, 0.4)),
    ((0, -38), 24, (0, -2.2, -1)),
    ((26, -38), 14, (2, 0, -0.6)),
    ((0, -30), 10, (0, 1, 1.2)),
    ((0, -47), 10, (0, -1.2, 1.4)),
    ((32, 31), 20, (1.8, 0, 0.8)),
    ((32, 31), 16, (0, 1.2, 1.4)),
    ((32, 54), 20, (0, 2.2, -1.2)),
    ((0, 85), 45, (0, 1, 3)),
)
# Mirrored modes of depth alone, which no photo shows, as centre and radius: forehead, brows, nose, sockets and cheeks.
_RELIEF = (
    *(((x, y), 14) for y in (62, 46) for x in (0, 20, 40)),
    *(((x, y), 11) for y in (30, 16) for x in (0, 16, 32, 48)),
    *(((x, 2), 10) for x in (0, 14, 30)),
)
_RELIEF_MM = 1.0
_SMILE = (((27, -38), 17, (6, 6, -5)), ((38, -5), 20, (1.5, 3, 3)), ((0, -34), 16, (0, 1.5, -2)))


def _curve(table: NDArray[Any], y: NDArray[Any], *, blur: float) -> list[NDArray[np.float64]]:
    """Each later column against the first, with its corners rounded."""
    offsets = np.linspace(-2, 2, 9)
    weights = np.exp(-(offsets**2) / 2)
    heights = y[:, None] + blur * offsets
    return [(np.interp(heights, table[:, 0], column) @ weights / weights.sum())[:, None] for column in table.T[1:]]


def _bell(x: NDArray[Any], y: NDArray[Any], at: tuple[float, float], across: float, up: float) -> NDArray[Any]:
    return np.exp(-(((x - at[0]) / across) ** 2) - ((y - at[1]) / up) ** 2)


def face_depth(x: NDArray[Any], heights: NDArray[Any]) -> NDArray[np.float64]:
    """The mean face's z, for a row of x at each height. The nose tip is near the origin."""
    y = heights[:, None]
    width, front, squareness = _curve(_SECTIONS, heights, blur=3)
    z = _BACK_Z + (front - _BACK_Z) * (1 - np.abs(x / width).clip(max=1) ** squareness) ** (1 / squareness)
    rise, half_width = _curve(np.vstack([_NOSE, (50, 0, 12)]), heights, blur=2)
    z += rise * np.exp(-(np.abs(x / half_width) ** 2.3))
    for at_x, at_y, across, up, height in _BUMPS:
        z += height * (_bell(x, y, (at_x, at_y), across, up) + _bell(-x, y, (at_x, at_y), across, up))
    return z


def steadiness(x: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    """How little a smile moves each place: 1 on the forehead, nose and eye sockets, and 0 at the mouth and the edge."""
    inside = 1 - (x / 62) ** 4 - (np.abs(y - 15) / 62) ** 4
    above_the_smile = (y + 28 - 0.6 * np.abs(x)) / 12
    return inside.clip(0, 1) * above_the_smile.clip(0, 1)


def _shift(mean: NDArray[Any], at: tuple[float, float], radius: float, by: tuple[float, ...]) -> NDArray[Any]:
    x, y = mean[:, :1], mean[:, 1:2]
    right, left = (_bell(side * x, y, at, radius, radius) for side in (1, -1))
    return (right * by + left * by * (-1, 1, 1)) / (2 if at[0] == 0 else 1)


@cache
def sculpted_head() -> HeadModel:
    heights, across = np.arange(-86, 86, 1.5), np.linspace(-1, 1, 101)
    x = _curve(_SECTIONS, heights, blur=3)[0] * 0.985 * (0.6 * across + 0.4 * np.sin(across * np.pi / 2))
    mean = np.stack(np.broadcast_arrays(x, heights[:, None], face_depth(x, heights)), axis=-1).reshape(-1, 3)
    wanted = np.array([_POINTS.get(n) or np.multiply(_POINTS[_MIRRORS[n]], (-1, 1)) for n in range(68)])
    landmarks = np.linalg.norm(mean[:, :2] - wanted[:, None], axis=2).argmin(1)
    stretches = [(mean - (0, 0, -40)) * by for by in ((0.03, -0.015, 0), (0, 0.025, 0.03))]
    relief = [_shift(mean, *each, (0, 0, _RELIEF_MM)) for each in _RELIEF]
    identity = np.array([*stretches, *(_shift(mean, *each) for each in _SHIFTS), *relief])
    # Below the lips the jaw drops; the step is sharp at the mouth and gentle on the cheeks.
    below = 0.5 - 0.5 * np.tanh((mean[:, 1:2] + 37.5) / (1 + (mean[:, :1] / 16) ** 2))
    jaw = below * _bell(mean[:, :1], 0 * below, (0, 0), 65, 1) * (0, -22, -9)
    smile = sum(_shift(mean, *each) for each in _SMILE)
    return HeadModel(mean, grid_triangles(*x.shape), identity, np.array([smile, jaw]), landmarks)
