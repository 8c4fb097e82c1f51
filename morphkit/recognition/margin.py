"""The four margin-loss recognisers, from their makers' own files."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator, model_validator

from morphkit.assets import HubFile, Requirement
from morphkit.errors import MorphkitError
from morphkit.networks.published import WEIGHTS, Published
from morphkit.recognition import Comparator, check_crops
from morphkit.settings import Settings

_MS1MV2 = "its training set, MS1MV2, is for non-commercial research"
_CVLFACE = r"minchul/cvlface_adaface_\w+"  # the repositories of AdaFace's authors on Hugging Face


class _MarginRecognizer(Settings):
    alignment: ClassVar[str] = "arcface"
    metric: ClassVar[Comparator] = "cosine"
    kind: ClassVar[str]
    published: ClassVar[Published]

    weights: Path | str
    precision: Literal["float32", "float16", "bfloat16"] = "float32"
    mirror: bool = False
    restricted: bool = True

    def weight_files(self) -> list[Path]:
        return [self.published.found(Path(self.weights))]

    def requirements(self) -> list[Requirement]:
        return [self.published.requirement(Path(self.weights))]

    @cached_property
    def network(self) -> Any:
        [path] = self.weight_files()
        import torch

        from morphkit.networks.batches import ready
        from morphkit.networks.iresnet import accelerate, load_iresnet

        return ready(accelerate(load_iresnet(self.kind, path, self.published.what), getattr(torch, self.precision)))

    def vectors(self, crops: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The network's outputs before normalising.

        For AdaFace and MagFace, their length measures a photo's quality.
        """
        network, crops = self.network, check_crops(crops, 112)
        from morphkit.networks.batches import run_batched

        vectors = run_batched(network, crops, cpu_batch=4)
        if self.mirror:
            vectors += run_batched(network, crops[:, :, ::-1], cpu_batch=4)
        if not np.isfinite(vectors).all():  # it would otherwise count as the photo's failure to acquire
            raise MorphkitError(
                f"{self.weights}: the network overflows in {self.precision}; check the weights and `precision`"
            )
        return vectors

    def embed(self, crops: NDArray[np.uint8]) -> NDArray[np.float32]:
        return self.vectors(crops)


class ArcFace(_MarginRecognizer):
    kind: ClassVar[str] = "arcface"
    published: ClassVar[Published] = Published(
        "ArcFace's glint360k_cosface_r100_fp16_0.1/backbone.pth",
        "https://1drv.ms/u/s!AswpsDO2toNKq0lWY69vN58GR6mw (deepinsight/insightface, arcface_torch)",
        "non-commercial research only",
    )

    weights: Path = WEIGHTS / "arcface/backbone.pth"


class ElasticFace(_MarginRecognizer):
    kind: ClassVar[str] = "elasticface"
    published: ClassVar[Published] = Published(
        "ElasticFace's 295672backbone.pth",
        "https://drive.google.com/drive/folders/1q3ws_BQLmgXyiy2msvHummXq4pRqc1rx (fdbtrs/ElasticFace, Arc variant)",
        "CC BY-NC-SA 4.0",
    )

    weights: Path = WEIGHTS / "elasticface/295672backbone.pth"


class AdaFace(_MarginRecognizer):
    kind: ClassVar[str] = "adaface"
    published: ClassVar[Published] = Published(
        "AdaFace's adaface_ir101_ms1mv2.ckpt",
        "https://drive.google.com/file/d/1m757p4-tUU5xlSHLaO04sqnhvqankimN (mk-minchul/AdaFace)",
        f"the repository is MIT; {_MS1MV2}",
    )

    weights: Path | str = WEIGHTS / "adaface/adaface_ir101_ms1mv2.ckpt"  # text names a repository
    sha256: str | None = Field(None, pattern="^[0-9a-f]{64}$")  # pins that repository's file

    @field_validator("weights", mode="plain")
    @classmethod
    def _file_or_repository(cls, value: Any) -> Path | str:
        if not isinstance(value, Path | str):
            raise ValueError("must be a file, or the name of a CVLface repository")
        name = Path(value).as_posix()
        return name if re.fullmatch(_CVLFACE, name) else Path(value)

    @model_validator(mode="after")
    def _pins_a_repository(self) -> Self:
        if self.sha256 and isinstance(self.weights, Path):
            raise ValueError("`sha256` is only for a download, but `weights` names a local file; remove `sha256`")
        return self

    def weight_files(self) -> list[Path]:
        if isinstance(self.weights, Path):
            return super().weight_files()
        return [HubFile(self.weights, self.sha256).fetch()]

    def requirements(self) -> list[Requirement]:
        if isinstance(self.weights, Path):
            return super().requirements()
        terms = "those of its training set, which is for non-commercial research"
        return [HubFile(self.weights, self.sha256).requirement("CVLface's AdaFace", terms, commercial=False)]

    def embed(self, crops: NDArray[np.uint8]) -> NDArray[np.float32]:
        vectors = self.vectors(crops)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class MagFace(_MarginRecognizer):
    kind: ClassVar[str] = "magface"
    published: ClassVar[Published] = Published(
        "MagFace's magface_epoch_00025.pth",
        "https://drive.google.com/file/d/1Bd87admxOZvbIOAyTkGEntsEz3fyMt7H (IrvingMeng/MagFace)",
        f"the repository is Apache-2.0; {_MS1MV2}",
    )

    weights: Path = WEIGHTS / "magface/magface_epoch_00025.pth"
