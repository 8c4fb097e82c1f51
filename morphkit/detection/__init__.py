"""Morph detectors. Scores follow NIST's convention: from 0 to 1, where 1 is a morph.

A detector gets pixels alone: portraits from `framing.reframe`, N x side x side x 3 uint8 RGB.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from morphkit.errors import MorphkitError

if TYPE_CHECKING:
    from morphkit.detection.familiarity import Familiarity
    from morphkit.detection.training import Classifier
    from morphkit.faces.portrait import Portrait

KINDS = {
    "texture": "morphkit.detection.texture:TextureDetector",
    "timm": "morphkit.detection.backbone:Backbone",
    "differential": "morphkit.detection.differential:Differential",
    "finetuned": "morphkit.detection.finetuned:Finetuned",
    "demorph": "morphkit.detection.demorph:Demorph",
    "sharpness": "morphkit.detection.sharpness:Sharpness",
    "trained": "morphkit.detection.trained:Trained",
    "onnx": "morphkit.detection.onnx:OnnxDetector",
}
THRESHOLD = 0.5  # a score above it calls the image a morph

NetworkState = Mapping[str, NDArray[Any]]
DrawPair = Callable[[np.random.Generator], tuple[NDArray[np.uint8], NDArray[np.uint8]]]
"""A random bona fide face to train on, and a morph of it."""
Progress = Callable[[Iterable[Any], int], Iterator[Any]]
"""Passes on that many items, and shows how far it has got."""


class Fitted(NamedTuple):
    classifier: Classifier
    familiarity: Familiarity | None  # a file of format 1 has none
    network: NetworkState | None = None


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


@runtime_checkable
class Demorpher(TemplateDetector, Protocol):
    def remainder(self, document: Portrait, live: Portrait) -> NDArray[np.uint8]:
        """The image whose template takes the place of the document's."""


@runtime_checkable
class NetworkDetector(Protocol):
    """A detector that is trained end to end, on faces that it draws as it goes."""

    @property
    def folds(self) -> int:
        """How many of the study's folds it is trained in."""

    @property
    def images_per_class(self) -> int:
        """How many morphs one training draws, and how many bona fides."""

    def fit(self, draw: DrawPair, seed: int, progress: Progress) -> Fitted:
        """A newly trained network, and the classifier of its features."""

    def restored(self, state: NetworkState) -> FeatureDetector:
        """The network with these weights."""


@runtime_checkable
class StoredDetector(Protocol):
    """A detector that morphkit has trained before."""

    @property
    def weights(self) -> Path:
        """Its file."""

    @property
    def trust(self) -> tuple[str, ...]:
        """Each `module:Class` that it may run."""

    @property
    def base_weights(self) -> Path | None:
        """Its backbone's or recogniser's file, if that has moved."""


PixelDetector = PretrainedDetector | FeatureDetector
Detector = PixelDetector | TemplateDetector | NetworkDetector | StoredDetector
INTERFACES = (PretrainedDetector, FeatureDetector, TemplateDetector, NetworkDetector, StoredDetector)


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
