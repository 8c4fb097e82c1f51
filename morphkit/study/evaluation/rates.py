"""A dataset's error and match rates, with intervals from one set of draws."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from morphkit.metrics.bootstrap import (
    Estimate,
    Figure,
    change_interval,
    draw_subjects,
    interval,
    metric_interval,
)
from morphkit.metrics.detection import detection_rates
from morphkit.metrics.scenario import morph_figures, verification_figures
from morphkit.metrics.table import Cell, Result
from morphkit.metrics.tally import Tally, oriented, unresolved
from morphkit.metrics.vulnerability import Attempts, attack_potential, morph_rates
from morphkit.study.evaluation.protocol import DIGITAL_SCENARIO, Protocol, Scenario, scenarios_of
from morphkit.study.evaluation.scoring import Scores
from morphkit.study.params import Evaluation

_CHANGES = ("prodavg_mmpmr", "minmax_mmpmr", "fnmr")


@dataclass(frozen=True)
class _Rate:
    figure: Figure
    n: int
    subjects: int


class Rates:
    """Add each system's scenarios, the digital one first; then ask for what spans several of them."""

    def __init__(self, dataset: str, protocol: Protocol, settings: Evaluation, seed: int) -> None:
        self.dataset, self.protocol, self.settings = dataset, protocol, settings
        self.draws = draw_subjects(len(protocol.subjects), draws=settings.draws, seed=seed)
        self.results: list[Result] = []
        self.by_group: list[tuple[str, str, Result]] = []
        self.notes: dict[str, str] = {}  # why a metric is empty
        self.thresholds: dict[tuple[str, Scenario], Figure] = {}
        self.attempts: dict[tuple[str, Scenario], dict[str, Attempts]] = {}  # by method
        self._rates: dict[tuple[Cell, str], _Rate] = {}

    def _add(self, cell: Cell, metric: str, figure: Figure, n: int, subjects: int) -> None:
        self._rates[cell, metric] = _Rate(figure, n, subjects)
        self.results.append(cell.result(metric, metric_interval(metric, figure, subjects), n))

    def add_scenario(self, system: str, scenario: Scenario, scores: Scores) -> None:
        cell = Cell(self.dataset, "", *scenario, system)
        mated, non_mated = scores.bona_fide.tallies(self.draws)
        own = self.settings.threshold == "scenario" or scenario == DIGITAL_SCENARIO
        target = self.settings.fmr_percent
        threshold = non_mated.threshold_at(target) if own else self.thresholds[system, DIGITAL_SCENARIO]
        self.thresholds[system, scenario], self.attempts[system, scenario] = threshold, scores.morphs
        if own and np.isnan(threshold[0]):
            self.notes["threshold"] = f"an FMR of {unresolved(target, non_mated.count, 'non-mated scores')}"
        figures = verification_figures(mated, non_mated, threshold)
        native = oriented(threshold, scores.higher_is_match)
        self.results.append(cell.result("threshold", interval(native), non_mated.count))
        # Every draw meets the target at its own threshold, so the draws say nothing about that FMR.
        self._add(cell, "fmr", figures["fmr"][: 1 if own else None], non_mated.count, non_mated.subjects)
        self._add(cell, "fnmr", figures["fnmr"], mated.count, mated.subjects)
        self._add(cell, "eer", figures["eer"], mated.count, mated.subjects)
        failed = Estimate(mated.failures + non_mated.failures)
        self.results.append(cell.result("failures", failed, len(scores.bona_fide.scores)))
        for method, attempts in scores.morphs.items():
            morph_cell = cell._replace(method=method)
            for metric, figure in morph_figures(attempts, threshold, figures["fnmr"], self.draws).items():
                self._add(morph_cell, metric, figure, len(attempts), attempts.subjects)
            if not self.protocol.is_control(method):
                self._add_separation(morph_cell, scores, attempts)
        self._add_groups(cell, scores, threshold)

    def _add_separation(self, cell: Cell, scores: Scores, attempts: Attempts) -> None:
        """The print-scan paper's Tables 5 to 7: mated scores against morph-to-contributor scores."""
        subjects = scores.bona_fide.subjects
        mated = subjects[:, 0] == subjects[:, 1]
        found = detection_rates(
            scores.bona_fide.scores[mated],
            attempts.scores[attempts.real],
            higher_is_morph=False,
            bona_fide_owners=subjects[mated, :1],
            morph_owners=attempts.owners[np.nonzero(attempts.real)[0]],
            draws=self.draws,
        )
        self.notes |= found.notes
        for metric, figure in found.figures.items():
            n = found.bona_fides if metric.startswith("bpcer") else found.morphs
            self._add(cell, metric, figure, n, attempts.subjects)

    def _add_groups(self, cell: Cell, scores: Scores, threshold: Figure) -> None:
        """At the scenario's one threshold. A comparison is in a group when both of its subjects are."""
        for attribute, group, members in self.protocol.groups():
            mated, non_mated = scores.bona_fide.among(members).tallies(self.draws)
            rows = [
                _tally_result(cell, "fnmr", mated, mated.percent_not_above(threshold)),
                _tally_result(cell, "fmr", non_mated, non_mated.percent_above(threshold)),
            ]
            for method, attempts in scores.morphs.items():
                own = attempts.select(members[attempts.owners].min(1))
                for metric, figure in morph_rates(own, threshold, self.draws).items():
                    rows.append(
                        cell._replace(method=method).result(
                            metric, metric_interval(metric, figure, own.subjects), len(own)
                        )
                    )
            self.by_group += [(attribute, group, row) for row in rows]

    def add_changes(self) -> None:
        """Paired differences from the digital scenario, and between media in the same scenario."""
        media = self.protocol.media
        bases = [(scenario, DIGITAL_SCENARIO, "change") for scenario in self.protocol.scenarios[1:]]
        for first, second in combinations(media, 2):
            pairs = zip(scenarios_of(second), scenarios_of(first), strict=True)
            bases += [(scenario, base, f"change_from_{first}") for scenario, base in pairs]
        for scenario, (enrolled, probe), suffix in bases:
            for (cell, metric), rate in self._rates.items():
                base = self._rates.get((cell._replace(enrolled=enrolled, probe=probe), metric))
                if base and metric in _CHANGES and (cell.enrolled, cell.probe) == scenario:
                    estimate = change_interval(rate.figure, base.figure, rate.subjects)
                    self.results.append(cell.result(f"{metric}_{suffix}", estimate, rate.n))

    def add_group_of_systems(self, group: str, systems: list[str]) -> None:
        """G-MAP over the systems and over the methods, and the MAP matrix."""
        for scenario in self.protocol.scenarios:
            weakest: dict[str, list[_Rate]] = defaultdict(list)
            for method in self.protocol.methods_in(scenario):
                cell = Cell(self.dataset, method, *scenario, group)
                members = [cell._replace(system=system) for system in systems]
                attempts = [self.attempts[system, scenario][method] for system in systems]
                size = len(attempts[0]), attempts[0].subjects
                for suffix in ("", "_acquired"):
                    least = np.min([self._rates[member, f"gmap_ma{suffix}"].figure for member in members], axis=0)
                    self._add(cell, f"gmap_mamf{suffix}", least, *size)
                    if not self.protocol.is_control(method):
                        weakest[f"gmap{suffix}"].append(_Rate(least, *size))
                thresholds = [self.thresholds[system, scenario] for system in systems]
                for metric, figure in _map_cells(attack_potential(attempts, thresholds, self.draws)):
                    self._add(cell, metric, figure, *size)
            for metric, rates in weakest.items():
                mean = np.mean([rate.figure for rate in rates], axis=0)
                size = sum(rate.n for rate in rates), min(rate.subjects for rate in rates)
                self._add(Cell(self.dataset, "", *scenario, group), metric, mean, *size)


def _tally_result(cell: Cell, metric: str, tally: Tally, figure: Figure) -> Result:
    return cell.result(metric, metric_interval(metric, figure, tally.subjects), tally.count)


def _map_cells(matrix: Figure) -> Iterator[tuple[str, Figure]]:
    for row, column in np.ndindex(matrix.shape[:2]):
        yield f"map_r{row + 1}_c{column + 1}", matrix[row, column]
