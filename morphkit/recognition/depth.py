"""Recognisers of shape: depth maps in, templates out."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol, runtime_checkable

import cv2
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import Field

from morphkit.errors import MorphkitError
from morphkit.faces3d.depth_maps import PIXEL_MM, SIDE_PX, X_MM, Y_MM
from morphkit.faces3d.holes import fill_in
from morphkit.faces3d.sculpted import face_depth, steadiness
from morphkit.recognition import Comparator
from morphkit.recognition.discriminants import COMPONENTS, fit_discriminants
from morphkit.settings import Settings

KINDS = {
    "geometric": "morphkit.recognition.depth:Geometric",
    "lda": "morphkit.recognition.depth:Lda",
    "led3d": "morphkit.recognition.depth:Led3D",
    "resnet34": "morphkit.recognition.depth:ResNet34",
    "inception_v3": "morphkit.recognition.depth:InceptionV3",
    "vgg16": "morphkit.recognition.depth:Vgg16",
    "mobilenet_v2": "morphkit.recognition.depth:MobileNetV2",
}


@runtime_checkable
class DepthRecognizer(Protocol):
    @property
    def metric(self) -> Comparator:
        """Cosine similarity or Euclidean distance."""

    def embed(self, maps: NDArray[np.float32]) -> NDArray[np.float32]:
        """N x 128 x 128 depth maps in millimetres in, N x D out."""


INTERFACES = (DepthRecognizer,)

_STRIDE = 2


def _check_maps(maps: NDArray[Any]) -> NDArray[np.float32]:
    maps = np.asarray(maps)
    if maps.dtype.kind != "f" or maps.shape[1:] != (SIDE_PX, SIDE_PX):
        raise MorphkitError(f"need N x {SIDE_PX} x {SIDE_PX} depth maps in mm, not {maps.shape} {maps.dtype}")
    return maps.astype(np.float32, copy=False)


@cache
def _steady_region() -> tuple[NDArray[Any], ...]:
    """The mean face, the pixels used, their weights, and a basis of what small rigid moves do to them."""
    mean = face_depth(X_MM, Y_MM[:, 0])
    down, right = np.gradient(cv2.GaussianBlur(mean, (0, 0), 1.5), PIXEL_MM)
    normals = np.dstack([-right, down, np.ones_like(mean)])
    weights = steadiness(X_MM, Y_MM) / (normals**2).sum(2) * (np.sqrt(X_MM**2 + Y_MM**2 + mean**2) < 72)
    used = np.zeros(mean.shape, bool)
    used[::_STRIDE, ::_STRIDE] = weights[::_STRIDE, ::_STRIDE] > 0
    roots = np.sqrt(weights[used] / weights[used].sum())
    moves = np.dstack([normals, np.cross(np.dstack(np.broadcast_arrays(X_MM, Y_MM, mean)), normals)])
    return mean, used, roots, np.linalg.qr(moves[used] * roots[:, None])[0]


class Geometric(Settings):
    """A depth recogniser.

    Needs no training. A distance is the RMS gap in mm between two aligned faces, where a smile moves little.
    """

    group: ClassVar[str] = "depth"
    metric: ClassVar[Comparator] = "euclidean"
    uses_torch: ClassVar[bool] = False

    def embed(self, maps: NDArray[np.float32]) -> NDArray[np.float32]:
        mean, used, roots, rigid = _steady_region()
        templates = np.empty((len(maps), len(roots)), np.float32)
        for template, depth in zip(templates, _check_maps(maps), strict=True):
            gaps = fill_in((depth - mean).astype(np.float32)[..., None], ~np.isnan(depth), np.ones(mean.shape, bool))
            weighted = cv2.GaussianBlur(gaps, (0, 0), 1)[used] * roots
            template[:] = weighted - rigid @ (weighted @ rigid)
        return templates


class Lda(Settings):
    """A depth recogniser: `Geometric`'s template on the axes that best tell training subjects apart.

    The best axes come first, so the start of a template is the template for fewer dimensions.
    """

    group: ClassVar[str] = "depth"
    metric: ClassVar[Comparator] = "euclidean"
    uses_torch: ClassVar[bool] = False

    dimensions: int = Field(20, ge=1, le=COMPONENTS)
    heads: int = Field(400, ge=2, le=4000)  # model heads to train on, if the dataset has no training scans
    weights: Path | None = None

    def train(self, identities: Sequence[NDArray[Any]]) -> bytes:
        """A weights file, from each training subject's depth maps."""
        mean, axes = fit_discriminants([Geometric().embed(maps) for maps in identities], self.dimensions)
        return safetensors.numpy.save({"mean": mean, "axes": np.ascontiguousarray(axes)})

    @cached_property
    def _projection(self) -> tuple[NDArray[Any], NDArray[Any]]:
        if self.weights is None:
            raise MorphkitError("lda has no public weights: set `weights`, or let a study train it")
        try:
            stored = safetensors.numpy.load(self.weights.read_bytes())
            mean, axes = stored["mean"], stored["axes"]
        except (safetensors.SafetensorError, KeyError):
            raise MorphkitError(f"{self.weights}: not the weights.safetensors of a trained lda") from None
        if axes.shape[1] < self.dimensions:
            raise MorphkitError(f"{self.weights}: it has {axes.shape[1]} dimensions, not {self.dimensions}")
        return mean, axes[:, : self.dimensions]

    def embed(self, maps: NDArray[np.float32]) -> NDArray[np.float32]:
        mean, axes = self._projection
        return ((Geometric().embed(maps) - mean) @ axes).astype(np.float32)


class NetworkRecognizer(Settings):
    """A depth recogniser that is a network. A study trains it unless `weights` are given."""

    architecture: ClassVar[str]
    group: ClassVar[str] = "depth"
    metric: ClassVar[Comparator] = "cosine"

    weights: Path | None = None
    steps: int = Field(2000, ge=1, le=1_000_000)

    @cached_property
    def network(self) -> Any:
        from morphkit.networks.batches import ready
        from morphkit.networks.depth import load_network

        if self.weights is None:
            raise MorphkitError(f"{self.architecture} has no public weights: set `weights`, or let a study train it")
        return ready(load_network(self.architecture, self.weights))

    def embed(self, maps: NDArray[np.float32]) -> NDArray[np.float32]:
        from morphkit.networks.batches import run_batched

        return run_batched(self.network, _check_maps(maps), cpu_batch=8)


class Led3D(NetworkRecognizer):
    architecture: ClassVar[str] = "led3d"


class ResNet34(NetworkRecognizer):
    architecture: ClassVar[str] = "resnet34"


class InceptionV3(NetworkRecognizer):
    architecture: ClassVar[str] = "inception_v3"


class Vgg16(NetworkRecognizer):
    architecture: ClassVar[str] = "vgg16"


class MobileNetV2(NetworkRecognizer):
    architecture: ClassVar[str] = "mobilenet_v2"
