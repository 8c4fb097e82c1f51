"""A network that is trained end to end: in a few of the folds, on all methods and then without each in turn."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from morphkit.cache import digest
from morphkit.detection import Fitted, NetworkDetector
from morphkit.detection.folds import Folds
from morphkit.detection.framing import surroundings
from morphkit.detection.training import OneClassError
from morphkit.errors import SampleError
from morphkit.faces.portrait import Portrait
from morphkit.morph2d.landmark import LandmarkMorpher
from morphkit.pipeline.detectors.cards import save_model, trained_on
from morphkit.pipeline.detectors.documents import with_files
from morphkit.pipeline.detectors.experiment import Experiment
from morphkit.pipeline.detectors.features import Described, Describer
from morphkit.pipeline.detectors.synthesis import Material
from morphkit.pipeline.detectors.viewing import Viewer
from morphkit.study.detector_model import DetectorModel
from morphkit.study.detector_scores import DetectorScores
from morphkit.study.detector_trials import Documents, Source, Sources, Training, Trial, leaving_each_out, morph_methods
from morphkit.study.embedding import device_of
from morphkit.study.image_sets import IndexEntry
from morphkit.study.layout import DIGITAL
from morphkit.study.progress import in_workers, track

_MOST_FACES = 4000  # of the photos, and of one method's morphs; each takes 250 kB of memory


def _face(viewer: Viewer, file: Path) -> Portrait | None:
    try:
        seen = viewer.see(Source(file))
    except SampleError:
        return None
    return surroundings(seen.image, seen.landmarks)


def _is_scored(training: Training, trial: Trial) -> bool:
    """A network without a method is only tested on that method, in unaltered digital images."""
    if not training.left_out:
        return True
    return trial.training_medium == DIGITAL and (not trial.is_morph or trial.set == training.left_out)


class NetworkTrainer:
    def __init__(self, experiment: Experiment, network: NetworkDetector, folds: Folds) -> None:
        self.experiment, self.network, self.folds = experiment, network, folds
        self.viewer = Viewer(experiment.study.finder)
        whole = Training((DIGITAL,))
        self.trainings = [whole, *leaving_each_out(whole, experiment.plan)]

    def _faces(self, fold: int, entries: Sequence[IndexEntry]) -> list[tuple[IndexEntry, Portrait]]:
        """The faces among some digital images that show nobody whom the fold tests."""
        experiment = self.experiment
        allowed = self.folds.training(fold, experiment.owners(entries))
        chosen = [entry for entry, trains in zip(entries, allowed, strict=True) if trains]
        chosen = sorted(chosen, key=lambda entry: digest(experiment.seed, entry.name))[:_MOST_FACES]
        files = [file for _, file in with_files(experiment.dataset, DIGITAL, chosen)]
        faces = in_workers(partial(_face, self.viewer), files, "Faces to train on")
        return [(entry, face) for entry, face in zip(chosen, faces, strict=True) if face]

    def material(self, fold: int) -> Material:
        """What the fold may learn from."""
        plan, photos, morphers, stored = self.experiment.plan, dict[str, list[Portrait]](), {}, {}
        for entry, face in self._faces(fold, [*plan.references, *plan.probes]):
            photos.setdefault(entry.subject, []).append(face)
        for method in morph_methods(plan):
            if isinstance(morpher := self.experiment.study.methods[method].model, LandmarkMorpher):
                morphers[method] = morpher
            else:
                stored[method] = [face.image for _, face in self._faces(fold, plan.morphs[method])]
                if not stored[method]:
                    raise OneClassError(f"fold {fold + 1} has no morph of {method} to train on; add pairs")
        if len(photos) < 2:
            raise OneClassError(f"fold {fold + 1} has fewer than two subjects to train on")
        return Material(list(photos.values()), morphers, stored)

    def _tested(self, documents: Documents) -> Documents:
        """The documents that some fold has not seen."""
        tested = {}
        for key, images in documents.items():
            owners = self.experiment.owners([entry for entry, _ in images])
            tested[key] = [images[row] for row in self.folds.tests(owners, np.ones(len(images), bool)).rows]
        return tested

    def _fit(self, material: Material, fold: int, training: Training) -> Fitted:
        name = f"Training {self.experiment.detector.name}@{training}, fold {fold + 1}"
        seed = int(digest(self.experiment.seed, fold)[:8], 16)
        own = material.without(training.left_out)
        return self.network.fit(own.draw, replace(own, varied=False).draw, seed, lambda steps, n: track(steps, name, n))

    def _describe(self, fitted: Fitted, sources: list[Sources]) -> Described:
        assert fitted.network is not None
        own = self.experiment.detector
        model = DetectorModel(own.kind, self.network.restored(fitted.network))
        return Describer(own.name, model, self.viewer, digest(*fitted.network.values())).describe(sources)

    def run(self, models: Path) -> DetectorScores:
        """Every training's scores. The networks that it saves are the first fold's."""
        experiment, first = self.experiment, dict[Training, tuple[Fitted, int]]()
        with experiment.documents() as documents:
            planned, sources = experiment.trials(self._tested(documents), differential=False)
            tests = self.folds.tests(experiment.owners(planned), np.array([trial.is_morph for trial in planned]))
            trials, failures = [planned[row] for row in tests.rows], np.full(len(tests.rows), "", object)
            if not any(trial.is_morph for trial in trials):
                raise OneClassError("its folds have no morph to test; add pairs, or raise its `folds`")
            values = {str(training): np.full(len(trials), np.nan) for training in self.trainings}
            for fold in range(len(self.folds)):
                material = self.material(fold)
                for training in self.trainings:
                    fitted = self._fit(material, fold, training)
                    own = np.flatnonzero((tests.folds == fold) & [_is_scored(training, trial) for trial in trials])
                    features, reasons, _ = self._describe(fitted, [sources[row] for row in tests.rows[own]])
                    values[str(training)][own] = fitted.classifier.score(features(np.arange(len(own))))
                    failures[own] = reasons
                    first.setdefault(training, (fitted, len(material.photos)))
        record = experiment.record(device_of(self.network), end_to_end=True, folds=experiment.fold_sizes(self.folds))
        scores = DetectorScores(experiment.plan, record, trials, tests.folds, failures.tolist(), values)
        for training, (fitted, subjects) in first.items():
            methods = list(filter(training.has_method, morph_methods(experiment.plan)))
            counts = Material.counts(self.network.images_per_class)
            seen = trained_on(experiment, training, methods, subjects=subjects, **counts)
            save_model(experiment, scores, training, fitted, seen, models)
        return scores
