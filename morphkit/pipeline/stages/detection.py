"""Score a dataset's images with one detector: as given, or trained in folds that have not seen their subjects."""

from pathlib import Path

from morphkit.detection import NetworkDetector, PretrainedDetector, StoredDetector
from morphkit.detection.training import OneClassError
from morphkit.errors import MorphkitError
from morphkit.files import staged_folder
from morphkit.pipeline.detectors.experiment import Experiment
from morphkit.pipeline.detectors.finished import score_as_given
from morphkit.pipeline.detectors.linear import LinearTrainer
from morphkit.pipeline.detectors.network import NetworkTrainer
from morphkit.study.components import load_study
from morphkit.study.detector_model import model_of
from morphkit.study.detector_scores import WAITING, DetectorScores, models_folder, scores_folder
from morphkit.study.progress import say
from morphkit.tables import write_table


def _score(experiment: Experiment, out: Path, models: Path) -> DetectorScores:
    model = experiment.detector.model
    if isinstance(model, PretrainedDetector | StoredDetector):
        return score_as_given(experiment, experiment.describer(model_of(experiment.detector)))
    folds = experiment.folds(model.folds if isinstance(model, NetworkDetector) else None)
    write_table(out / "folds.csv", ["fold", "subject", "side"], experiment.sides(folds))
    if isinstance(model, NetworkDetector):
        return NetworkTrainer(experiment, model, folds).run(models)
    return LinearTrainer(experiment, folds).run(models)


def run(dataset: str, name: str) -> None:
    experiment = Experiment(load_study(), dataset, name)
    folders = scores_folder(dataset, name), models_folder(dataset, name)
    try:
        with staged_folder(folders[0]) as out, staged_folder(folders[1]) as models:
            scores = _score(experiment, out, models)
            scores.write(out)
    except MorphkitError as error:
        if not (isinstance(error, OneClassError) and experiment.plan.is_half_scanned()):
            raise MorphkitError(f"{dataset}: detector {name}: {error}") from None
        for folder in folders:
            with staged_folder(folder) as out:
                (out / WAITING).write_text(reason := "too few photos are scanned yet to train and test this detector")
        say(f"{name}: {reason}")
        return
    say(f"{name}: {scores.failures.count(''):,} of {len(scores.trials):,} scores")
