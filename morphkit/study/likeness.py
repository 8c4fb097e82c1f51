"""The recogniser by which a study tells who is who: it finds one person under two ids, and look-alikes to pair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from morphkit.assets import Requirement
from morphkit.recognition.dlib_models import DlibResNet
from morphkit.recognition.identities import DLIB_LIMITS, SFACE_LIMITS, Limits
from morphkit.recognition.sface import SFace
from morphkit.study.components import Study
from morphkit.study.embedding import Output, embed_files


@dataclass(frozen=True)
class Likeness:
    """dlib's recogniser with dlib's landmarks, and SFace with the mesh."""

    study: Study

    @property
    def recognizer(self) -> DlibResNet | SFace:
        return SFace() if self.study.finder == "mesh" else DlibResNet()

    @property
    def limits(self) -> Limits:
        return SFACE_LIMITS if self.study.finder == "mesh" else DLIB_LIMITS

    def requirements(self) -> list[Requirement]:
        """Its weights, if any dataset needs them."""
        datasets = [self.study.dataset(name).model for name in self.study.dataset_names]
        needed = any(not each.curated or each.pairs.rule == "similar" for each in datasets)
        return self.recognizer.requirements() if needed else []

    def templates(self, files: Sequence[Path]) -> Iterator[Output]:
        """Each file's template, to be compared by Euclidean distance; or why it has none."""
        recognizer = self.recognizer
        for each in embed_files(recognizer, files, "pairs", self.study.finder):
            yield each if isinstance(each, str) or recognizer.metric == "euclidean" else each / np.linalg.norm(each)
