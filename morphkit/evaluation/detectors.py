"""A dataset's detection results: each detector's errors, and the whole gate."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

from morphkit.evaluation.collector import Collector, Failure
from morphkit.evaluation.detector_gate import add_gates
from morphkit.evaluation.detector_rates import DetectorRates
from morphkit.evaluation.state import Evaluation
from morphkit.evaluation.summary import DetectorSummary
from morphkit.parallel import worker_count
from morphkit.study.detector_scores import WAITING, DetectorScores, scores_folder, transfer_folder
from morphkit.study.detector_trials import Training, tested_media

_MOST_THREADS = 3  # a third of the work holds the interpreter's lock


def _count(found: Evaluation, name: str, folder: Path) -> tuple[Collector, DetectorSummary | None]:
    """A detector's rows and summary; only a failure while it waits for scans."""
    if (waiting := folder / WAITING).exists():
        return Collector(failures=[Failure(found.dataset, "", "", name, "", waiting.read_text())]), None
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
    rates.collector.failures += dict.fromkeys(
        Failure(
            found.dataset, trial.medium, trial.set, trial.name, name, ": ".join(filter(None, (trial.condition, why)))
        )
        for trial, why in zip(scores.trials, scores.failures, strict=True)
        if why
    )
    return rates.collector, rates.summary


def add_detectors(found: Evaluation) -> None:
    """Add each detector's results, on the recognisers' draws, so that the gate's draws move both together."""
    names = [] if found.is_3d else list(found.study.detectors)
    folders = {name: scores_folder(found.dataset, name) for name in names}
    for source, name in product(found.study.params.detection.across, names):
        if (folder := transfer_folder(found.dataset, name) / source).is_dir():
            folders[f"{name}-{source}"] = folder
    with ThreadPoolExecutor(min(worker_count(), _MOST_THREADS)) as pool:
        counted = pool.map(partial(_count, found), folders, folders.values())
        for name, (collector, summary) in zip(folders, counted, strict=True):
            found.collector.extend(collector)
            if summary:
                found.summary.detectors[name] = summary
