"""Face recognisers: aligned crops in, templates out."""

from pathlib import Path
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from morphkit.errors import MorphkitError
from morphkit.recognition.matcher import Matcher
from morphkit.recognition.returned import ReturnedScores
from morphkit.settings import build

KINDS = {
    "sface": "morphkit.recognition.sface:SFace",
    "dlib": "morphkit.recognition.dlib_models:DlibResNet",
    "densenet": "morphkit.recognition.dlib_models:DenseNet",
    "lbp": "morphkit.recognition.lbp:Lbp",
    "arcface": "morphkit.recognition.margin:ArcFace",
    "elasticface": "morphkit.recognition.margin:ElasticFace",
    "adaface": "morphkit.recognition.margin:AdaFace",
    "magface": "morphkit.recognition.margin:MagFace",
    "command": "morphkit.recognition.command:Command",
    "scores": "morphkit.recognition.returned:ReturnedScores",
    "onnx": "morphkit.recognition.onnx_model:Onnx",
}

Comparator = Literal["cosine", "euclidean"]


class Embedder(Protocol):
    """Any model that turns a batch into vectors."""

    def embed(self, batch: NDArray[Any], /) -> NDArray[np.float32]:
        """N inputs in, N x D out."""


@runtime_checkable
class Recognizer(Protocol):
    @property
    def alignment(self) -> str:
        """The crop that it takes: "dlib" (150 px) or "arcface" (112 px)."""

    @property
    def metric(self) -> Comparator:
        """Cosine similarity or Euclidean distance."""

    def embed(self, crops: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Aligned N x H x W x 3 uint8 RGB in, N x D out."""


INTERFACES = (Recognizer, Matcher, ReturnedScores)


def load_recognizer(kind: str, weights: Path | str | None = None, **options: Any) -> Recognizer:
    """A built-in recogniser, or a user's `module:Class`. `weights` replaces the default file, if it has one."""
    return build(KINDS, kind, options if weights is None else {"weights": weights, **options})


def check_crops(crops: NDArray[np.uint8], side: int) -> NDArray[np.uint8]:
    crops = np.asarray(crops)
    if crops.dtype != np.uint8 or crops.shape[1:] != (side, side, 3):
        raise MorphkitError(f"need N x {side} x {side} x 3 uint8 crops, not {crops.shape} {crops.dtype}")
    return crops
