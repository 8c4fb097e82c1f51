"""A detector that is ready to run: what it takes from an image, and the models that turn that into a score."""

import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphkit import detection, recognition
from morphkit.detection import (
    Demorpher,
    NetworkDetector,
    PixelDetector,
    PretrainedDetector,
    StoredDetector,
    TemplateDetector,
    run_detector,
)
from morphkit.detection.card import ModelRecord
from morphkit.detection.framing import reframe
from morphkit.detection.trained import TrainedDetector, load_trained
from morphkit.errors import MorphkitError
from morphkit.faces.align import crop_face
from morphkit.faces.detect import Face, Points
from morphkit.faces.portrait import Portrait
from morphkit.files import sha256
from morphkit.images import Image
from morphkit.recognition import Recognizer
from morphkit.settings import Kinds, build
from morphkit.study.components import Component
from morphkit.study.params import import_from_inputs
from morphkit.traits import HasWeights, traits_of


class Seen(NamedTuple):
    """A portrait, and the face that was found in its own pixels."""

    image: Image
    face: Face
    landmarks: Points


@dataclass(frozen=True)
class Framing:
    """What a detector takes from a portrait. It holds no weights, so it is cheap to send to a worker."""

    side: int
    alignment: str | None = None  # of the recogniser, for a detector that works on templates
    demorpher: Demorpher | None = None

    def inputs(self, seen: Sequence[Seen]) -> list[Image]:
        """The model's input for a document, and for the live photo if there is one."""
        if self.alignment is None:
            return [reframe(each.image, each.landmarks, self.side) for each in seen]
        images = [each.image for each in seen]
        if self.demorpher:
            images[0] = self.demorpher.remainder(*(Portrait(each.image, each.landmarks) for each in seen))
        return [crop_face(image, each.face, self.alignment) for image, each in zip(images, seen, strict=True)]


@dataclass(frozen=True)
class DetectorModel:
    kind: str
    model: PixelDetector | TemplateDetector
    recognizer: Recognizer | None = None  # for a detector that works on templates
    trained: TrainedDetector | None = None

    @property
    def differential(self) -> bool:
        return traits_of(self.model).differential

    @property
    def framing(self) -> Framing:
        alignment = self.recognizer.alignment if self.recognizer else None
        return Framing(traits_of(self.model).side, alignment, self.model if isinstance(self.model, Demorpher) else None)

    def outputs(self, *inputs: NDArray[np.uint8]) -> NDArray[np.float64]:
        """N x D features of a batch of `framing`'s inputs; or N x 1 scores, if the model is pretrained."""
        if not isinstance(self.model, TemplateDetector):
            return run_detector(self.model, *inputs)
        assert self.recognizer is not None
        documents, lives = (np.asarray(self.recognizer.embed(crops)) for crops in inputs)
        return self.model.compare(documents, lives, self.recognizer.metric)

    def judge(self, outputs: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Each image's score, and whether it is unlike those of the training."""
        return self.trained.judge(outputs) if self.trained else (outputs[:, 0], np.zeros(len(outputs), bool))


def build_kind(kinds: Kinds, kind: str, options: dict[str, Any]) -> Any:
    """An instance of a kind. A user's module may lie in the current folder or in its inputs/."""
    if kind not in kinds:
        import_from_inputs()
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)
    return build(kinds, kind, options)


def _rebuild(kinds: Kinds, part: ModelRecord, trust: Collection[str], options: dict[str, Any]) -> Any:
    """What a card describes, with the weights that it was trained with."""
    if part.kind not in kinds and part.kind not in trust:
        raise MorphkitError(f"the detector needs the code '{part.kind}'; to run that, name it with --trust or `trust`")
    if set(options) - {"weights"}:
        raise MorphkitError("a trained detector keeps its settings; only the place of its `weights` can be set")
    model = build_kind(kinds, part.kind, {**part.settings, **options})
    if isinstance(model, NetworkDetector) or not isinstance(model, HasWeights):  # a network's are in its own file
        return model
    if sorted(map(sha256, model.weight_files())) != sorted(part.weights.values()):
        raise MorphkitError(f"these are not the weights of {part.kind} that the detector was trained with")
    return model


def open_trained(path: Path, trust: Collection[str] = (), **options: Any) -> DetectorModel:
    """The detector in a file that a study saved."""
    trained = load_trained(path)
    card = trained.card
    model = _rebuild(detection.KINDS, card.detector, trust, {} if card.recognizer else options)
    if isinstance(model, NetworkDetector) and trained.network:
        model = model.restored(trained.network)
    unfit = isinstance(model, PretrainedDetector | NetworkDetector | StoredDetector)
    if unfit or isinstance(model, TemplateDetector) != bool(card.recognizer):
        raise MorphkitError(f"{path}: its card does not describe a trained {card.detector.kind}")
    recognizer = _rebuild(recognition.KINDS, card.recognizer, trust, options) if card.recognizer else None
    return DetectorModel(card.detector.kind, model, recognizer, trained)


def model_of(detector: Component[Any]) -> DetectorModel:
    """A study's detector, without any classifier that the study trains for it."""
    if isinstance(stored := detector.model, StoredDetector):
        moved = {"weights": stored.base_weights} if stored.base_weights else {}
        return open_trained(stored.weights, stored.trust, **moved)
    return DetectorModel(detector.kind, detector.model, detector.recognizer.model if detector.recognizer else None)
