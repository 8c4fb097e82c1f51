"""The classical detector. Blending two faces averages their detail away, and makes what is left less sparse."""

from collections.abc import Iterator
from typing import Any, ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.detection.framing import crop
from morphkit.faces.patterns import pattern_histograms
from morphkit.images import Image
from morphkit.settings import Settings

Floats = NDArray[np.floating[Any]]

_BANDS = 4
_GRID = (6, 6)
_FLOOR = 0.05  # levels; keeps the logarithm of a flat area finite
_PATTERN_SCALES = 3
_TILE_PX = 32
_RINGS = 19
_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)

_WINDOW = np.outer(np.hanning(_TILE_PX), np.hanning(_TILE_PX)).astype(np.float32)
_RADIUS = np.rint(_TILE_PX * np.hypot(np.fft.fftfreq(_TILE_PX)[:, None], np.fft.rfftfreq(_TILE_PX))).clip(max=_RINGS)
_IN_RING = (_RADIUS.reshape(-1, 1) == np.arange(1, _RINGS + 1)).astype(np.float32)
_RING_MEAN = _IN_RING / _IN_RING.sum(0)


def band_statistics(head: Image) -> Iterator[Floats]:
    """For each band of a Laplacian pyramid, in a grid: its mean log magnitude, and how sparse it is."""
    for channel, level in enumerate(cv2.split(cv2.cvtColor(head.astype(np.float32), cv2.COLOR_RGB2YCrCb))):
        for band in range(_BANDS):
            coarser = cv2.pyrDown(level)
            # The finest colour band is mostly rounding, which a blend does once more than a warp: a shortcut.
            if band or not channel:
                size = cv2.pyrUp(coarser)
                cv2.absdiff(level, size, dst=size)
                size += _FLOOR
                mean, mean_log = (
                    cv2.resize(each, _GRID, interpolation=cv2.INTER_AREA) for each in (size, np.log(size))
                )
                yield mean_log
                yield np.log(mean) - mean_log
            level = coarser


def patterns(grey: Floats) -> Iterator[Floats]:
    """Roots of the histograms of local binary patterns, at halving resolutions."""
    for _ in range(_PATTERN_SCALES):
        yield np.sqrt(pattern_histograms(grey))
        grey = cv2.pyrDown(grey)


def spectrum(grey: Floats) -> Floats:
    """Quantiles, over tiles, of the log power in each ring of frequencies. The low ones follow plain skin."""
    from scipy.fft import rfft2

    across = len(grey) // _TILE_PX
    tiles = grey.reshape(across, _TILE_PX, across, _TILE_PX).swapaxes(1, 2).reshape(-1, _TILE_PX, _TILE_PX)
    power = np.abs(rfft2((tiles - tiles.mean((1, 2), keepdims=True)) * _WINDOW)) ** 2
    return np.quantile(np.log(power + 1).reshape(len(tiles), -1) @ _RING_MEAN, _QUANTILES, axis=0)


class TextureDetector(Settings):
    uses_torch: ClassVar[bool] = False
    in_workers: ClassVar[bool] = True

    def features(self, portraits: NDArray[np.uint8]) -> NDArray[np.float32]:
        rows = []
        for head, face in zip(crop(portraits, "head"), crop(portraits, "face"), strict=True):
            grey = cv2.cvtColor(face, cv2.COLOR_RGB2GRAY).astype(np.float32)
            rows.append(np.concatenate([*band_statistics(head), *patterns(grey), spectrum(grey)], axis=None))
        return np.array(rows, np.float32)
