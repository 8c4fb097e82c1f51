"""What the steps of a dataset's evaluation read and add to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from morphkit.evaluation.collector import Collector
from morphkit.evaluation.colour import system_plans
from morphkit.evaluation.results import Case
from morphkit.evaluation.scoring import Scores
from morphkit.evaluation.summary import Summary
from morphkit.metrics.bootstrap import PerDraw, draw_subjects
from morphkit.metrics.tally import Tally, oriented
from morphkit.metrics.vulnerability import Attempts
from morphkit.study.comparisons import ScoreStore
from morphkit.study.components import Study
from morphkit.study.layout import measurements
from morphkit.study.plan import DIGITAL_SCENARIO, ComparisonPlan, Scenario
from morphkit.study.templates import TemplateStore


class Evaluation:
    """One dataset's plan, templates and bootstrap draws, and all that has been found so far."""

    def __init__(self, study: Study, dataset: str) -> None:
        self.study, self.dataset, self.settings = study, dataset, study.params.evaluation
        self.plan = plan = ComparisonPlan.read(dataset)
        self.is_3d = dataset in study.datasets3d
        self.plans = system_plans(study, dataset, plan)  # what each system scores
        stores = {name: self._store(name) for name in self.plans}
        pending = {
            name: each.comparisons for name, each in stores.items() if isinstance(each, ScoreStore) and each.pending
        }
        self.systems = {name: store for name, store in stores.items() if name not in pending}
        self.extractors = {} if self.is_3d else self._extractors()
        self.draws = draw_subjects(len(plan.subjects), draws=self.settings.draws, seed=study.params.seed)
        self.thresholds: dict[tuple[str, Scenario], PerDraw] = {}  # by system and scenario
        self.attempts: dict[tuple[str, Scenario], dict[str, Attempts]] = {}  # and then by method
        self.collector = Collector()
        self.summary = Summary(
            subjects=len(plan.subjects),
            references=len(plan.references),
            probes=len(plan.probes),
            controls=[method for method in plan.controls if plan.morphs[method]],
            bounds=[method for method in plan.bounds if plan.morphs[method]],
            systems={name: store.system for name, store in self.systems.items()},
            extractors={name: store.system for name, store in self.extractors.items()},
            groups=self._groups(),
            lead=min(self.systems, key=lambda name: self.systems[name].system.baseline, default=""),
            pending=pending,
            headline="gmap_ma_acquired" if self.is_3d else "prodavg_mmpmr",
        )

    def _store(self, system: str) -> TemplateStore | ScoreStore:
        folder = measurements(self.dataset, "templates", system)
        return ScoreStore(folder, self.plan) if ScoreStore.is_in(folder) else TemplateStore(folder)

    def _extractors(self) -> dict[str, TemplateStore]:
        stores = {name: TemplateStore(measurements(self.dataset, "features", name)) for name in self.study.extractors}
        if stand_in := self.settings.fid_on_embeddings:
            store = self.systems[stand_in]
            assert isinstance(store, TemplateStore)
            stores[f"{stand_in}_embeddings"] = store
        return stores

    def _groups(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name, store in self.systems.items():
            if self.settings.include_baselines or not store.system.baseline:
                groups.setdefault(store.system.group, []).append(name)
        return groups

    def case(self, method: str = "", scenario: Scenario = DIGITAL_SCENARIO, system: str = "") -> Case:
        return Case(self.dataset, method, *scenario, system)


@dataclass(frozen=True)
class Scored:
    """One system in one scenario: its scores, and its threshold in each draw."""

    evaluation: Evaluation
    system: str
    scenario: Scenario
    scores: Scores

    def case(self, method: str = "") -> Case:
        return self.evaluation.case(method, self.scenario, self.system)

    @cached_property
    def tallies(self) -> tuple[Tally, Tally]:
        """The mated and the non-mated scores, weighted in each draw."""
        return self.scores.bona_fide.tallies(self.evaluation.draws)

    @property
    def fixed_threshold(self) -> float | None:
        """The system's own threshold, if it has one, turned so that higher is a match."""
        stated = self.evaluation.systems[self.system].system.threshold
        return None if stated is None else float(oriented(stated, self.scores.higher_is_match))

    @property
    def sets_threshold(self) -> bool:
        """Whether the threshold comes from this scenario's own non-mated scores."""
        own = self.evaluation.settings.threshold == "scenario" or self.scenario == DIGITAL_SCENARIO
        return own and not self.is_fixed

    @property
    def is_fixed(self) -> bool:
        """Whether the system's threshold is given, so that no FMR is its target."""
        return self.fixed_threshold is not None

    @cached_property
    def threshold(self) -> PerDraw:
        if self.fixed_threshold is not None:
            return np.full(self.evaluation.draws.shape[1], self.fixed_threshold)
        if self.sets_threshold:
            return self.tallies[1].threshold_at(self.evaluation.settings.fmr_percent)
        return self.evaluation.thresholds[self.system, DIGITAL_SCENARIO]
