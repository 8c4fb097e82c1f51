"""A detector with fixed features: a classifier in each fold, and one on all subjects to deploy."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from morphkit.detection import Fitted
from morphkit.detection.card import TrainedOn
from morphkit.detection.folds import Folds
from morphkit.detection.training import Examples, OneClassError, fit_to_all, held_out_scores
from morphkit.parallel import worker_count
from morphkit.pipeline.detectors.cards import save_model, trained_on
from morphkit.pipeline.detectors.experiment import Experiment
from morphkit.study.detector_model import model_of
from morphkit.study.detector_scores import DetectorScores
from morphkit.study.detector_trials import WARPED, Training, plan_trainings
from morphkit.study.layout import BONA_FIDE, DIGITAL
from morphkit.study.progress import say, track

_MOST_AT_ONCE = 4  # trainings; each holds a copy of its features


class LinearTrainer:
    def __init__(self, experiment: Experiment, folds: Folds) -> None:
        self.experiment, self.folds = experiment, folds
        model = model_of(experiment.detector)
        with experiment.documents() as documents:
            self.trials, sources = experiment.trials(documents, differential=model.differential)
            features, self.failures, self.device = experiment.describer(model).describe(sources)
        self.examples = Examples(
            features,
            np.array([not failure for failure in self.failures]),
            np.array([trial.is_morph for trial in self.trials]),
            experiment.owners(self.trials),
            np.array([trial.training_medium for trial in self.trials]),
        )
        self.tests = folds.tests(self.examples.owners, self.examples.is_morph)

    def chosen(self, training: Training) -> NDArray[np.bool_]:
        return np.array([training.includes(trial) for trial in self.trials])

    def _train(self, training: Training) -> tuple[NDArray[np.float64], Fitted]:
        """The folds' scores, and the fit to all."""
        chosen = self.chosen(training)
        return held_out_scores(self.examples, chosen, self.folds, self.tests), fit_to_all(self.examples, chosen)

    def _seen(self, training: Training) -> TrainedOn:
        rows = self.chosen(training) & self.examples.usable
        images = {self.trials[row]._replace(live="") for row in np.flatnonzero(rows)}
        return trained_on(
            self.experiment,
            training,
            list({image.set for image in images if image.is_morph}),
            subjects=len(np.unique(self.examples.owners[rows])),
            bona_fides=sum(image.set == BONA_FIDE for image in images),
            warped=sum(image.set == WARPED for image in images),
            morphs=sum(image.is_morph for image in images),
        )

    def run(self, models: Path) -> DetectorScores:
        """Every training's scores. One that is not possible, as on a medium that is half scanned, is recorded."""
        experiment, skipped = self.experiment, {}
        trainings = plan_trainings(experiment.plan, experiment.settings, experiment.simulations)
        done: dict[Training, tuple[NDArray[Any], Fitted]] = {}
        import_module("sklearn.linear_model")  # the limit reaches only the libraries that are loaded
        # Each training has one thread: sums, and so the scores' last digits, would follow the number of cores.
        with threadpool_limits(1), ThreadPoolExecutor(min(worker_count(), _MOST_AT_ONCE)) as pool:
            # Of two methods, leaving one out is training on the other.
            keys = {training: self.chosen(training).tobytes() for training in trainings}
            distinct = {key: training for training, key in keys.items()}
            started = {key: pool.submit(self._train, training) for key, training in distinct.items()}
            for training in track(trainings, "Training", len(trainings)):
                try:
                    done[training] = started[keys[training]].result()
                except OneClassError as error:
                    if training == Training((DIGITAL,)):
                        raise OneClassError(f"{error}; add subjects or pairs, or raise detection.groups") from None
                    skipped[str(training)] = str(error)
                    say(f"Not trained on {training}: {error}")
        scores = DetectorScores(
            experiment.plan,
            experiment.record(self.device, skipped=skipped, folds=experiment.fold_sizes(self.folds)),
            [self.trials[row] for row in self.tests.rows],
            self.tests.folds,
            [self.failures[row] for row in self.tests.rows],
            {str(training): values for training, (values, _) in done.items()},
        )
        for training, (_, fitted) in done.items():
            save_model(experiment, scores, training, fitted, self._seen(training), models)
        return scores
