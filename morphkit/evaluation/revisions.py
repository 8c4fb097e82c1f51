"""A study's results as they are now, or as they were at a git revision or an experiment."""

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
from morphkit.evaluation.scoring import Scores
from morphkit.metrics.scenario import Comparisons
from morphkit.metrics.tally import oriented
from morphkit.metrics.vulnerability import Attempts
from morphkit.study.layout import PARAMS, REPORTS, RESULTS
from morphkit.study.params import EvaluationSettings
from morphkit.study.plan import Scenario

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

    def _table(self, dataset: str, scenario: Scenario, name: str) -> pd.DataFrame:
        data = self.read(RESULTS / dataset / "scores" / "-".join(scenario) / name)
        table = pd.read_csv(io.BytesIO(data), dtype=str, keep_default_na=False)
        return table.assign(score=table["score"].replace("", "nan").astype(float))

    def subjects(self, dataset: str, system: str, scenario: Scenario) -> set[str]:
        table = self._table(dataset, scenario, f"verification/{system}.csv")
        return {*table["reference_subject"], *table["probe_subject"]}

    def scores(
        self, dataset: str, system: str, scenario: Scenario, methods: list[str], subjects: list[str], higher: bool
    ) -> Scores:
        """A system's exported scores among some subjects, who are numbered in that order."""
        numbers = pd.Index(subjects).get_indexer
        table = self._table(dataset, scenario, f"verification/{system}.csv")
        who = np.column_stack([numbers(pd.Index(table[each])) for each in ("reference_subject", "probe_subject")])
        bona_fide = Comparisons(oriented(table["score"].to_numpy(), higher), who).select(who.min(1) >= 0)
        morphs = {}
        for method in methods:
            table = self._table(dataset, scenario, f"morphs/{method}.csv")
            table = table[table["system"] == system]
            attempts = _attempts(
                table, numbers(pd.Index(table["subject"])), oriented(table["score"].to_numpy(), higher)
            )
            morphs[method] = attempts.select(attempts.owners.min(1) >= 0)
        return Scores(higher, bona_fide, morphs)


def _attempts(table: pd.DataFrame, subjects: np.ndarray, scores: np.ndarray) -> Attempts:
    """A table's rows as attempts. They run over morphs, then their two contributors, then probes."""
    attempt = table["attempt"].to_numpy(int) - 1
    contributor = np.cumsum(attempt == 0) - 1
    probes = np.bincount(contributor)
    padded = np.full((len(probes), probes.max()), np.nan)
    padded[contributor, attempt] = scores
    return Attempts(padded.reshape(-1, 2, probes.max()), probes.reshape(-1, 2), subjects[attempt == 0].reshape(-1, 2))
