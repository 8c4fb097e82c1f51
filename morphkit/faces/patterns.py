"""Local binary patterns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

PATTERNS = 59
_RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))
_CODES = np.arange(256)
_UNIFORM = np.bitwise_count(_CODES ^ ((_CODES >> 1) | (_CODES & 1) << 7)) <= 2
_BIN = np.where(_UNIFORM, np.cumsum(_UNIFORM) - 1, PATTERNS - 1)


def pattern_histograms(channel: NDArray[Any], *, radius: int = 1, cells: int = 1) -> NDArray[np.float64]:
    """The share of each uniform pattern, and of all others together, in a grid: cells² x 59."""
    height, width = channel.shape[0] - 2 * radius, channel.shape[1] - 2 * radius
    centre = channel[radius:-radius, radius:-radius]
    codes = np.zeros((height, width), np.uint8)
    for bit, (down, across) in enumerate(_RING):
        neighbour = channel[radius * (1 + down) :, radius * (1 + across) :][:height, :width]
        codes |= (neighbour >= centre).view(np.uint8) << bit
    cell = (np.arange(height) * cells // height * cells)[:, None] + np.arange(width) * cells // width
    counts = np.bincount((cell * PATTERNS + _BIN[codes]).ravel(), minlength=cells * cells * PATTERNS)
    counts = counts.reshape(-1, PATTERNS)
    return counts / counts.sum(1, keepdims=True)
