"""The deep detector: the early stages of a pretrained timm network, frozen."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from morphkit.assets import HubFile, Requirement
from morphkit.detection.framing import crop
from morphkit.device import Precision, chosen_precision
from morphkit.settings import Settings

# Each model's SHA-256 and terms.
_PINNED = {
    "resnet18.a1_in1k": ("80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612", "Apache-2.0"),
    "resnet18.tv_in1k": ("694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81", "BSD-3-Clause"),
}
_UNKNOWN = "", "see its model card"

ModelName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class TimmModel(Settings):
    """A pretrained timm network, and where its weights are."""

    model: ModelName = "resnet18.a1_in1k"
    stages: int = Field(3, ge=1, le=24)
    weights: Path | None = None
    sha256: str | None = Field(None, pattern="^[0-9a-f]{64}$")

    @model_validator(mode="after")
    def _pinned(self) -> Self:
        if not (self.weights or self.sha256 or self.model in _PINNED):
            raise ValueError(f"{self.model} needs `weights`, or the `sha256` of its model.safetensors on Hugging Face")
        return self

    @property
    def _download(self) -> HubFile:
        return HubFile(f"timm/{self.model}", self.sha256 or _PINNED.get(self.model, _UNKNOWN)[0])

    def weight_files(self) -> list[Path]:
        return [self.weights or self._download.fetch()]

    def requirements(self) -> list[Requirement]:
        terms = _PINNED.get(self.model, _UNKNOWN)[1]
        return [
            self._download.requirement(
                f"timm's {self.model}", terms, self.weights, commercial=self.model in _PINNED or None
            )
        ]


class Backbone(TimmModel):
    precision: Precision = "auto"

    @cached_property
    def network(self) -> Any:
        from morphkit.networks.backbone import load_backbone
        from morphkit.networks.batches import ready

        bfloat16 = chosen_precision(self.precision) == "bfloat16"
        return ready(load_backbone(self.model, self.weight_files()[0], self.stages, bfloat16=bfloat16))

    def features(self, portraits: NDArray[np.uint8]) -> NDArray[np.float32]:
        from morphkit.networks.batches import run_batched

        size = (self.network.side, self.network.side)
        heads = [cv2.resize(head, size, interpolation=cv2.INTER_AREA) for head in crop(portraits, "head")]
        return run_batched(self.network, np.stack(heads), cpu_batch=4)
