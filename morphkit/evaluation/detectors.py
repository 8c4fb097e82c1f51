"""A dataset's detection results: each detector's errors, and the whole gate."""

from itertools import product

from morphkit.evaluation.collector import Failure
from morphkit.evaluation.detector_rates import DetectorRates
from morphkit.evaluation.state import Evaluation
from morphkit.study.detector_scores import WAITING, DetectorScores, scores_folder
from morphkit.study.detector_trials import tested_media


def _add_detector(found: Evaluation, name: str) -> None:
    scores, media = DetectorScores(found.dataset, name), tested_media(found.plan)
    rates = DetectorRates(found, name, scores)
    for training, medium in product(scores.scores, media):
        rates.add_errors(training, medium)
    rates.add_changes()
    for system, medium in product(found.systems, media):
        rates.add_gate(system, medium)
    failed = [(trial, reason) for trial, reason in zip(scores.trials, scores.failures, strict=True) if reason]
    found.collector.failures += dict.fromkeys(
        Failure(found.dataset, trial.medium, trial.set, trial.name, name, reason) for trial, reason in failed
    )
    found.summary.detectors[name] = rates.summary


def add_detectors(found: Evaluation) -> None:
    """Add each detector's results, on the recognisers' draws, so that the gate's draws move both together."""
    for name in () if found.is_3d else found.study.detectors:
        if (waiting := scores_folder(found.dataset, name) / WAITING).exists():
            found.collector.failures.append(Failure(found.dataset, "", "", name, "", waiting.read_text()))
        else:
            _add_detector(found, name)
