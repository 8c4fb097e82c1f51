"""The one path by which every image, bona fide or morph, reaches a detector."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.errors import MorphkitError
from morphkit.faces.detect import Points
from morphkit.faces.portrait import frame_portrait
from morphkit.images import Image
from morphkit.resizing import resized
from morphkit.traits import Traits

SIDE_PX = Traits().side
# Top, left and side, in pixels of such a portrait.
REGIONS = {"portrait": (0, 0, SIDE_PX), "head": (32, 48, 384), "face": (128, 112, 256), "inner_face": (144, 136, 208)}
_MARGIN_PX = 24


def reframe(image: Image, landmarks: Points, side: int = SIDE_PX) -> Image:
    """The portrait that a detector sees.

    The landmarks must be found in the image's own pixels: those that made a morph would give it away.
    """
    return frame_portrait(image, landmarks, side).image


def surroundings(part: Image, place: tuple[int, int, int]) -> Image:
    """The inner face at a detector's scale, with a margin for turning it.

    `part` is a square of a portrait of any size; `place` is its top, left and side in a detector's portrait.
    """
    top, left, side = REGIONS["inner_face"]
    top, left, side = top - place[0] - _MARGIN_PX, left - place[1] - _MARGIN_PX, side + 2 * _MARGIN_PX
    return resized(part, (place[2], place[2]))[top : top + side, left : left + side].copy()


def crop(portraits: NDArray[Any], region: str) -> NDArray[np.uint8]:
    portraits = np.asarray(portraits)
    if portraits.dtype != np.uint8 or portraits.shape[1:] != (SIDE_PX, SIDE_PX, 3):
        raise MorphkitError(f"need N x {SIDE_PX} x {SIDE_PX} x 3 uint8 images, not {portraits.shape} {portraits.dtype}")
    top, left, side = REGIONS[region]
    return portraits[:, top : top + side, left : left + side]
