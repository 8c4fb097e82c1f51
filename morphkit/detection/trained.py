"""A trained detector's file: safetensors, with a JSON card that says what it is. Loading it runs no code."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field, ValidationError, model_validator
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from morphkit.detection.training import Classifier
from morphkit.errors import MorphkitError
from morphkit.faces.finders import Finder
from morphkit.files import write_bytes
from morphkit.settings import Settings, explain

FORMAT = 1  # raise it when the card, the framing or a built-in detector's features change
SUFFIX = ".safetensors"
_CARD, _VERSION = "morphkit_detector", "format"


class ModelRecord(Settings):
    """An entry of params.yaml, and the SHA-256 of its files."""

    kind: str
    settings: dict[str, Any]
    weights: dict[str, str]


class TrainedOn(Settings):
    dataset: str
    label: str  # the dataset's warning, if it has one
    media: list[str]
    simulations: list[str]  # the media among them that are simulated
    methods: list[str]
    subjects: int
    bona_fides: int  # images, over all the media
    warped: int
    morphs: int

    @model_validator(mode="before")
    @classmethod
    def _from_first_release(cls, values: Any) -> Any:
        """The values, with `simulations` added to a card of the first release, which told them by name alone."""
        if isinstance(values, dict) and "simulations" not in values and isinstance(values.get("media"), list):
            return {**values, "simulations": [name for name in values["media"] if "simulated" in str(name)]}
        return values

    def __str__(self) -> str:
        media = ", ".join(f"{name} (a simulation)" if name in self.simulations else name for name in self.media)
        return (
            f"{self.dataset}{f' ({self.label})' if self.label else ''}: {self.morphs:,} morphs "
            f"({', '.join(self.methods)}), {self.bona_fides:,} bona fides and {self.warped:,} warped ones, "
            f"of {self.subjects:,} subjects, counted over the media {media}"
        )


class Card(Settings):
    detector: ModelRecord
    recognizer: ModelRecord | None
    portrait_size: int = Field(ge=200, le=2400)
    landmarks: Finder = "dlib"
    trained_on: TrainedOn


class TrainedDetector(NamedTuple):
    card: Card
    classifier: Classifier


def save_trained(path: Path, trained: TrainedDetector) -> None:
    tensors = {
        "weights": trained.classifier.weights,
        "bias": np.array([trained.classifier.bias]),
        _VERSION: np.array([FORMAT]),
    }
    write_bytes(path, save(tensors, {_CARD: trained.card.model_dump_json()}))


def load_trained(path: Path) -> TrainedDetector:
    try:
        with safe_open(path, "np") as file:
            card = (file.metadata() or {})[_CARD]
            if (version := file.get_tensor(_VERSION).item()) != FORMAT:
                raise MorphkitError(f"{path}: has format {version}, and this morphkit reads {FORMAT}; train it again")
            classifier = Classifier(file.get_tensor("weights"), float(file.get_tensor("bias").item()))
        if classifier.weights.ndim != 1 or not np.isfinite([*classifier.weights, classifier.bias]).all():
            raise ValueError
        return TrainedDetector(Card.model_validate_json(card), classifier)
    except ValidationError as error:
        raise MorphkitError(f"{path}: its card is damaged ({explain(error)})") from None
    except (SafetensorError, KeyError, ValueError, TypeError):
        raise MorphkitError(f"{path}: not a whole detector that morphkit trained") from None
