"""Painting a model head, so that methods that look for eyes, brows and lips can find them."""

from functools import cache

import cv2
import numpy as np

from morphkit.clouds import Array, Mesh, TextureMap
from morphkit.faces3d.head_model import HeadModel
from morphkit.images import Image

_SIDE_PX, _PIXELS_PER_MM = 512, 2
_SKIN, _LIPS, _WHITE, _DARK = (214, 170, 146), (172, 102, 98), (225, 218, 212), (66, 46, 38)
_BROW_PX, _IRIS_PX, _NOSTRIL_PX = 10, 11, (7, 4)


def _pixels(model: HeadModel) -> Array:
    """Where each vertex lies in the texture, which shows the mean head from the front."""
    return (model.mean - model.mean[model.landmarks[30]])[:, :2] * (_PIXELS_PER_MM, -_PIXELS_PER_MM) + _SIDE_PX / 2


@cache
def _texture(model: HeadModel) -> Image:
    points = np.rint(_pixels(model)[model.landmarks]).astype(np.int32)
    image = np.full((_SIDE_PX, _SIDE_PX, 3), _SKIN, np.uint8)
    brows = points[17:27].reshape(2, 5, 2) + np.array([0, _BROW_PX // 2], np.int32)  # landmarks mark their upper edge
    cv2.polylines(image, list(brows), False, _DARK, _BROW_PX)
    cv2.fillPoly(image, [points[48:60]], _LIPS)
    cv2.polylines(image, [points[60:65]], False, _DARK, 2)
    for nostril in points[[32, 34]]:
        cv2.ellipse(image, nostril.tolist(), _NOSTRIL_PX, 0, 0, 360, _DARK, -1)
    for eye in (points[36:42], points[42:48]):
        ball = cv2.circle(np.full_like(image, _WHITE), eye.mean(0).round().astype(int).tolist(), _IRIS_PX, _DARK, -1)
        cv2.copyTo(ball, cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), [eye], 1), image)
        cv2.polylines(image, [eye], True, _DARK, 2)
    return cv2.GaussianBlur(image, (0, 0), 1.2)


def painted_head(model: HeadModel, identity: Array, expression: Array) -> Mesh:
    """A head with its nose tip at the origin. All heads have the same paint, which says nothing of who they are."""
    points = model.shape(identity, expression)
    uv = _pixels(model) / _SIDE_PX * (1, -1) + (0, 1)
    texture = TextureMap(_texture(model), np.ones(len(model.triangles), bool))
    points -= points[model.landmarks[30]]
    return Mesh(points, np.zeros(points.shape, np.uint8), model.triangles, uv[model.triangles], [texture])
