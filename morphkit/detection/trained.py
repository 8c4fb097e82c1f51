"""A trained detector's file: safetensors, with a JSON card that says what it is. Loading it runs no code."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from morphkit.detection import Fitted, NetworkState
from morphkit.detection.card import Card
from morphkit.detection.familiarity import Familiarity
from morphkit.detection.training import Classifier
from morphkit.errors import MorphkitError
from morphkit.files import write_bytes
from morphkit.settings import Settings, explain

FORMAT = 3  # raise it when the card, the framing or a built-in detector's features change
SUFFIX = ".safetensors"
_CARD, _VERSION, _FAMILIAR, _NETWORK = "morphkit_detector", "format", "familiarity.", "network."


class TrainedDetector(NamedTuple):
    card: Card
    classifier: Classifier
    familiarity: Familiarity | None = None  # format 1 has none
    network: NetworkState | None = None  # of a detector that was trained end to end

    def judge(self, features: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Each image's score, and whether it is unlike those of the training."""
        if features.shape[1] != (expected := len(self.classifier.weights)):
            kind = self.card.detector.kind
            raise MorphkitError(f"{kind} gives {features.shape[1]} features, but was trained with {expected}")
        distances = self.familiarity.distance(features) if self.familiarity else np.zeros(len(features))
        return self.classifier.score(features), distances > 1


def tensors_of(fitted: Fitted) -> dict[str, NDArray[Any]]:
    tensors = {
        "weights": fitted.classifier.weights,
        "bias": np.array([fitted.classifier.bias]),
        **{_NETWORK + name: values for name, values in (fitted.network or {}).items()},
    }
    if fitted.familiarity:
        tensors |= {_FAMILIAR + name: values for name, values in asdict(fitted.familiarity).items()}
    return tensors


def save_trained(path: Path, trained: TrainedDetector) -> None:
    tensors = tensors_of(Fitted(trained.classifier, trained.familiarity, trained.network))
    write_bytes(path, save(tensors | {_VERSION: np.array([FORMAT])}, {_CARD: trained.card.model_dump_json()}))


def _under(prefix: str, tensors: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    return {name.removeprefix(prefix): values for name, values in tensors.items() if name.startswith(prefix)}


def fitted_of(tensors: dict[str, NDArray[Any]]) -> Fitted:
    """The inverse of `tensors_of`. Raises `KeyError` or `ValueError` if the tensors are not whole."""
    classifier, familiar = Classifier(tensors["weights"], float(tensors["bias"].item())), _under(_FAMILIAR, tensors)
    familiarity = Familiarity(**familiar) if familiar else None
    if classifier.weights.ndim != 1 or not all(np.isfinite(values).all() for values in tensors.values()):
        raise ValueError
    if familiarity and not familiarity.fits(len(classifier.weights)):
        raise ValueError
    return Fitted(classifier, familiarity, _under(_NETWORK, tensors) or None)


def load_trained(path: Path) -> TrainedDetector:
    if not path.is_file():
        raise MorphkitError(f"{path}: no such file")
    try:
        with safe_open(path, "np") as file:
            card = (file.metadata() or {})[_CARD]
            if not 1 <= (version := file.get_tensor(_VERSION).item()) <= FORMAT:
                raise MorphkitError(f"{path}: has format {version}, and this morphkit reads up to {FORMAT}; upgrade it")
            names = file.keys()
            if version == 2 and any(name.startswith(_NETWORK) for name in names):
                raise MorphkitError(
                    f"{path}: a development version trained this network at another scale; train it again"
                )
            tensors = {name: file.get_tensor(name) for name in names}
            return TrainedDetector(Card.model_validate_json(card), *fitted_of(tensors))
    except ValidationError as error:
        raise MorphkitError(f"{path}: its card is damaged ({explain(error)})") from None
    except (SafetensorError, KeyError, ValueError, TypeError):
        raise MorphkitError(f"{path}: not a whole detector that morphkit trained") from None


class Trained(Settings):
    """The kind `trained`: a detector that another study saved, tested as it is."""

    weights: Path
    trust: tuple[str, ...] = ()  # each `module:Class` that it may run
    base_weights: Path | None = None  # its backbone's or recogniser's file, if that has moved
