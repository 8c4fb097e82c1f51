"""Morph detectors. Scores follow NIST's convention: from 0 to 1, where 1 is a morph.

A detector gets pixels alone: portraits from `framing.reframe`, N x side x side x 3 uint8 RGB.
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from morphkit.errors import MorphkitError

KINDS = {
    "texture": "morphkit.detection.texture:Texture",
    "timm": "morphkit.detection.backbone:Backbone",
    "differential": "morphkit.detection.differential:Differential",
    "onnx": "morphkit.detection.onnx:OnnxDetector",
}
THRESHOLD = 0.5  # a score above it calls the image a morph


class Trainable(Protocol):
    def features(self, portraits: NDArray[np.uint8]) -> ArrayLike:
        """N x D numbers, to which morphkit fits a classifier."""


class Pretrained(Protocol):
    def score(self, portraits: NDArray[np.uint8]) -> ArrayLike:
        """N scores. With `differential = True`, either method also gets the N live photos."""


def is_pretrained(detector: object) -> bool:
    return hasattr(detector, "score")


def is_differential(detector: object) -> bool:
    return bool(getattr(detector, "differential", False))


def run_detector(detector: Any, *portraits: NDArray[np.uint8]) -> NDArray[np.float64]:
    """N x D features, or N x 1 scores; checked, since the detector may be anyone's."""
    name, count = type(detector).__name__, len(portraits[0])
    if not is_pretrained(detector):
        features = np.asarray(detector.features(*portraits), np.float64)
        if features.ndim != 2 or len(features) != count or not features.size:
            raise MorphkitError(f"{name} gave features of shape {features.shape} for {count} images, not N x D")
        return features
    scores = np.asarray(detector.score(*portraits), np.float64)
    if scores.shape not in ((count,), (count, 1)):
        raise MorphkitError(f"{name} gave scores of shape {scores.shape} for {count} images, not one each")
    if len(outside := scores[(scores < 0) | (scores > 1)]):
        raise MorphkitError(f"{name} gave the score {outside[0]:g}; scores run from 0 to 1, where 1 is a morph")
    return scores.reshape(count, 1)
