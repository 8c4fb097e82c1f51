"""A network that is trained end to end: in a few of the folds, on all methods and then without each in turn."""

from collections.abc import Sequence
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from morphkit.cache import Cache, digest
from morphkit.detection import Fitted, NetworkDetector
from morphkit.detection.folds import Folds
from morphkit.detection.trained import fitted_of, tensors_of
from morphkit.detection.training import OneClassError
from morphkit.device import describe_device
from morphkit.errors import SampleError
from morphkit.fingerprint import code_digest
from morphkit.pipeline.detectors.cards import save_model, trained_on
from morphkit.pipeline.detectors.documents import with_files
from morphkit.pipeline.detectors.experiment import Experiment
from morphkit.pipeline.detectors.features import Described, Describer
from morphkit.pipeline.detectors.synthesis import Material, Order, QuickMorpher, StoredMorph, make_examples, new_orders
from morphkit.pipeline.detectors.viewing import Viewer
from morphkit.study.detector_model import DetectorModel
from morphkit.study.detector_scores import DetectorScores
from morphkit.study.detector_trials import Documents, Source, Sources, Training, Trial, leaving_each_out, morph_methods
from morphkit.study.embedding import device_of, precision_of
from morphkit.study.image_sets import IndexEntry
from morphkit.study.layout import DIGITAL
from morphkit.study.progress import in_workers, track

_VIEWS_PER_EXAMPLE = 4  # in one training, on average
_MOST_EXAMPLES = 4000  # of all methods together; each takes 400 kB of memory


def _stored(viewer: Viewer, file: Path) -> StoredMorph | None:
    try:
        return StoredMorph(file, viewer.see(Source(file)).landmarks)
    except SampleError:
        return None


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

    def _trained_on(self, fold: int, entries: Sequence[IndexEntry]) -> list[tuple[IndexEntry, Path]]:
        """The digital images, among some, that show nobody whom the fold tests."""
        allowed = self.folds.training(fold, self.experiment.owners(entries))
        return with_files(self.experiment.dataset, DIGITAL, list(compress(entries, allowed)))

    def orders(self, fold: int) -> dict[str, list[Order]]:
        """For each method, the examples that the fold learns from."""
        plan, photos, orders = self.experiment.plan, dict[str, list[Path]](), {}
        for entry, file in self._trained_on(fold, [*plan.references, *plan.probes]):
            if entry.role == "reference" or entry.subject in photos:
                photos.setdefault(entry.subject, []).append(file)
        if len(photos) < 2:
            raise OneClassError(f"fold {fold + 1} has fewer than two subjects to train on")
        methods = morph_methods(plan)
        count = min(self.network.images_per_class // _VIEWS_PER_EXAMPLE, _MOST_EXAMPLES) // len(methods) + 1
        for method in methods:
            rng = np.random.default_rng(int(digest(self.experiment.seed, fold, method), 16))
            if isinstance(morpher := self.experiment.study.methods[method].model, QuickMorpher):
                orders[method] = new_orders(list(photos.values()), morpher, count, rng)
                continue
            morphs = self._trained_on(fold, plan.morphs[method])
            morphs = [(entry, file) for entry, file in morphs if entry.subject in photos and entry.partner in photos]
            morphs = [morphs[at] for at in rng.permutation(len(morphs))[:count]]
            found = in_workers(partial(_stored, self.viewer), [file for _, file in morphs], "Morphs to train on")
            orders[method] = [
                Order((photos[entry.subject][0], photos[entry.partner][0]), morph)
                for (entry, _), morph in zip(morphs, found, strict=True)
                if morph
            ]
            if not orders[method]:
                raise OneClassError(f"fold {fold + 1} has no morph of {method} to train on; add pairs")
        return orders

    def _tested(self, documents: Documents) -> Documents:
        """The documents that some fold has not seen."""
        tested = {}
        for key, images in documents.items():
            owners = self.experiment.owners([entry for entry, _ in images])
            tested[key] = [images[row] for row in self.folds.tests(owners, np.ones(len(images), bool)).rows]
        return tested

    def _fit(self, material: Material, fold: int, training: Training) -> Fitted:
        """A trained network. It is cached, since a new medium or condition changes nothing that it learns from."""
        detector, own = self.experiment.detector, material.without(training.left_out)
        name, seed = (
            f"Training {detector.name}@{training}, fold {fold + 1}",
            int(digest(self.experiment.seed, fold)[:8], 16),
        )

        def train() -> NDArray[np.uint8]:
            fitted = self.network.fit(own.draw, seed, lambda steps, count: track(steps, name, count))
            return np.frombuffer(save(tensors_of(fitted)), np.uint8)

        machine = describe_device(), precision_of(self.network)  # it trains here, even beside a cluster
        cache = Cache.named("trained", detector.stamp, detector.weights, code_digest(__name__), machine, seed)
        pixels = (digest(*example) for examples in own.examples.values() for example in examples)
        return fitted_of(load(cache.fetch(digest(*pixels), train).tobytes()))

    def _describe(self, fitted: Fitted, sources: list[Sources]) -> Described:
        assert fitted.network is not None
        own = self.experiment.detector
        model = DetectorModel(own.kind, self.network.restored(fitted.network))
        return Describer(
            own.name, model, self.viewer, digest(*(fitted.network[name] for name in sorted(fitted.network)))
        ).describe(sources)

    def run(self, models: Path) -> DetectorScores:
        """Every training's scores. The networks that it saves are the first fold's."""
        experiment, first = self.experiment, dict[Training, tuple[Fitted, dict[str, list[Order]]]]()
        with experiment.documents() as documents:
            planned, sources = experiment.trials(self._tested(documents), differential=False)
            tests = self.folds.tests(experiment.owners(planned), np.array([trial.is_morph for trial in planned]))
            trials, failures = [planned[row] for row in tests.rows], np.full(len(tests.rows), "", object)
            if not any(trial.is_morph for trial in trials):
                raise OneClassError("its folds have no morph to test; add pairs, or raise its `folds`")
            values = {str(training): np.full(len(trials), np.nan) for training in self.trainings}
            for fold in range(len(self.folds)):
                orders = self.orders(fold)
                material = Material({method: make_examples(own) for method, own in orders.items()})
                for training in self.trainings:
                    fitted = self._fit(material, fold, training)
                    own = np.flatnonzero((tests.folds == fold) & [_is_scored(training, trial) for trial in trials])
                    features, reasons, _ = self._describe(fitted, [sources[row] for row in tests.rows[own]])
                    values[str(training)][own] = fitted.classifier.score(features(np.arange(len(own))))
                    failures[own] = reasons
                    first.setdefault(training, (fitted, orders))
        record = experiment.record(device_of(self.network), end_to_end=True, folds=experiment.fold_sizes(self.folds))
        scores = DetectorScores(experiment.plan, record, trials, tests.folds, failures.tolist(), values)
        for training, (fitted, orders) in first.items():
            methods = list(filter(training.has_method, orders))
            used = [order for method in methods for order in orders[method]]
            counts = {"bona_fides": len({order.photos[0] for order in used}), "warped": len(used), "morphs": len(used)}
            seen = trained_on(experiment, training, methods, subjects=int(self.folds.trains(0).sum()), **counts)
            save_model(experiment, scores, training, fitted, seen, models)
        return scores
