"""Simulated print-and-scan, after Ferrara, Franco and Maltoni (2021).

The steps are printer blur, noise along edges, a tone curve, noise in the dark areas and scanner blur.
The default figures follow a public implementation, not the paper. A colour map and grain, off by default, follow;
`morphkit sheets calibrate` fits them all.
"""

from functools import cache
from typing import Annotated, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from morphkit.images import Image
from morphkit.settings import Settings

REFERENCE_PX = 600  # blurs are stated for an image of this size, and grow with it
_DARK_LEVEL = 32

Level = Annotated[float, Field(ge=0, le=255)]
Mix = tuple[float, float, float, float]


def blur(image: NDArray[Any], sigma: float) -> NDArray[Any]:
    return cv2.GaussianBlur(image, (0, 0), sigma) if sigma > 0 else image


def grain_kernel(sigma: float) -> NDArray[np.float64]:
    """A Gaussian that keeps the variance of white noise."""
    kernel = cv2.getGaussianKernel(2 * int(4 * sigma) + 3, max(sigma, 0.01)).ravel()
    return kernel / np.linalg.norm(kernel)


@cache
def _tone_table(tone: tuple[float, ...] | None) -> NDArray[np.float32]:
    levels = np.arange(256)
    if tone is None:
        return (8.3 * np.maximum(levels - 35, 0) ** 0.6 + 20).astype(np.float32)
    return np.interp(levels, np.linspace(0, 255, len(tone)), tone).astype(np.float32)


@cache
def _ink_levels(tone: tuple[float, ...] | None, dark_noise: float) -> NDArray[np.uint8]:
    """The tone curve with dark noise, for each uniform byte and each input level."""
    levels, lifts = _tone_table(tone), dark_noise * np.arange(256)[:, None] * (1 / 255)
    return np.minimum(levels + lifts * (levels < _DARK_LEVEL) + 0.5, 255).astype(np.uint8)


class SimulatedMedium(Settings):
    printer_blur: float = Field(1.5, ge=0, le=20)  # Gaussian sigma in pixels
    scanner_blur: float = Field(1.5, ge=0, le=20)
    edge_noise: float = Field(0.5, ge=0, le=10)  # largest change, per level of gradient
    dark_noise: float = Field(20, ge=0, le=255)  # largest lift, in levels
    tone: tuple[Level, ...] | None = Field(None, min_length=2)  # outputs at evenly spaced inputs
    colour: tuple[Mix, Mix, Mix] | None = None  # red, green and blue, each as shares of the three and an offset
    grain: tuple[Level, ...] | None = Field(None, min_length=2)  # standard deviations at evenly spaced outputs
    grain_size: float = Field(0, ge=0, le=20)  # Gaussian sigma in pixels
    grain_colour: float = Field(0, ge=0, le=1)  # the share of its variance that differs between channels

    def _add_grain(self, image: Image, scale: float, rng: np.random.Generator) -> Image:
        shared, own = np.sqrt([1 - self.grain_colour, self.grain_colour])
        kernel = grain_kernel(self.grain_size * scale)
        white = rng.standard_normal((*image.shape[:2], 4), np.float32)
        noise = cv2.sepFilter2D(cv2.transform(white, np.c_[own * np.eye(3), [shared] * 3]), -1, kernel, kernel)
        return cv2.add(image, noise * cv2.LUT(image, _tone_table(self.grain)), dtype=cv2.CV_8U)

    def apply(self, image: Image, rng: np.random.Generator) -> Image:
        from morphkit.printscan.ink import lay_ink

        scale = max(image.shape[:2]) / REFERENCE_PX
        printed = blur(image, self.printer_blur * scale)
        chance = np.frombuffer(rng.bytes(2 * image[..., 0].size), np.uint8).reshape(2, *image.shape[:2])
        grey = cv2.copyMakeBorder(cv2.cvtColor(printed, cv2.COLOR_RGB2GRAY), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        inked = lay_ink(printed, grey, chance, _ink_levels(self.tone, self.dark_noise), self.edge_noise)
        scanned = blur(inked, self.scanner_blur * scale)
        if self.colour:
            scanned = cv2.transform(scanned, np.array(self.colour))
        return self._add_grain(scanned, scale, rng) if self.grain else scanned
