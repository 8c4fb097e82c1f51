"""Photos as they might have been taken elsewhere: under another light, with spectacles, by a worse camera.

A dataset has one studio. A network that has seen no other calls whatever is new to it bona fide, so the photos are
varied before they are morphed.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from morphkit.detection.conditions import CONDITIONS, Rng
from morphkit.faces.portrait import Portrait
from morphkit.images import Image
from morphkit.resizing import resized

_ELSEWHERE = 0.5  # the chance that the photos change at all
_SPECTACLES = 0.3
_COARSE_CAMERA = 0.6
_EYES = (slice(36, 42), slice(42, 48))


def _relit(image: Image, rng: Rng) -> Image:
    """The image with patches of light and shade, and with more local contrast."""
    size, patches, coarse = image.shape[1::-1], int(rng.integers(3, 12)), int(rng.integers(10, 40))
    smooth = cv2.resize(cv2.resize(image, (coarse, coarse)), size)
    amount = rng.uniform(0, 0.6)
    light = rng.normal(128, rng.uniform(0, 14), (patches, patches, 1)).clip(0, 255).astype(np.uint8).repeat(3, 2)
    harder = cv2.addWeighted(image, 1 + amount, smooth, -amount, 0)
    return np.asarray(cv2.multiply(harder, cv2.resize(light, size, interpolation=cv2.INTER_CUBIC), scale=1 / 128))


def _with_spectacles(face: Portrait, rng: Rng) -> Image:
    """The image with a rim drawn around each eye."""
    eyes = np.array([face.landmarks[eye].mean(0) for eye in _EYES])
    apart = float(np.linalg.norm(eyes[1] - eyes[0]))
    radii = np.rint(apart * rng.uniform((0.34, 0.2), (0.46, 0.42))).astype(int)
    centres = np.rint(eyes + rng.normal((0, 0.06), 0.04) * apart).astype(int)
    image, colour, width = face.image.copy(), [255 * rng.random() ** 2] * 3, int(rng.integers(1, 5))
    for centre in centres.tolist():
        cv2.ellipse(image, centre, radii.tolist(), 0, 0, 360, colour, width, cv2.LINE_AA)
    bridge = centres + np.array([[radii[0], -radii[1] // 4], [-radii[0], -radii[1] // 4]])
    return np.asarray(cv2.line(image, *bridge.tolist(), colour, width, cv2.LINE_AA))


def _coarse(image: Image, reduction: float, sharpening: float, noise: float, rng: Rng) -> Image:
    """The image from a camera with fewer pixels, which aliases, enlarged again."""
    side = round(len(image) / reduction * rng.uniform(0.9, 1.1))
    small = CONDITIONS["sharpen"].apply(cv2.resize(image, (side, side)), sharpening, rng)
    grain = rng.standard_normal((side, side, 1), np.float32).repeat(3, 2) * noise
    return resized(cv2.add(small, grain, dtype=cv2.CV_8U), image.shape[1::-1])


def retaken(faces: Sequence[Portrait], rng: Rng) -> list[Portrait]:
    """The square photos as they are; or each under its own light, and all by one other camera."""
    if rng.random() >= _ELSEWHERE:
        return list(faces)
    images = [_relit(_with_spectacles(face, rng) if rng.random() < _SPECTACLES else face.image, rng) for face in faces]
    if rng.random() < _COARSE_CAMERA:
        reduction, sharpening, noise = rng.uniform((1.3, 0, 0), (3.2, 1.5, 4)).tolist()
        images = [_coarse(image, reduction, sharpening, noise, rng) for image in images]
    return [Portrait(image, face.landmarks) for image, face in zip(images, faces, strict=True)]
