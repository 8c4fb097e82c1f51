"""Correspondence by colour. Shape alone leaves brows and lips, which are nearly flat, millimetres apart."""

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from morphkit.clouds import Array, Cloud
from morphkit.faces.detect import Finder
from morphkit.faces3d.features import FRONT_PX, PIXEL_MM, Front, front_of, to_pixels
from morphkit.faces3d.render import View, render
from morphkit.registration.problem import Fit

_FEATURES = slice(17, 68)  # a jaw landmark marks the outline, and no place on the skin
_LANDMARK_REACH_MM = 14
_LANDMARK_DOUBT = 0.05  # the variance of a landmark's error, as a share of that of the shifts
_STEEPEST_SLOPE = 2

# Shifts are worked out on a small view.
_SHRINK = 2
_SMALL_PX = FRONT_PX // _SHRINK
_CONTRAST_PX = 21  # the side of the square within which contrast is judged
_LEAST_CONTRAST = 0.08  # so that plain skin's noise is not blown up into a pattern
_FLOW_REACH_MM = 10
_FLOW_MARGIN_PX = 20
_FLOW_STIFFNESS, _FLOW_ROUNDS = 7, 6


def _bells(a: Array, b: Array, reach_mm: float) -> Array:
    return np.exp(-(((a[:, None] - b) * PIXEL_MM / reach_mm) ** 2) / 2)


def _field(anchors: Array, weights: Array, reach_mm: float) -> Array:
    """A small view's H x W x C sum of bells, one at each anchor pixel, of N x C heights."""
    centres = (np.arange(_SMALL_PX) + 0.5) * _SHRINK - 0.5
    across, down = (_bells(centres, column, reach_mm) for column in anchors.T)
    return np.dstack([down * heights @ across.T for heights in weights.T]).astype(np.float32)


def _at(field: Array, points: Array) -> Array:
    """A small view's values under N x 3 points."""
    where = ((to_pixels(points) + 0.5) / _SHRINK - 0.5).T[::-1]
    return np.column_stack([map_coordinates(each, where, order=1) for each in np.moveaxis(field, 2, 0)])


def _slid(points: Array, pixels: Array, onto: Front) -> Array:
    """The points, shifted by N x 2 pixels of the front view along a face's skin."""
    start, most = to_pixels(points), _STEEPEST_SLOPE * PIXEL_MM * np.hypot(*pixels.T)
    moves = np.nan_to_num(onto.on_skin(start + pixels) - onto.on_skin(start))
    moves[:, 2] = moves[:, 2].clip(-most, most)  # a step in the view, as under the nose, is no slope of the skin
    return points + moves


def _landmark_shifts(anchors: Array, targets: Array) -> Array:
    """The smooth field that takes anchors to targets, by Gaussian-process regression."""
    kernel = np.prod([_bells(column, column, _LANDMARK_REACH_MM) for column in anchors.T], axis=0)
    weights = np.linalg.solve(kernel + _LANDMARK_DOUBT * np.eye(len(kernel)), targets - anchors)
    return _field(anchors, weights, _LANDMARK_REACH_MM)


def _pattern(view: View) -> Array:
    """A small view's local contrast, which is alike in faces of any complexion and lighting."""
    green, depth = (
        cv2.resize(each, (_SMALL_PX,) * 2, interpolation=cv2.INTER_AREA) for each in (view.colour[..., 1], view.depth)
    )
    face = (~np.isnan(depth)).astype(np.float32)

    def around(values: Array) -> Array:
        side = (_CONTRAST_PX, _CONTRAST_PX)
        return cv2.blur(values * face, side) / (cv2.blur(face, side) + 1e-3)

    tone = np.log(green + np.float32(10))
    relief = (tone - around(tone)) * face
    return (
        (128 + 40 * relief / np.sqrt(around(relief**2).clip(min=0) + _LEAST_CONTRAST**2)).clip(0, 255).astype(np.uint8)
    )


def _texture_shifts(moved: Cloud, target: Front, landmarks: Array) -> Array:
    """The field that lines a moved face's texture up with the target's, near the landmarks: optical flow."""
    small = landmarks.astype(int)[:, ::-1] // _SHRINK
    window = tuple(map(slice, (small.min(0) - _FLOW_MARGIN_PX).clip(min=0), small.max(0) + _FLOW_MARGIN_PX))
    own, wanted = (_pattern(view)[window].copy() for view in (render(moved, side=_SMALL_PX), target.view))
    finder, flow = cv2.VariationalRefinement.create(), np.zeros((*own.shape, 2), np.float32)
    finder.setAlpha(_FLOW_STIFFNESS)
    for _ in range(_FLOW_ROUNDS):
        finder.calc(own, wanted, flow)
    shifts = np.zeros((_SMALL_PX, _SMALL_PX, 2), np.float32)
    shifts[window] = _SHRINK * flow
    near = _field(landmarks, np.ones((len(landmarks), 1)), _FLOW_REACH_MM).clip(max=1)
    return cv2.GaussianBlur(shifts, (0, 0), 1) * near


def guided(a: Cloud, b: Cloud, fit: Fit, moved: Array, finder: Finder) -> Array | None:
    """a's moved points, slid along b until their landmarks and textures agree; None if a face shows no landmarks."""
    if a.colours is None or b.colours is None:
        return None
    first, second = front_of(a, finder), front_of(b, finder)
    if first.landmarks is None or second.landmarks is None:
        return None
    own, targets = first.on_skin(first.landmarks[_FEATURES]), second.landmarks[_FEATURES]
    seen = ~np.isnan(own[:, 2] + second.on_skin(targets)[:, 2])
    if not seen.any():
        return None
    shifts = _landmark_shifts(to_pixels(fit.move(own[seen])), targets[seen])
    moved = _slid(moved, _at(shifts, moved), second)
    return _slid(moved, _at(_texture_shifts(Cloud(moved, a.colours), second, targets), moved), second)
