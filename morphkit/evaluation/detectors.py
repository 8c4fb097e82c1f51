"""A dataset's detection results: each detector's errors, and the whole gate."""

from itertools import product
from pathlib import Path

from morphkit.evaluation.collector import Failure
from morphkit.evaluation.detector_gate import add_gates
from morphkit.evaluation.detector_rates import DetectorRates
from morphkit.evaluation.state import Evaluation
from morphkit.study.detector_scores import WAITING, DetectorScores, scores_folder, transfer_folder
from morphkit.study.detector_trials import Training, tested_media


def _add_detector(found: Evaluation, name: str, folder: Path) -> None:
    scores, media = DetectorScores.read(found.plan, folder), tested_media(found.plan)
    rates = DetectorRates(found, name, scores)
    trainings = {training: Training.parse(training) for training in scores.scores}
    for training, medium in product(trainings, media):
        if not trainings[training].left_out:
            rates.add_errors(training, medium)
    rates.add_changes()
    for training, parsed in trainings.items():
        if parsed.on_all_methods:
            rates.add_conditions(training)
    rates.add_left_out()
    for medium in media:
        add_gates(rates, medium)
    found.collector.failures += dict.fromkeys(
        Failure(
            found.dataset, trial.medium, trial.set, trial.name, name, ": ".join(filter(None, (trial.condition, why)))
        )
        for trial, why in zip(scores.trials, scores.failures, strict=True)
        if why
    )
    found.summary.detectors[name] = rates.summary


def add_detectors(found: Evaluation) -> None:
    """Add each detector's results, on the recognisers' draws, so that the gate's draws move both together."""
    names = [] if found.is_3d else list(found.study.detectors)
    for name in names:
        if (waiting := scores_folder(found.dataset, name) / WAITING).exists():
            found.collector.failures.append(Failure(found.dataset, "", "", name, "", waiting.read_text()))
        else:
            _add_detector(found, name, scores_folder(found.dataset, name))
    for source, name in product(found.study.params.detection.across, names):
        if (folder := transfer_folder(found.dataset, name) / source).is_dir():
            _add_detector(found, f"{name}-{source}", folder)
