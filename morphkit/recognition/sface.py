"""SFace, a margin-loss recogniser that is free for any use."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from morphkit.assets import Download, Requirement
from morphkit.device import chosen_precision
from morphkit.errors import MorphkitError
from morphkit.recognition import Comparator, check_crops
from morphkit.settings import Settings

_WEIGHTS = Download(
    "opencv/opencv_zoo/966be4cb6eefc2a4f586ed0581bf4bbaa2533070/models/face_recognition_sface/"
    "face_recognition_sface_2021dec_int8bq.onnx",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    hub="opencv/face_recognition_sface",  # GitHub serves only a Git LFS pointer
)


class SFace(Settings):
    alignment: ClassVar[str] = "arcface"
    metric: ClassVar[Comparator] = "cosine"

    weights: Path | None = None
    precision: Literal["auto", "float32", "float16", "bfloat16"] = "float32"

    def weight_files(self) -> list[Path]:
        return [self.weights or _WEIGHTS.fetch()]

    def requirements(self) -> list[Requirement]:
        terms = "Apache-2.0; its training set is not documented"
        return [_WEIGHTS.requirement("OpenCV's SFace", terms, self.weights, commercial=True)]

    @cached_property
    def network(self) -> Any:
        [path] = self.weight_files()
        import torch

        from morphkit.networks.batches import ready
        from morphkit.networks.sface import load_sface

        return ready(load_sface(path, getattr(torch, chosen_precision(self.precision))))

    def embed(self, crops: NDArray[np.uint8]) -> NDArray[np.float32]:
        network, crops = self.network, check_crops(crops, 112)
        from morphkit.networks.batches import run_batched

        templates = run_batched(network, crops, cpu_batch=4 if chosen_precision(self.precision) == "float32" else 8)
        if not np.isfinite(templates).all():  # it would otherwise count as the photo's failure to acquire
            raise MorphkitError(f"sface: the network overflows in {self.precision}")
        return templates
