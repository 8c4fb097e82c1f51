"""The simulator's per-pixel steps."""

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
    rows, out = image.reshape(height, 3 * width), np.empty((height, 3 * width), np.uint8)
    jitter, noisy = np.empty(width, np.int32), np.empty(3 * width, np.uint8)
    for y in range(height):  # each step has a loop of its own, so that the first two vectorise
        above, row, below, swing = grey[y], grey[y + 1], grey[y + 2], chance[0, y]
        for x in range(width):
            across, down = np.int32(row[x + 2]) - np.int32(row[x]), np.int32(below[x + 1]) - np.int32(above[x + 1])
            gradient = np.sqrt(np.float32(across * across + down * down)) / 2
            jitter[x] = np.rint(edge_noise * gradient * (swing[x] - 127.5) * (1 / 127.5))
        source, target, lifts = rows[y], out[y], chance[1, y]
        for x in range(width):
            for channel in range(3):
                noisy[3 * x + channel] = _to_level(source[3 * x + channel] + jitter[x])
        for x in range(width):
            curve = levels[lifts[x]]
            for channel in range(3):
                target[3 * x + channel] = curve[noisy[3 * x + channel]]
    return out.reshape(image.shape)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def scatter_dots(levels: NDArray[np.uint8], chance: NDArray[np.uint8], texture: float) -> None:
    """Add ink dots to a flat array of levels, in place. Bare paper and solid ink show no dots.

    `texture` is their standard deviation at half cover, and `chance` has a uniform byte for each level.
    """
    gain = np.float32(texture * np.sqrt(3) / 127.5**2)
    for at in range(len(levels)):
        level, swing = np.float32(levels[at]), np.float32(chance[at]) - np.float32(127.5)
        levels[at] = _to_level(level + np.rint(gain * swing * np.sqrt(level * (np.float32(255) - level))))


@numba.njit(cache=True, nogil=True)
def add_grain(levels: NDArray[np.uint8], noise: NDArray[np.float32], deviations: NDArray[np.float32]) -> None:
    """Add `noise * deviations` to a flat array of levels, in place."""
    for at in range(len(levels)):
        levels[at] = _to_level(np.rint(np.float32(levels[at]) + noise[at] * deviations[at]))


@numba.njit(inline="always")
def _to_level(value: np.float32) -> np.int32:
    return min(max(np.int32(value), np.int32(0)), np.int32(255))
