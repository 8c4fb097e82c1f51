"""Train one detector in folds, score every image with a fold that has not seen its subjects, then train on all."""

from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from morphkit.detection.folds import Folds
from morphkit.detection.trained import TrainedDetector, save_trained
from morphkit.detection.training import OneClassError, held_out_scores, train
from morphkit.errors import MorphkitError
from morphkit.files import staged_folder
from morphkit.pipeline.detectors.experiment import Experiment
from morphkit.study.components import load_study
from morphkit.study.detector_scores import WAITING, DetectorRun, model_name, models_folder, scores_folder, write_scores
from morphkit.study.detector_trials import PRETRAINED, Training, plan_trainings
from morphkit.study.layout import DIGITAL
from morphkit.study.plan import ComparisonPlan
from morphkit.study.progress import say, track
from morphkit.tables import write_table


def _train(experiment: Experiment, folds: Folds, models: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """Each training's scores; and why others were not possible, such as on a medium that is half scanned."""
    scores, skipped = {}, {}
    trainings = plan_trainings(experiment.plan, experiment.study.params.detection, experiment.simulations)
    import_module("sklearn.linear_model")  # the limit reaches only the libraries that are loaded
    with threadpool_limits(1):  # sums, and so the scores' last digits, would follow the number of cores
        for training in track(trainings, "Training", len(trainings)):
            chosen = experiment.chosen(training)
            try:
                scores[str(training)] = held_out_scores(experiment.examples, chosen, folds)
            except OneClassError as error:
                if training == Training((DIGITAL,)):
                    raise OneClassError(f"{error}; add subjects or pairs, or raise detection.groups") from None
                skipped[str(training)] = str(error)
                say(f"Not trained on {training}: {error}")
            else:
                trained = TrainedDetector(experiment.card(training), train(experiment.examples, chosen))
                save_trained(models / model_name(training), trained)
    return scores, skipped


def _run(experiment: Experiment, out: Path, models: Path) -> None:
    examples, folds = experiment.examples, experiment.folds
    notes: dict[str, list[Any]] = {"failure": experiment.failures}
    record = DetectorRun(
        kind=experiment.detector.kind,
        weights=(experiment.detector.recognizer or experiment.detector).weights,
        device=experiment.device,
        precision="float32",
        differential=experiment.detector.traits.differential,
        settings=experiment.study.params.detection,
    )
    if folds is None:
        scores = {PRETRAINED: examples.features(np.arange(len(experiment.trials)))[:, 0]}
    else:
        scores, record.skipped = _train(experiment, folds, models)
        record.folds = experiment.morph_counts(folds)
        notes["fold"] = (folds.testing(examples.owners) + 1).tolist()
        write_table(out / "folds.csv", ["fold", "subject", "side"], experiment.sides(folds))
    write_scores(out, experiment.trials, notes, scores, record)


def run(dataset: str, name: str) -> None:
    study, folders = load_study(), (scores_folder(dataset, name), models_folder(dataset, name))
    plan = ComparisonPlan.read(dataset)
    try:
        experiment = Experiment(study, dataset, plan, name)
        with staged_folder(folders[0]) as out, staged_folder(folders[1]) as models:
            _run(experiment, out, models)
    except MorphkitError as error:
        if not (isinstance(error, OneClassError) and plan.is_half_scanned()):
            raise MorphkitError(f"{dataset}: detector {name}: {error}") from None
        for folder in folders:
            with staged_folder(folder) as out:
                (out / WAITING).write_text(reason := "too few photos are scanned yet to train and test this detector")
        say(f"{name}: {reason}")
        return
    say(f"{name}: {experiment.examples.usable.sum():,} of {len(experiment.trials):,} scores")
