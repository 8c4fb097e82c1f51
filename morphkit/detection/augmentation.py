"""Random views of a face, as other cameras and editors might have left it."""

import cv2
import numpy as np

from morphkit.detection.conditions import CONDITIONS, Rng
from morphkit.images import Image

# Each condition in the order of a camera and an editor: its chance, and its least and greatest strength.
_STEPS = (
    ("blur", 0.21, 0.4, 1.3),
    ("resize", 0.17, 0.2, 1.2),
    ("tone", 0.7, -1.5, 1.5),
    ("sharpen", 0.42, 0.3, 2.0),
    ("noise", 0.21, 0.2, 1.2),
    ("jpeg2000", 0.05, 0.2, 0.6),  # a face holds more detail than a whole portrait, so it gets more bytes
    ("jpeg", 0.4, 0.1, 1.2),
)
_GREY = 0.2
_LUMA = np.array([0.299, 0.587, 0.114])
_TURN_DEGREES = 8
_ZOOM = 1.12
_SHIFT_PX = 32


def _window(face: Image, side: int, rng: Rng) -> Image:
    """A square of the face, turned, zoomed and perhaps mirrored."""
    centre = (len(face) - 1) / 2 + rng.uniform(-_SHIFT_PX, _SHIFT_PX, 2)
    matrix = cv2.getRotationMatrix2D(centre.tolist(), rng.uniform(-1, 1) * _TURN_DEGREES, _ZOOM ** rng.uniform(-1, 1))
    matrix[:, 2] += (side - 1) / 2 - centre
    if rng.random() < 0.5:
        matrix[0] = np.array([0, 0, side - 1]) - matrix[0]
    return np.asarray(
        cv2.warpAffine(face, matrix, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    )


def _recoloured(image: Image, rng: Rng) -> Image:
    """The image with another saturation, white balance and exposure; or in grey."""
    grey = rng.random() < _GREY
    saturation = 0 if grey else rng.uniform(0.6, 1.3)
    gains = rng.uniform(0.7, 1.2) * (np.ones(3) if grey else rng.uniform(0.92, 1.08, 3))
    return np.asarray(cv2.transform(image, gains[:, None] * (saturation * np.eye(3) + (1 - saturation) * _LUMA)))


def random_view(face: Image, side: int, rng: Rng) -> Image:
    """A side x side part of a square face under random conditions."""
    view = _recoloured(_window(face, side, rng), rng)
    for name, chance, least, greatest in _STEPS:
        if rng.random() < chance:
            view = CONDITIONS[name].apply(view, rng.uniform(least, greatest), rng)
    return view
