"""One detector's scores on one dataset, on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from morphkit.detection import THRESHOLD
from morphkit.detection.card import TrainedOn
from morphkit.detection.rates import ClassScores
from morphkit.detection.trained import SUFFIX
from morphkit.files import read_json, write_json
from morphkit.study.detector_settings import DetectionSettings
from morphkit.study.detector_trials import WARPED, Trial
from morphkit.study.layout import BONA_FIDE, DIGITAL, measurements
from morphkit.study.plan import ComparisonPlan
from morphkit.tables import clean_cell, write_table

WAITING = "waiting.txt"  # in place of the scores, while a print run has too few scans


class FoldSizes(BaseModel):
    count: int
    subjects: int  # that some fold tests
    morphs: int  # the digital morphs that are tested
    of_morphs: int  # all digital morphs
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
    control: bool = False
    end_to_end: bool = False  # it is a network that was trained on images made as it went
    threshold: float = THRESHOLD
    trainings: list[str] = []
    skipped: dict[str, str] = {}  # why each other training was not possible
    folds: FoldSizes | None = None  # none for a detector that is tested as given
    trained_on: TrainedOn | None = None  # if morphkit trained it on another dataset
    unfamiliar: dict[str, int] = {}  # then, by medium, the images that are unlike those of its training


class Setting(NamedTuple):
    """What a detector is tested under: a medium, or a condition of digital images."""

    medium: str = DIGITAL
    condition: str = ""
    morphs_alone: bool = False  # the bona fides are left as they are

    def __str__(self) -> str:
        return self.condition + " on morphs alone" * self.morphs_alone if self.condition else self.medium

    @property
    def suffix(self) -> str:
        """The end of a metric's name under this condition."""
        return f"_{self.condition}" + "_on_morphs" * self.morphs_alone if self.condition else ""


def condition_settings(settings: DetectionSettings) -> list[Setting]:
    return [Setting(DIGITAL, *each) for each in product(settings.conditions, (False, True))]


def scores_folder(dataset: str, detector: str) -> Path:
    return measurements(dataset, "detection", detector)


def transfer_folder(dataset: str, detector: str) -> Path:
    """The folder that holds the scores of the detector as each other dataset trained it, under that one's name."""
    return measurements(dataset, "transfer", detector)


def models_folder(dataset: str, detector: str) -> Path:
    return Path("data/detectors", dataset, detector)


def model_name(training: object) -> str:
    return str(training).replace(":", ".") + SUFFIX


def read_run(folder: Path) -> DetectorRun:
    return DetectorRun(**read_json(folder / "detector.json"))


def read_trainings(folder: Path) -> list[str]:
    """The trainings alone, which every release has recorded alike."""
    return list(read_json(folder / "detector.json")["trainings"])


@dataclass(frozen=True)
class DetectorScores:
    """A row for each trial and fold that scored it. A detector that is tested as given has one fold."""

    plan: ComparisonPlan
    run: DetectorRun
    trials: Sequence[Trial]
    folds: NDArray[np.int64]  # from 0
    failures: Sequence[str]
    scores: dict[str, NDArray[np.float64]]  # by training

    def write(self, folder: Path) -> None:
        columns = {"failure": self.failures, **({"fold": (self.folds + 1).tolist()} if self.run.folds else {})}
        columns |= {f"score@{training}": scores.tolist() for training, scores in self.scores.items()}
        rows = ((*trial, *cells) for trial, *cells in zip(self.trials, *columns.values(), strict=True))
        write_table(folder / "scores.csv", [*Trial._fields, *columns], rows)
        write_json(folder / "detector.json", {**self.run.model_dump(), "trainings": list(self.scores)})

    @classmethod
    def read(cls, plan: ComparisonPlan, folder: Path) -> Self:
        import pandas as pd

        run = read_run(folder)
        numbers = {f"score@{name}": "float64" for name in run.trainings}
        table = pd.read_csv(
            folder / "scores.csv",
            dtype=dict.fromkeys([*Trial._fields, "failure", "fold"], "object") | numbers,
            keep_default_na=False,
            na_values={key: ["nan"] for key in numbers},
            float_precision="round_trip",
        )

        def texts(column: str) -> list[str]:
            return list(map(cache(clean_cell), table[column].tolist()))

        trials = list(map(Trial._make, zip(*map(texts, Trial._fields), strict=True)))
        folds = np.array(texts("fold"), np.int64) - 1 if "fold" in table else np.zeros(len(table), np.int64)
        scores = {name: table[f"score@{name}"].to_numpy(copy=True) for name in run.trainings}
        return cls(plan, run, trials, folds, texts("failure"), scores)

    @cached_property
    def _rows(self) -> dict[tuple[str, str, str], NDArray[np.int64]]:
        rows: dict[tuple[str, str, str], list[int]] = {}
        for row, trial in enumerate(self.trials):
            rows.setdefault((trial.medium, trial.set, trial.condition), []).append(row)
        return {key: np.array(own) for key, own in rows.items()}

    @cached_property
    def _owners(self) -> NDArray[np.int64]:
        """The subjects whose draws weigh each row. A bona fide, warped or not, shows one."""
        first = self.plan.numbers([trial.subject for trial in self.trials])
        second = self.plan.numbers([trial.partner or trial.subject for trial in self.trials])
        return np.column_stack([first, np.where([trial.is_morph for trial in self.trials], second, -1)])

    @cached_property
    def _is_first(self) -> NDArray[np.bool_]:
        """Whether each row is its trial's first. A trial's rows follow one another."""
        return np.array([True, *(a != b for a, b in pairwise(self.trials))])

    def rows(self, medium: str, *sets: str, condition: str = "") -> NDArray[np.int64]:
        none = np.empty(0, np.int64)
        return np.concatenate([none, *(self._rows.get((medium, name, condition), none) for name in sets)])

    def distinct(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """One of the rows of each trial."""
        return rows[self._is_first[rows]]

    def of(self, training: str, rows: NDArray[np.int64]) -> ClassScores:
        return ClassScores(self.scores[training][rows], self._owners.take(rows, 0), self.folds[rows])

    def classes(
        self, setting: Setting, methods: Sequence[str], *, warps: bool = True
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The rows of the bona fides, and of the methods' morphs."""
        sets, condition = (BONA_FIDE, WARPED)[: 1 + warps], "" if setting.morphs_alone else setting.condition
        return (
            self.rows(setting.medium, *sets, condition=condition),
            self.rows(setting.medium, *methods, condition=setting.condition),
        )
