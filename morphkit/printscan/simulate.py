"""Simulated print-and-scan, after Ferrara, Franco and Maltoni (2021).

The steps are printer blur, noise along edges, a tone curve, noise in the dark areas and scanner blur.
The default figures follow a public implementation, not the paper.
"""

from functools import cache
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from morphkit.images import Image
from morphkit.settings import Settings

REFERENCE_PX = 600  # blurs are stated for an image of this size, and grow with it
_DARK_LEVEL = 32

Level = Annotated[float, Field(ge=0, le=255)]


def _blur(image: Image, sigma: float) -> Image:
    return cv2.GaussianBlur(image, (0, 0), sigma) if sigma > 0 else image


@cache
def _tone_table(tone: tuple[float, ...] | None) -> NDArray[np.float32]:
    levels = np.arange(256)
    if tone is None:
        return (8.3 * np.maximum(levels - 35, 0) ** 0.6 + 20).astype(np.float32)
    return np.interp(levels, np.linspace(0, 255, len(tone)), tone).astype(np.float32)


class SimulatedMedium(Settings):
    printer_blur: float = Field(1.5, ge=0, le=20)  # Gaussian sigma in pixels
    scanner_blur: float = Field(1.5, ge=0, le=20)
    edge_noise: float = Field(0.5, ge=0, le=10)  # largest change, per level of gradient
    dark_noise: float = Field(20, ge=0, le=255)  # largest lift, in levels
    tone: tuple[Level, ...] | None = Field(None, min_length=2)  # outputs at evenly spaced inputs

    def apply(self, image: Image, rng: np.random.Generator) -> Image:
        from morphkit.printscan.ink import lay_ink

        scale = max(image.shape[:2]) / REFERENCE_PX
        printed = _blur(image, self.printer_blur * scale)
        chance = rng.integers(256, size=(2, *image.shape[:2]), dtype=np.uint8)
        grey = cv2.cvtColor(printed, cv2.COLOR_RGB2GRAY)
        inked = lay_ink(printed, grey, chance, _tone_table(self.tone), self.edge_noise, self.dark_noise, _DARK_LEVEL)
        return _blur(inked, self.scanner_blur * scale)
