"""Everyday edits of a photo. Detectors are tested under them, and trained with them."""

import io
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image as Pillow

from morphkit.images import Image
from morphkit.resizing import resized

Rng = np.random.Generator


def _through(image: Image, codec: str, **options: Any) -> Image:
    buffer = io.BytesIO()
    Pillow.fromarray(image).save(buffer, codec, **options)
    return np.asarray(Pillow.open(buffer))


def _jpeg(image: Image, strength: float, rng: Rng) -> Image:
    return _through(image, "JPEG", quality=round(100 - 50 * strength))


def _jpeg2000(image: Image, strength: float, rng: Rng) -> Image:
    return _through(image, "JPEG2000", quality_layers=[50 * strength], irreversible=True, mct=1)


def _resize(image: Image, strength: float, rng: Rng) -> Image:
    height, width = image.shape[:2]
    small = resized(image, (round(width / (1 + strength)), round(height / (1 + strength))))
    return resized(small, (width, height))


def _blur(image: Image, strength: float, rng: Rng) -> Image:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), strength))


def _sharpen(image: Image, strength: float, rng: Rng) -> Image:
    amount = 0.5 * strength
    return np.asarray(cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (0, 0), 1.5), -amount, 0))


def _noise(image: Image, strength: float, rng: Rng) -> Image:
    noise = rng.standard_normal(image.shape, np.float32) * (4 * strength)
    return np.asarray(cv2.add(image, noise, dtype=cv2.CV_8U))


def _tone(image: Image, strength: float, rng: Rng) -> Image:
    levels = (np.arange(256) / 255) ** 0.8**strength
    levels = 0.5 + (levels - 0.5) * 1.2**strength
    return np.asarray(cv2.LUT(image, np.rint(255 * levels.clip(0, 1)).astype(np.uint8)))


class Condition(NamedTuple):
    """An edit at any strength. Tests use a strength of 1, which `description` states."""

    apply: Callable[[Image, float, Rng], Image]
    description: str


CONDITIONS = {
    "jpeg": Condition(_jpeg, "JPEG at quality 50"),
    "jpeg2000": Condition(_jpeg2000, "JPEG 2000 at 50 to 1"),
    "resize": Condition(_resize, "halved and enlarged again"),
    "blur": Condition(_blur, "a Gaussian blur of sigma 1 px"),
    "sharpen": Condition(_sharpen, "an unsharp mask of amount 0.5 and sigma 1.5 px"),
    "noise": Condition(_noise, "Gaussian noise of sigma 4 levels"),
    "tone": Condition(_tone, "a gamma of 0.8, then a fifth more contrast"),
}
