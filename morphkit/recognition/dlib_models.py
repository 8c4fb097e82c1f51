"""The two recognisers that take dlib's face chip, run in torch."""

import bz2
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from morphkit.assets import Download, Requirement, dlib_model
from morphkit.errors import MorphkitError
from morphkit.recognition import Comparator, check_crops
from morphkit.settings import Settings

_DENSENET = Download(
    "davisking/dlib-models/fd81b6308a6a73d4ce08859eb2f4b628a21e27a2/face_recognition_densenet_model_v1.dat.bz2",
    "b822cb530a850538b10ee47265f38b1c49f8dc113add2f389fe8c2cd72ec78db",
)


class _ChipRecognizer(Settings):
    alignment: ClassVar[str] = "dlib"
    metric: ClassVar[Comparator] = "euclidean"
    architecture: ClassVar[str]

    weights: Path | None = None

    def weight_files(self) -> list[Path]:
        raise NotImplementedError

    @cached_property
    def network(self) -> Any:
        from morphkit.networks import dlib_nets
        from morphkit.networks.batches import ready

        [path] = self.weight_files()
        data = path.read_bytes()
        try:
            network = getattr(dlib_nets, self.architecture)(bz2.decompress(data) if path.suffix == ".bz2" else data)
        except (ValueError, IndexError, RuntimeError, OSError) as error:
            raise MorphkitError(f"{path}: not a whole dlib face {self.architecture} file ({error})") from None
        return ready(network)

    def embed(self, crops: NDArray[np.uint8]) -> NDArray[np.float32]:
        from morphkit.networks.batches import run_batched

        return run_batched(self.network, check_crops(crops, 150))


class DlibResNet(_ChipRecognizer):
    architecture: ClassVar[str] = "resnet"

    def weight_files(self) -> list[Path]:
        return [self.weights or dlib_model("dlib_face_recognition_resnet_model_v1")]

    def requirements(self) -> list[Requirement]:
        present = self.weight_files()[0].is_file()
        return [
            Requirement(
                "dlib's ResNet", present, "the package face_recognition_models", "public domain", commercial=True
            )
        ]


class DenseNet(_ChipRecognizer):
    architecture: ClassVar[str] = "densenet"

    def weight_files(self) -> list[Path]:
        return [self.weights or _DENSENET.fetch()]

    def requirements(self) -> list[Requirement]:
        return [_DENSENET.requirement("BAREL's DenseNet", "MIT", self.weights, commercial=True)]
