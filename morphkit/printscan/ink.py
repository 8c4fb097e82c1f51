"""The simulator's per-pixel steps, in one pass."""

import numba
import numpy as np
from numpy.typing import NDArray

from morphkit.images import Image


@numba.njit(cache=True, nogil=True)
def lay_ink(
    image: Image,
    grey: NDArray[np.uint8],
    chance: NDArray[np.uint8],
    tone: NDArray[np.float32],
    edge_noise: float,
    dark_noise: float,
    dark_level: int,
) -> Image:
    """Edge noise, the tone table and dark noise. `chance` is 2 x H x W uniform bytes."""
    height, width = grey.shape
    out = np.empty_like(image)
    for y in range(height):
        above, below = grey[max(y - 1, 0)], grey[min(y + 1, height - 1)]
        for x in range(width):
            across = np.int32(grey[y, min(x + 1, width - 1)]) - np.int32(grey[y, max(x - 1, 0)])
            down = np.int32(below[x]) - np.int32(above[x])
            gradient = np.sqrt(np.float32(across * across + down * down)) / 2
            jitter = np.int32(np.rint(edge_noise * gradient * (chance[0, y, x] - 127.5) * (1 / 127.5)))
            lift = dark_noise * chance[1, y, x] * (1 / 255)
            for channel in range(3):
                level = tone[min(max(image[y, x, channel] + jitter, 0), 255)]
                out[y, x, channel] = min(level + (lift if level < dark_level else 0.0) + 0.5, 255.0)
    return out
