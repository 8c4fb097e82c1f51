"""The one decoder of photos, textures and scanned pages."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.decoding.colour import apply_profile
from morphkit.errors import SampleError


@dataclass(frozen=True)
class Raster:
    """A file's pixels in its own depth and colour space, and as it stores them: not yet turned upright."""

    pixels: NDArray[Any]  # H x W x 3 or H x W, uint8 or uint16
    dpi: tuple[float, float] | None = None
    profile: bytes | None = None
    orientation: int = 1  # as in EXIF

    def srgb(self, crop: NDArray[Any]) -> NDArray[np.uint8]:
        """All or part of the pixels as 8-bit sRGB."""
        if crop.dtype == np.uint8 or not self.profile:
            crop = apply_profile(eight_bits(crop), self.profile)
            return crop if crop.ndim == 3 else cv2.cvtColor(crop, cv2.COLOR_GRAY2RGB)
        # Profiles apply to 8 bits, so interpolate between two levels; else a linear scan's shadows would band.
        levels = crop.astype(np.float32) / 257
        below = np.minimum(levels, 254).astype(np.uint8)
        low, high = (self.srgb(each).astype(np.float32) for each in (below, below + 1))
        return np.rint(low + np.atleast_3d(levels - below) * (high - low)).astype(np.uint8)

    def upright(self) -> NDArray[np.uint8]:
        """The whole picture as a viewer shows it, in 8-bit sRGB."""
        image = self.srgb(self.pixels)
        if self.orientation > 4:
            image = cv2.transpose(image)
        flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(self.orientation)
        return np.ascontiguousarray(image) if flip is None else cv2.flip(image, flip)


def eight_bits(samples: NDArray[Any]) -> NDArray[np.uint8]:
    return samples if samples.dtype == np.uint8 else cv2.convertScaleAbs(samples, alpha=1 / 257)


def over_white(colours: NDArray[Any], alpha: NDArray[Any], *, premultiplied: bool = False) -> NDArray[Any]:
    """Grey or RGB pixels with their transparency laid over white."""
    white = np.iinfo(colours.dtype).max
    if alpha.min() == white:
        return np.ascontiguousarray(colours)
    cover = (alpha if colours.ndim == 2 else alpha[..., None]) / np.float32(white)
    blend = (colours if premultiplied else colours * cover) + white * (1 - cover)
    return np.rint(blend).clip(0, white).astype(colours.dtype)


def too_large(most_pixels: int) -> SampleError:
    return SampleError(f"larger than the limit of {most_pixels // 10**6} megapixels; save a smaller copy")
