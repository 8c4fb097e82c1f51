"""A study's results as they are now, or as they were at a git revision or an experiment."""

import csv
import io
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from morphkit.errors import MorphkitError
from morphkit.evaluation.kept_scores import KeptScores
from morphkit.metrics.scenario import Comparisons
from morphkit.metrics.tally import oriented
from morphkit.metrics.vulnerability import Attempts
from morphkit.study.layout import PARAMS, REPORTS, RESULTS
from morphkit.study.params import EvaluationSettings
from morphkit.study.plan import Scenario
from morphkit.tables import clean_cell

_LOCK, _HEADLINES = Path("dvc.lock"), REPORTS / "metrics.json"


@dataclass(frozen=True)
class Revision:
    """The outputs of the stage `results`. With no name, those in the study's folder."""

    name: str | None = None

    def __str__(self) -> str:
        return self.name or "the workspace"

    @cached_property
    def _files(self) -> Any:
        from dvc.api import DVCFileSystem
        from dvc.exceptions import DvcException
        from dvc.repo import Repo

        try:
            return DVCFileSystem(repo=Repo(".", rev=self.name))
        except DvcException as error:
            raise MorphkitError(f"cannot open the revision '{self.name}': {error}") from None

    def has(self, path: Path) -> bool:
        return self._files.exists(f"/{path.as_posix()}") if self.name else path.exists()

    def read(self, path: Path) -> bytes:
        from dvc.exceptions import DvcException

        try:
            return self._files.read_bytes(f"/{path.as_posix()}") if self.name else path.read_bytes()
        except (OSError, DvcException):
            cure = "it must be committed after `dvc repro`, with its data in DVC's cache or remote"
            raise MorphkitError(f"{self} has no {path}; {cure if self.name else 'run `dvc repro` first'}") from None

    @cached_property
    def headlines(self) -> dict[str, float | None]:
        """The figures of metrics.json, under the names that `dvc metrics` gives them."""
        flat = pd.json_normalize(json.loads(self.read(_HEADLINES))).to_dict("records")
        return {str(name): value for row in flat for name, value in row.items()}

    @cached_property
    def _params(self) -> dict[str, Any]:
        """The settings with which the stage ran, whatever params.yaml says by now."""
        stage = YAML(typ="safe").load(self.read(_LOCK))["stages"].get("results")
        if not stage:
            raise MorphkitError(f"{self} has no results; run `dvc repro` to its end")
        return stage["params"][str(PARAMS)]

    @cached_property
    def settings(self) -> EvaluationSettings:
        return EvaluationSettings(**self._params["evaluation"])

    @property
    def seed(self) -> int:
        return self._params["seed"]

    def record(self, dataset: str, name: str) -> Any:
        """One of a dataset's JSON files."""
        return json.loads(self.read(RESULTS / dataset / name))

    def bona_fides(self, dataset: str, system: str, scenario: Scenario, higher: bool) -> KeptScores:
        """A system's bona fide scores: those that it exported or, if they were too many, those that it kept."""
        path = _scores_folder(dataset, scenario) / "verification" / f"{system}.csv"
        if self.has(kept := path.with_suffix(".npz")):
            return KeptScores.read(self.read(kept))
        table = pd.read_csv(io.BytesIO(self.read(path)), dtype=str, keep_default_na=False)
        numbers, names = pd.factorize(table[["reference_subject", "probe_subject"]].to_numpy().ravel())
        scores = oriented(table["score"].replace("", "nan").astype(float).to_numpy(), higher)
        return KeptScores(list(map(clean_cell, names)), Comparisons(scores, numbers.reshape(-1, 2)))

    def attempts(
        self, dataset: str, system: str, scenario: Scenario, method: str, subjects: list[str], higher: bool
    ) -> Attempts:
        """A system's exported scores of the morphs among some subjects, who are numbered in that order."""
        text = self.read(_scores_folder(dataset, scenario) / "map" / method / f"{system}.txt").decode()
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter="\t"))  # two for each morph
        owners = pd.Index(subjects).get_indexer(pd.Index([clean_cell(row[1]) for row in rows])).reshape(-1, 2)
        probes = np.array([len(row) - 2 for row in rows]).reshape(-1, 2)
        found = Attempts(np.full((*probes.shape, probes.max()), np.nan), probes, owners)
        found.scores[found.real] = oriented([float(cell or "nan") for row in rows for cell in row[2:]], higher)
        return found.select(owners.min(1) >= 0)


def _scores_folder(dataset: str, scenario: Scenario) -> Path:
    return RESULTS / dataset / "scores" / "-".join(scenario)
