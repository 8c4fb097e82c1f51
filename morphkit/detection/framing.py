"""The one path by which every image, bona fide or morph, reaches a detector."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.errors import MorphkitError
from morphkit.faces.detect import Points
from morphkit.faces.portrait import Portrait, frame_portrait
from morphkit.images import Image
from morphkit.traits import Traits

SIDE_PX = Traits().side
# Top, left and side, in pixels of such a portrait.
REGIONS = {"portrait": (0, 0, SIDE_PX), "head": (32, 48, 384), "face": (128, 112, 256), "inner_face": (152, 136, 208)}
_MARGIN_PX = 16


def reframe(image: Image, landmarks: Points, side: int = SIDE_PX) -> Image:
    """The portrait that a detector sees.

    The landmarks must be found in the image's own pixels: those that made a morph would give it away.
    """
    return frame_portrait(image, landmarks, side).image


def surroundings(image: Image, landmarks: Points) -> Portrait:
    """The face in the portrait that a detector sees, with a margin for turning it, and its landmarks there."""
    portrait, (top, left, side) = frame_portrait(image, landmarks, SIDE_PX), REGIONS["face"]
    top, left, side = top - _MARGIN_PX, left - _MARGIN_PX, side + 2 * _MARGIN_PX
    return Portrait(portrait.image[top : top + side, left : left + side].copy(), portrait.landmarks - (left, top))


def crop(portraits: NDArray[Any], region: str) -> NDArray[np.uint8]:
    portraits = np.asarray(portraits)
    if portraits.dtype != np.uint8 or portraits.shape[1:] != (SIDE_PX, SIDE_PX, 3):
        raise MorphkitError(f"need N x {SIDE_PX} x {SIDE_PX} x 3 uint8 images, not {portraits.shape} {portraits.dtype}")
    top, left, side = REGIONS[region]
    return portraits[:, top : top + side, left : left + side]
