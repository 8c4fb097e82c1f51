"""What a sheet's colour patches and tilted squares say about the printer and the scanner."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.images import Image
from morphkit.printscan.colour import lab
from morphkit.printscan.layout import GREYS, PATCHES, SQUARE_SIDE, SQUARE_TILT, Box, Layout

Crop = Callable[[Box], Image | None]
"""A box of the sheet in sRGB at 300 ppi; None if the scan lacks it."""

_PATCH_RIM = 15
_REACH, _BIN = 14, 0.5  # of an edge's profile, in pixels
_HALO_PERCENT = 4


def measure_patches(layout: Layout, crop: Crop) -> tuple[NDArray[Any], float] | None:
    """Each patch's colour, and the median noise within a patch. None if any is cut off."""
    boxes, crops = [box.inset(_PATCH_RIM) for box in layout.patches()], []
    for row in (boxes[:GREYS], boxes[GREYS:]):
        left, right = min(row), max(row)
        if (strip := crop(left._replace(width=right.x + right.width - left.x))) is None:
            return None
        crops += [strip[box._replace(x=box.x - left.x, y=0).pixels()] for box in row]
    pixels = np.reshape(np.array(crops), (len(crops), -1, 3))
    return pixels.mean(1), float(np.median(pixels.std(1)))


def _edge(distances: NDArray[Any], levels: NDArray[Any]) -> tuple[float, float] | None:
    bins = np.rint((distances + _REACH) / _BIN).astype(int)
    profile = np.bincount(bins, levels) / np.maximum(np.bincount(bins), 1)
    black, white = profile[:8].mean(), profile[-8:].mean()
    if white - black < 50:
        return None
    rise = (profile - black) / (white - black)
    low, high = np.interp([0.1587, 0.8413], np.maximum.accumulate(rise), np.arange(len(rise)) * _BIN)
    smooth = np.convolve(rise, np.ones(3) / 3, "valid")
    return (high - low) / 2, 100 * max(smooth.max() - 1, -smooth.min())


def measure_edges(layout: Layout, crop: Crop) -> tuple[float, float] | None:
    """Blur as a Gaussian's sigma in pixels, and overshoot in percent of the step: medians over the squares' edges."""
    edges = []
    for image in (image for box in layout.squares() if (image := crop(box)) is not None):
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        y, x = np.indices(grey.shape) + 0.5 - len(grey) / 2
        for angle in SQUARE_TILT + np.arange(4) * np.pi / 2:
            outward, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
            near = (np.abs(outward - SQUARE_SIDE / 2) < _REACH) & (np.abs(along) < SQUARE_SIDE / 2 - _REACH)
            edges.append(_edge(outward[near] - SQUARE_SIDE / 2, grey[near]))
    found = [edge for edge in edges if edge]
    return tuple(np.median(found, axis=0).tolist()) if found else None


def enhancements(patches: NDArray[Any] | None, noise: float | None, halo: float | None) -> list[str]:
    """Signs that software changed a scan."""
    signs = []
    if halo is not None and halo > _HALO_PERCENT:
        signs.append("halos along edges: turn off the scanner's sharpening")
    if patches is not None:
        greys = patches[:GREYS].mean(1)
        if greys[1] < 1.5 or greys[-2] > 253.5:
            signs.append(
                f"{'shadows' if greys[1] < 1.5 else 'highlights'} are clipped: turn off the scanner's auto exposure"
            )
        chroma, printed = (np.hypot(*lab(each[GREYS:]).T[1:]).mean() for each in (patches, PATCHES))
        if chroma < 0.15 * printed:
            signs.append("no colour: it was printed or scanned in grey")
        elif chroma > 1.2 * printed:
            signs.append("colours are stronger than the originals: turn off the scanner's colour enhancement")
    if noise == 0:
        signs.append("no noise at all: this is a rendering of the PDF, or the scanner's noise removal is on")
    return signs
