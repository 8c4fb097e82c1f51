"""One detector on one dataset: its examples, its folds, and each training."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from morphkit.detection import PretrainedDetector
from morphkit.detection.folds import Folds
from morphkit.detection.trained import Card, ModelRecord, TrainedOn
from morphkit.detection.training import Examples, OneClassError
from morphkit.errors import MorphkitError
from morphkit.pipeline.detectors.documents import gather_documents, with_files
from morphkit.pipeline.detectors.features import describe
from morphkit.study.components import Component, Study
from morphkit.study.detector_scores import FoldSizes
from morphkit.study.detector_trials import WARPED, Training, Trial, morph_methods, plan_trials
from morphkit.study.layout import BONA_FIDE, DIGITAL
from morphkit.study.plan import ComparisonPlan


def owners_of(plan: ComparisonPlan, trials: list[Trial]) -> NDArray[np.int64]:
    """The two subjects of each trial.

    A warped bona fide has its partner's shape in it, so it belongs to both, as a morph does.
    """
    subjects = [who for trial in trials for who in (trial.subject, trial.partner or trial.subject)]
    return plan.numbers(subjects).reshape(-1, 2)


@contextmanager
def _scratch(dataset: str, name: str) -> Iterator[Path]:
    """A folder for the warps.

    It is in the study, as it holds faces, and at a fixed place, so that a rerun clears it.
    """
    folder = Path(".morphkit/warped", dataset, name).absolute()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _record(component: Component[object]) -> ModelRecord:
    return ModelRecord(kind=component.kind, settings=component.options, weights=component.weights)


class Experiment:
    def __init__(self, study: Study, dataset: str, plan: ComparisonPlan, name: str) -> None:
        self.study, self.dataset, self.plan = study, dataset, plan
        self.detector = detector = study.detectors[name]
        self.simulations = [medium.name for medium in study.media.values() if medium.traits.simulated]
        if not (morph_methods(plan) and plan.references):
            raise OneClassError("one class only: it needs morphs and references that every medium has")
        self.folds = None if isinstance(detector.model, PretrainedDetector) else self._folds()
        lives = with_files(dataset, DIGITAL, plan.probes) if detector.traits.differential else []
        with _scratch(dataset, name) as scratch:
            planned = plan_trials(gather_documents(study, dataset, plan, scratch), lives)
            features, self.failures, self.device = describe(detector, [files for _, files in planned])
        self.trials = [trial for trial, _ in planned]
        self.examples = Examples(
            features,
            np.array([not failure for failure in self.failures]),
            np.array([trial.is_morph for trial in self.trials]),
            owners_of(plan, self.trials),
            np.array([trial.medium for trial in self.trials]),
        )

    def _folds(self) -> Folds:
        strata = [f"{entry.gender}/{entry.ethnicity}" for entry in self.plan.subjects.values()]
        try:
            return Folds(strata, self.study.params.detection.groups, self.study.params.seed)
        except MorphkitError as error:
            raise OneClassError(f"too few subjects for the folds: {error}; see detection.groups") from None

    def chosen(self, training: Training) -> NDArray[np.bool_]:
        return np.array([training.includes(trial) for trial in self.trials])

    def sides(self, folds: Folds) -> Iterator[tuple[int, str, str]]:
        for fold in range(len(folds)):
            for subject, trains in zip(self.plan.subjects, folds.trains(fold), strict=True):
                yield fold + 1, subject, "train" if trains else "test"

    def morph_counts(self, folds: Folds) -> FoldSizes:
        """How many digital morphs the folds train on; the rest have a contributor on the test side."""
        morphs = {trial._replace(live="") for trial in self.trials if trial.is_morph and trial.medium == DIGITAL}
        owners = owners_of(self.plan, list(morphs))
        trained = [int(folds.training(fold, owners).sum()) for fold in range(len(folds))]
        return FoldSizes(count=len(folds), morphs=len(morphs), fewest=min(trained), most=max(trained))

    def card(self, training: Training) -> Card:
        rows = self.chosen(training) & self.examples.usable
        images = {self.trials[row]._replace(live="") for row in np.flatnonzero(rows)}
        trained_on = TrainedOn(
            dataset=self.dataset,
            label=self.study.datasets[self.dataset].model.label,
            media=list(training.media),
            simulations=[medium for medium in training.media if medium in self.simulations],
            methods=sorted({image.set for image in images if image.is_morph}),
            subjects=len(np.unique(self.examples.owners[rows])),
            bona_fides=sum(image.set == BONA_FIDE for image in images),
            warped=sum(image.set == WARPED for image in images),
            morphs=sum(image.is_morph for image in images),
        )
        size = self.study.params.portrait.size
        recognizer = _record(self.detector.recognizer) if self.detector.recognizer else None
        return Card(
            detector=_record(self.detector),
            recognizer=recognizer,
            portrait_size=size,
            landmarks=self.study.finder,
            trained_on=trained_on,
        )
