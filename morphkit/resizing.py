"""Changing an image's size."""

from typing import Any

import cv2
from numpy.typing import NDArray


def resized(image: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    """The image at a width and height: reduced by area, which does not alias, or enlarged by cubic interpolation."""
    if image.shape[1::-1] == size:
        return image
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if size < image.shape[1::-1] else cv2.INTER_CUBIC)
