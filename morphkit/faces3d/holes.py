"""Finding and filling the holes in a view of a face."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray


def enclosed(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The mask with its holes filled."""
    outside = np.pad(mask, 1).astype(np.uint8)
    cv2.floodFill(outside, None, (0, 0), 2)
    return outside[1:-1, 1:-1] != 2


def fill_in(values: NDArray[Any], known: NDArray[np.bool_], wanted: NDArray[np.bool_]) -> NDArray[np.float32]:
    """H x W x C values, carried smoothly from the known pixels to the other wanted ones."""
    weights = known.astype(np.float32)
    source, values, missing, side = np.where(known[..., None], values, 0), values.copy(), wanted & ~known, 3
    while missing.any() and known.any():
        near = cv2.blur(weights, (side, side))
        found = missing & (near > 0.1 / side**2)
        values[found] = cv2.blur(source, (side, side)).reshape(values.shape)[found] / near[found, None]
        missing, side = missing & ~found, 2 * side - 1
    return values
