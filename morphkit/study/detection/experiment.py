"""One detector on one dataset: its examples, its folds, and each training."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.detection import is_differential, is_pretrained
from morphkit.detection.folds import Folds
from morphkit.detection.trained import Card, Part, TrainedOn
from morphkit.detection.training import Examples, OneClassError
from morphkit.errors import MorphkitError
from morphkit.study.detection.documents import gather_documents, with_files
from morphkit.study.detection.features import describe
from morphkit.study.detection.trials import WARPED, Training, Trial, morph_methods, plan_trials
from morphkit.study.evaluation.protocol import Protocol
from morphkit.study.layout import BONA_FIDE, DIGITAL
from morphkit.study.params import Params
from morphkit.study.stamps import weight_digests


def owners_of(protocol: Protocol, trials: list[Trial]) -> NDArray[np.int64]:
    """A warped bona fide has its partner's shape in it, so it belongs to both, as a morph does."""
    subjects = [who for trial in trials for who in (trial.subject, trial.partner or trial.subject)]
    return protocol.numbers(subjects).reshape(-1, 2)


@contextmanager
def _scratch(dataset: str, name: str) -> Iterator[Path]:
    """In the study, as it holds faces; at a fixed place, so that a run clears what a killed one left."""
    folder = Path(".morphkit/warped", dataset, name).absolute()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _part(params: Params, section: str, name: str) -> Part:
    settings = params.options(section, name)
    return Part(kind=params.kind(section, name), settings=settings, weights=weight_digests(params, section, name))


class Experiment:
    def __init__(self, params: Params, dataset: str, protocol: Protocol, name: str) -> None:
        self.params, self.dataset, self.protocol = params, dataset, protocol
        detector = params.build("detectors", name)
        self.differential = is_differential(detector)
        if not (morph_methods(protocol) and protocol.references):
            raise OneClassError("one class only: it needs morphs and references that every medium has")
        self.folds = None if is_pretrained(detector) else self._folds()
        lives = with_files(dataset, DIGITAL, protocol.probes) if self.differential else []
        with _scratch(dataset, name) as scratch:
            planned = plan_trials(gather_documents(params, dataset, protocol, scratch), lives)
            features, self.failures, self.device = describe(params, name, [files for _, files in planned])
        self.trials = [trial for trial, _ in planned]
        self.examples = Examples(
            features,
            np.array([not failure for failure in self.failures]),
            np.array([trial.is_morph for trial in self.trials]),
            owners_of(protocol, self.trials),
            np.array([trial.medium for trial in self.trials]),
        )
        self.detector = _part(params, "detectors", name)
        self.recognizer = _part(params, "recognizers", detector.recognizer) if hasattr(detector, "compare") else None

    def _folds(self) -> Folds:
        strata = [f"{entry.gender}/{entry.ethnicity}" for entry in self.protocol.subjects.values()]
        try:
            return Folds(strata, self.params.detection.groups, self.params.seed)
        except MorphkitError as error:
            raise OneClassError(f"too few subjects for the folds: {error}; see detection.groups") from None

    def chosen(self, training: Training) -> NDArray[np.bool_]:
        return np.array([training.includes(trial) for trial in self.trials])

    def sides(self, folds: Folds) -> Iterator[tuple[int, str, str]]:
        for fold in range(len(folds)):
            for subject, trains in zip(self.protocol.subjects, folds.trains(fold), strict=True):
                yield fold + 1, subject, "train" if trains else "test"

    def morph_counts(self, folds: Folds) -> dict[str, Any]:
        """How many digital morphs the folds train on; the rest have a contributor on the test side."""
        morphs = {trial._replace(live="") for trial in self.trials if trial.is_morph and trial.medium == DIGITAL}
        owners = owners_of(self.protocol, list(morphs))
        trained = [int(folds.training(fold, owners).sum()) for fold in range(len(folds))]
        return {"count": len(folds), "morphs": len(morphs), "fewest": min(trained), "most": max(trained)}

    def card(self, training: Training) -> Card:
        rows = self.chosen(training) & self.examples.usable
        images = {self.trials[row]._replace(live="") for row in np.flatnonzero(rows)}
        trained_on = TrainedOn(
            dataset=self.dataset,
            label=getattr(self.params.build("datasets", self.dataset), "label", ""),
            media=list(training.media),
            methods=sorted({image.set for image in images if image.is_morph}),
            subjects=len(np.unique(self.examples.owners[rows])),
            bona_fides=sum(image.set == BONA_FIDE for image in images),
            warped=sum(image.set == WARPED for image in images),
            morphs=sum(image.is_morph for image in images),
        )
        size = self.params.portrait.size
        return Card(detector=self.detector, recognizer=self.recognizer, portrait_size=size, trained_on=trained_on)
