"""The simulator's per-pixel steps, in one pass."""

import numba
import numpy as np
from numpy.typing import NDArray

from morphkit.images import Image


@numba.njit(cache=True, nogil=True, error_model="numpy")
def lay_ink(
    image: Image, grey: NDArray[np.uint8], chance: NDArray[np.uint8], levels: NDArray[np.uint8], edge_noise: float
) -> Image:
    """The image with ink noise and the tone curve.

    Edge noise, then `levels[lift, level]`. `grey` has a border of one pixel; `chance` is 2 x H x W uniform bytes.
    """
    height, width = image.shape[:2]
    out, jitter = np.empty(image.shape, np.uint8), np.empty(width, np.int32)
    for y in range(height):
        above, row, below, swing = grey[y], grey[y + 1], grey[y + 2], chance[0, y]
        for x in range(width):  # a loop of its own, which vectorises
            across, down = np.int32(row[x + 2]) - np.int32(row[x]), np.int32(below[x + 1]) - np.int32(above[x + 1])
            gradient = np.sqrt(np.float32(across * across + down * down)) / 2
            jitter[x] = np.rint(edge_noise * gradient * (swing[x] - 127.5) * (1 / 127.5))
        for x in range(width):
            shift, lift = jitter[x], chance[1, y, x]
            for channel in range(3):
                out[y, x, channel] = levels[lift, np.uint8(min(max(image[y, x, channel] + shift, 0), 255))]
    return out


@numba.njit(cache=True, nogil=True)
def scatter_dots(levels: NDArray[np.uint8], chance: NDArray[np.uint8], swings: NDArray[np.int16]) -> None:
    """Add `swings[chance, level]` to each of a flat array's levels, in place."""
    for at in range(len(levels)):
        levels[at] = min(max(levels[at] + swings[chance[at], levels[at]], 0), 255)
