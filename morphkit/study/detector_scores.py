"""One detector's scores on one dataset, on disk."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from morphkit.detection.trained import SUFFIX
from morphkit.files import read_json, write_json
from morphkit.study.detector_trials import Trial
from morphkit.study.layout import measurements
from morphkit.study.params import DetectionSettings
from morphkit.tables import read_own_table, write_table

WAITING = "waiting.txt"  # in place of the scores, while a print run has too few scans


class FoldSizes(BaseModel):
    count: int
    morphs: int  # the digital morphs, all of which are tested
    fewest: int  # that a fold trains on
    most: int


class DetectorRun(BaseModel):
    """How a detector's scores came about."""

    kind: str
    weights: dict[str, str]
    device: str
    precision: str
    differential: bool
    settings: DetectionSettings
    trainings: list[str] = []
    skipped: dict[str, str] = {}  # why each other training was not possible
    folds: FoldSizes | None = None  # none for a pretrained detector


def scores_folder(dataset: str, detector: str) -> Path:
    return measurements(dataset, "detection", detector)


def models_folder(dataset: str, detector: str) -> Path:
    return Path("data/detectors", dataset, detector)


def model_name(training: object) -> str:
    return str(training).replace(":", ".") + SUFFIX


def write_scores(
    folder: Path,
    trials: Sequence[Trial],
    notes: Mapping[str, Sequence[object]],
    scores: Mapping[str, NDArray[np.float64]],
    run: DetectorRun,
) -> None:
    """Write a row for each trial, with the columns of `notes` and then a score for each training."""
    columns = [*notes.values(), *(each.tolist() for each in scores.values())]
    rows = ((*trial, *cells) for trial, *cells in zip(trials, *columns, strict=True))
    write_table(folder / "scores.csv", [*Trial._fields, *notes, *(f"score@{name}" for name in scores)], rows)
    write_json(folder / "detector.json", {**run.model_dump(), "trainings": list(scores)})


def read_run(dataset: str, detector: str) -> DetectorRun:
    return DetectorRun(**read_json(scores_folder(dataset, detector) / "detector.json"))


class DetectorScores:
    def __init__(self, dataset: str, detector: str) -> None:
        self.run = read_run(dataset, detector)
        rows = read_own_table(scores_folder(dataset, detector) / "scores.csv")
        self.trials = [Trial(*(row[column] for column in Trial._fields)) for row in rows]
        self.failures = [row["failure"] for row in rows]
        self.scores = {name: np.array([float(row[f"score@{name}"]) for row in rows]) for name in self.run.trainings}
        self._rows: dict[tuple[str, str], list[int]] = {}
        for row, trial in enumerate(self.trials):
            self._rows.setdefault((trial.medium, trial.set), []).append(row)

    def rows(self, medium: str, *sets: str) -> NDArray[np.int64]:
        return np.array([row for name in sets for row in self._rows.get((medium, name), ())], np.int64)
