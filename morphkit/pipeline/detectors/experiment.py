"""One detector on one dataset: its trials, its folds, and the record of a run."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.detection import Demorpher, FeatureDetector, TemplateDetector
from morphkit.detection.folds import Folds
from morphkit.detection.training import OneClassError
from morphkit.errors import MorphkitError
from morphkit.pipeline.detectors.documents import gather_documents, with_files
from morphkit.pipeline.detectors.features import Describer
from morphkit.pipeline.detectors.viewing import Viewer
from morphkit.study.components import Component, Study
from morphkit.study.detector_model import DetectorModel, model_of
from morphkit.study.detector_scores import DetectorRun, FoldSizes
from morphkit.study.detector_trials import Documents, Sources, Trial, morph_methods, plan_trials
from morphkit.study.embedding import precision_of
from morphkit.study.image_sets import IndexEntry
from morphkit.study.layout import DIGITAL
from morphkit.study.plan import ComparisonPlan


def _shares_images(detector: Component[Any]) -> bool:
    """Whether a detector is built in, and takes its features from each document alone, as others do."""
    if any(each and each.user_code for each in (detector, detector.recognizer)):
        return False
    return isinstance(detector.model, FeatureDetector | TemplateDetector) and not isinstance(detector.model, Demorpher)


class Experiment:
    def __init__(self, study: Study, dataset: str, name: str) -> None:
        self.study, self.dataset, self.plan = study, dataset, ComparisonPlan.read(dataset)
        self.detector, self.settings, self.seed = study.detectors[name], study.params.detection, study.params.seed
        self.simulations = [medium.name for medium in study.media.values() if medium.traits.simulated]

    def owners(self, images: Sequence[Trial | IndexEntry]) -> NDArray[np.int64]:
        """The two subjects of each image.

        A warped bona fide has its partner's shape in it, so it belongs to both, as a morph does.
        """
        subjects = [who for image in images for who in (image.subject, image.partner or image.subject)]
        return self.plan.numbers(subjects).reshape(-1, 2)

    def folds(self, most: int | None = None) -> Folds:
        strata = [f"{entry.gender}/{entry.ethnicity}" for entry in self.plan.subjects.values()]
        try:
            return Folds(strata, self.settings.groups, self.seed, most)
        except MorphkitError as error:
            raise OneClassError(f"too few subjects for the folds: {error}; see detection.groups") from None

    @contextmanager
    def documents(self) -> Iterator[Documents]:
        """The images of both classes. The warps last until the block ends.

        They are in the study, as they are faces, and at a fixed place, so that a rerun clears them.
        """
        if not (morph_methods(self.plan) and self.plan.references):
            raise OneClassError("one class only: it needs morphs and references that every medium has")
        scratch = Path(".morphkit/warped", self.dataset, self.detector.name).absolute()
        try:
            yield gather_documents(self.study, self.dataset, self.plan, scratch)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def trials(self, documents: Documents, *, differential: bool) -> tuple[list[Trial], list[Sources]]:
        lives = with_files(self.dataset, DIGITAL, self.plan.probes) if differential else []
        planned = plan_trials(documents, lives, self.settings, self.seed)
        return [trial for trial, _ in planned], [sources for _, sources in planned]

    def _describer(self, detector: Component[Any], model: DetectorModel, **options: Any) -> Describer:
        finder = model.trained.card.landmarks if model.trained else self.study.finder
        recipes = [(each.stamp, each.weights) for each in (detector, detector.recognizer) if each]
        return Describer(detector.name, model, Viewer(finder), *recipes, **options)

    def _others(self) -> list[Describer]:
        others = []
        for detector in filter(_shares_images, self.study.detectors.values()):
            if detector is not self.detector:
                with suppress(MorphkitError):  # such as a failed download, which its own stage will report
                    others.append(self._describer(detector, model_of(detector)))
        return others

    def describer(self, model: DetectorModel) -> Describer:
        """What gives the detector's features. A saved one sees faces through the finder that it was trained with."""
        return self._describer(self.detector, model, others=self._others if _shares_images(self.detector) else list)

    def sides(self, folds: Folds) -> Iterator[tuple[int, str, str]]:
        for fold in range(len(folds)):
            for subject, trains in zip(self.plan.subjects, folds.trains(fold), strict=True):
                yield fold + 1, subject, "train" if trains else "test"

    def fold_sizes(self, folds: Folds) -> FoldSizes:
        owners = self.owners([morph for method in morph_methods(self.plan) for morph in self.plan.morphs[method]])
        trained = [int(folds.training(fold, owners).sum()) for fold in range(len(folds))]
        return FoldSizes(
            count=len(folds),
            subjects=int(np.any([~folds.trains(fold) for fold in range(len(folds))], axis=0).sum()),
            morphs=len(folds.tests(owners, np.ones(len(owners), bool)).rows),
            of_morphs=len(owners),
            fewest=min(trained),
            most=max(trained),
        )

    def record(self, device: str, **fields: Any) -> DetectorRun:
        own = self.detector
        usual = {"weights": (own.recognizer or own).weights, "differential": own.traits.differential}
        usual["precision"] = precision_of((own.recognizer or own).model)
        return DetectorRun(
            kind=own.kind,
            device=device,
            settings=self.settings,
            control=own.traits.control,
            **usual | fields,
        )
