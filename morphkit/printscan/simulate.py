"""Simulated print-and-scan, after Ferrara, Franco and Maltoni (2021).

The steps are printer blur, noise along edges, a tone curve, noise in the dark areas, ink texture, scanner blur,
a colour map and paper grain. A preset gives their figures; `morphkit sheets calibrate` fits them to real scans.
"""

import math
from functools import cache
from statistics import NormalDist
from typing import Annotated, Any, ClassVar, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from morphkit.images import Image
from morphkit.settings import Settings

REFERENCE_PX = 600  # blurs are stated for an image of this size, and grow with it
_DARK_LEVEL = 32
_NARROW_SIGMA = 0.5  # up to this, a Gaussian's weights beyond the middle three round to nothing in 8 bits

Level = Annotated[float, Field(ge=0, le=255)]
Mix = tuple[float, float, float, float]

# `mild` is a good photo printer, and the fields' defaults are `harsh`, which follows a public implementation.
_MILD = {
    "printer_blur": 0.45,
    "scanner_blur": 0.5,
    "edge_noise": 0.2,
    "dark_noise": 0,
    "tone": (4, 66, 128, 190, 251),
    "ink_texture": 2.0,
    "grain": (0.4, 0.9),
    "grain_size": 0.8,
}
_OWN_MEDIUM = {"printer_blur", "scanner_blur", "tone"}


def blur(image: NDArray[Any], sigma: float) -> NDArray[Any]:
    side = 3 if image.dtype == np.uint8 and sigma <= _NARROW_SIGMA else 0  # 0 leaves the choice to OpenCV
    return cv2.GaussianBlur(image, (side, side), sigma) if sigma > 0 else image


def grain_kernel(sigma: float) -> NDArray[np.float64]:
    """A Gaussian that keeps the variance of white noise."""
    kernel = cv2.getGaussianKernel(2 * int(4 * sigma) + 3, max(sigma, 0.01)).ravel()
    return kernel / np.linalg.norm(kernel)


@cache
def _normal_table() -> NDArray[np.float32]:
    """A standard normal value for each uniform byte."""
    quantiles = np.array([NormalDist().inv_cdf((byte + 0.5) / 256) for byte in range(256)], np.float32)
    return quantiles / quantiles.std()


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


def _random_bytes(rng: np.random.Generator, *shape: int) -> NDArray[np.uint8]:
    """Uniform bytes. Drawing eight at a time is several times as fast as `rng.bytes`."""
    count = math.prod(shape)
    return rng.integers(2**64, size=-(-count // 8), dtype=np.uint64).view(np.uint8)[:count].reshape(shape)


class SimulatedMedium(Settings):
    simulated: ClassVar[bool] = True
    description: ClassVar[str] = "a simulation of print and scan"

    preset: Literal["mild", "harsh"] = Field("mild", exclude=True)  # gives the settings that are left out
    printer_blur: float = Field(1.5, ge=0, le=20)  # Gaussian sigma in pixels
    scanner_blur: float = Field(1.5, ge=0, le=20)
    edge_noise: float = Field(0.5, ge=0, le=10)  # largest change, per level of gradient
    dark_noise: float = Field(20, ge=0, le=255)  # largest lift, in levels
    tone: tuple[Level, ...] | None = Field(None, min_length=2)  # outputs at evenly spaced inputs
    ink_texture: float = Field(0, ge=0, le=50)  # standard deviation at half cover, in levels
    colour: tuple[Mix, Mix, Mix] | None = None  # red, green and blue, each as shares of the three and an offset
    grain: tuple[Level, ...] | None = Field(None, min_length=2)  # standard deviations at evenly spaced outputs
    grain_size: float = Field(0, ge=0, le=20)  # Gaussian sigma in pixels
    grain_colour: float = Field(0, ge=0, le=1)  # the share of its variance that differs between channels

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, values: Any) -> Any:
        """Fill in the preset. An entry with its own blurs and tone curve, as a fitted one, takes nothing from mild."""
        if not isinstance(values, dict):
            return values
        preset = values.get("preset", "harsh" if values.keys() >= _OWN_MEDIUM else "mild")
        return {**(_MILD if preset == "mild" else {}), **values, "preset": preset}

    def _grain_noise(self, shape: tuple[int, ...], scale: float, rng: np.random.Generator) -> NDArray[np.float32]:
        """H x W x 3 noise of unit variance."""
        kernel = grain_kernel(self.grain_size * scale)
        white = cv2.LUT(_random_bytes(rng, *shape[:2], 4 if self.grain_colour else 1), _normal_table())
        noise = cv2.sepFilter2D(white, -1, kernel, kernel)
        if not self.grain_colour:
            return cv2.cvtColor(noise, cv2.COLOR_GRAY2RGB)
        shared, own = np.sqrt([1 - self.grain_colour, self.grain_colour])
        return cv2.transform(noise, np.c_[own * np.eye(3), [shared] * 3])

    def apply(self, image: Image, rng: np.random.Generator) -> Image:
        from morphkit.printscan.ink import add_grain, lay_ink, scatter_dots

        scale = max(image.shape[:2]) / REFERENCE_PX
        printed = blur(image, self.printer_blur * scale)
        chance = _random_bytes(rng, 2, *image.shape[:2])
        grey = cv2.copyMakeBorder(cv2.cvtColor(printed, cv2.COLOR_RGB2GRAY), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        inked = lay_ink(printed, grey, chance, _ink_levels(self.tone, self.dark_noise), self.edge_noise)
        if self.ink_texture:
            scatter_dots(inked.reshape(-1), _random_bytes(rng, inked.size), self.ink_texture)
        scanned = blur(inked, self.scanner_blur * scale)
        if self.colour:
            scanned = cv2.transform(scanned, np.array(self.colour))
        if self.grain:
            noise, deviations = self._grain_noise(image.shape, scale, rng), cv2.LUT(scanned, _tone_table(self.grain))
            add_grain(scanned.reshape(-1), noise.reshape(-1), deviations.reshape(-1))
        return scanned
