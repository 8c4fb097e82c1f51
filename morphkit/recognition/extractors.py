"""Feature extractors for FID and KID. Values from different extractors cannot be compared."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol, runtime_checkable

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.assets import Download, HubFile, Requirement
from morphkit.device import Precision, chosen_precision
from morphkit.images import Image
from morphkit.settings import Settings

KINDS = {
    "pytorch_fid": "morphkit.recognition.extractors:PytorchFid",
    "timm_inception": "morphkit.recognition.extractors:TimmInception",
}


@runtime_checkable
class Extractor(Protocol):
    def prepare(self, image: Image) -> NDArray[Any]:
        """A whole image as the model's input."""

    def embed(self, prepared: NDArray[Any]) -> NDArray[np.float32]:
        """N outputs of `prepare` in, N x D out."""


INTERFACES = (Extractor,)

_SIDE_PX = 299
# Its publisher states only the first digits of the hash, in the file's name.
_FID_WEIGHTS = Download(
    "mseitzer/pytorch-fid/releases/download/fid_weights/pt_inception-2015-12-05-6726825d.pth",
    "6726825d",
    host="https://github.com",
)
_TIMM_WEIGHTS = HubFile("timm/inception_v3.tv_in1k", "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb")


class _Inception(Settings):
    kind: ClassVar[str]
    what: ClassVar[str]
    default: ClassVar[Download | HubFile]

    weights: Path | None = None
    precision: Precision = "float32"

    def weight_files(self) -> list[Path]:
        return [self.weights or self.default.fetch()]

    def requirements(self) -> list[Requirement]:
        return [self.default.requirement(self.what, "Apache-2.0", self.weights, commercial=True)]

    @cached_property
    def network(self) -> Any:
        from morphkit.networks.batches import ready
        from morphkit.networks.inception import load_inception

        bfloat16 = chosen_precision(self.precision) == "bfloat16"
        return ready(load_inception(self.kind, self.weight_files()[0], bfloat16=bfloat16))

    def prepare(self, image: Image) -> NDArray[np.float32]:
        """The whole image at 299 px: bilinear and without anti-aliasing, as pytorch-fid does it."""
        return cv2.resize(image.astype(np.float32), (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_LINEAR) / 255

    def embed(self, prepared: NDArray[np.float32]) -> NDArray[np.float32]:
        """N outputs of `prepare` in, N x 2048 out."""
        from morphkit.networks.batches import run_batched

        return run_batched(self.network, prepared, cpu_batch=4)


class PytorchFid(_Inception):
    kind: ClassVar[str] = "pytorch_fid"
    what: ClassVar[str] = "pytorch-fid's Inception"
    default: ClassVar[Download | HubFile] = _FID_WEIGHTS


class TimmInception(_Inception):
    kind: ClassVar[str] = "timm_inception"
    what: ClassVar[str] = "timm's Inception-v3"
    default: ClassVar[Download | HubFile] = _TIMM_WEIGHTS

    precision: Precision = "auto"
