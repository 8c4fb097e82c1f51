"""Morph detectors. Scores follow NIST's convention: from 0 to 1, where 1 is a morph.

A detector gets pixels alone: portraits from `framing.reframe`, N x side x side x 3 uint8 RGB.
"""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from morphkit.errors import MorphkitError

KINDS = {
    "texture": "morphkit.detection.texture:TextureDetector",
    "timm": "morphkit.detection.backbone:Backbone",
    "differential": "morphkit.detection.differential:Differential",
    "onnx": "morphkit.detection.onnx:OnnxDetector",
}
THRESHOLD = 0.5  # a score above it calls the image a morph


@runtime_checkable
class PretrainedDetector(Protocol):
    def score(self, *portraits: NDArray[np.uint8]) -> ArrayLike:
        """N scores. With `differential = True`, it gets the N live photos as well."""


@runtime_checkable
class FeatureDetector(Protocol):
    def features(self, *portraits: NDArray[np.uint8]) -> ArrayLike:
        """N x D numbers, to which morphkit fits a classifier. With `differential = True`, it gets live photos too."""


@runtime_checkable
class TemplateDetector(Protocol):
    """A differential detector that works on the templates of one of the study's recognisers."""

    @property
    def recognizer(self) -> str:
        """The recogniser's name."""

    def compare(self, documents: NDArray[Any], lives: NDArray[Any], metric: str) -> NDArray[Any]:
        """N x D features of N pairs of templates, to which morphkit fits a classifier."""


PixelDetector = PretrainedDetector | FeatureDetector
Detector = PixelDetector | TemplateDetector
INTERFACES = (PretrainedDetector, FeatureDetector, TemplateDetector)


def run_detector(detector: PixelDetector, *portraits: NDArray[np.uint8]) -> NDArray[np.float64]:
    """N x D features, or N x 1 scores; checked, since the detector may be anyone's."""
    name, count = type(detector).__name__, len(portraits[0])
    if not isinstance(detector, PretrainedDetector):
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
