"""One detector's error rates, with intervals from the dataset's draws.

In a medium without warped bona fides the task is easier, so every rate there ends in `_unwarped`.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.detection import THRESHOLD
from morphkit.detection.gate import gate_rate, gate_weights
from morphkit.metrics.bootstrap import Draws, Estimate, Figure, change_interval, rate_interval
from morphkit.metrics.det import det_curve
from morphkit.metrics.detection import detection_rates
from morphkit.metrics.table import Cell, Result
from morphkit.metrics.tally import Tally, equal_error_rate, unresolved
from morphkit.metrics.vulnerability import Attempts
from morphkit.study.detection.scores import DetectorScores
from morphkit.study.detection.trials import UNWARPED, WARPED, Training, system_name
from morphkit.study.evaluation.protocol import Protocol
from morphkit.study.layout import BONA_FIDE, DIGITAL

Key = tuple[str, str, str]
"""A training, the tested medium, and the tested method or "" for all."""


class DetectorRates:
    def __init__(self, dataset: str, name: str, protocol: Protocol, scores: DetectorScores, draws: Draws) -> None:
        self.dataset, self.name, self.protocol, self.scores, self.draws = dataset, name, protocol, scores, draws
        self.results: list[Result] = []
        self.notes: dict[str, str] = {}  # why a metric is empty
        self.curves: list[dict[str, Any]] = []
        self._figures: dict[tuple[Key, str], tuple[Figure, int, int]] = {}  # with its counts of scores and subjects
        self._tallies: dict[tuple[str, ...], Tally] = {}  # of the latest case: each takes megabytes
        self._methods: dict[str, list[str]] = {}
        self._alarm = np.full(draws.shape[1], THRESHOLD)
        first = protocol.numbers([trial.subject for trial in scores.trials])
        second = protocol.numbers([trial.partner or trial.subject for trial in scores.trials])
        # A bona fide, warped or not, shows one subject.
        self._owners = np.column_stack([first, np.where([trial.is_morph for trial in scores.trials], second, -1)])

    def _cell(self, key: Key) -> Cell:
        return Cell(self.dataset, key[2], key[1], DIGITAL, system_name(self.name, key[0]))

    def _tally(self, training: str, medium: str, *sets: str) -> Tally:
        if (key := (training, medium, *sets)) not in self._tallies:
            rows = self.scores.rows(medium, *sets)
            self._tallies[key] = Tally(self.scores.scores[training][rows], self._owners[rows], self.draws)
        return self._tallies[key]

    def _add(self, key: Key, metric: str, figure: Figure, over: Tally) -> None:
        self._figures[key, metric] = figure, over.count, over.subjects
        self.results.append(self._cell(key).result(metric, rate_interval(figure, over.subjects), over.count))

    def _suffix(self, medium: str) -> str:
        return "" if len(self.scores.rows(medium, WARPED)) else UNWARPED

    def _figures_of(self, training: str, medium: str, methods: list[str]) -> Iterator[tuple[str, Figure, Tally]]:
        values, suffix = self.scores.scores[training], self._suffix(medium)
        good, bad = self.scores.rows(medium, BONA_FIDE, WARPED), self.scores.rows(medium, *methods)
        owners = self._owners
        found = detection_rates(
            values[good], values[bad], bona_fide_owners=owners[good], morph_owners=owners[bad], draws=self.draws
        )
        self.notes |= {metric + suffix: note for metric, note in found.notes.items()}
        bona_fides, morphs = self._tally(training, medium, BONA_FIDE, WARPED), self._tally(training, medium, *methods)
        for metric, figure in found.figures.items():
            yield metric + suffix, figure, bona_fides if metric.startswith("bpcer") else morphs
        if not suffix:
            yield f"d_eer{UNWARPED}", equal_error_rate(morphs, self._tally(training, medium, BONA_FIDE)), morphs
        yield "apcer", morphs.percent_not_above(self._alarm), morphs

    def add_errors(self, training: str, medium: str, methods: list[str]) -> None:
        """For each method, for all of them pooled, and for the worst one in each draw."""
        self._tallies.clear()
        self._methods[medium], pooled = methods, (training, medium, "")
        found = {method: list(self._figures_of(training, medium, [method])) for method in methods}
        found[""] = list(self._figures_of(training, medium, methods)) if len(methods) > 1 else found[methods[0]]
        for method, figures in found.items():
            for figure in figures:
                self._add((training, medium, method), *figure)
        for at, (metric, _, over) in enumerate(found[""]):
            self._add(pooled, f"{metric}_worst", np.max([found[method][at][1] for method in methods], axis=0), over)
        for metric, name in ((f"bpcer{UNWARPED}", BONA_FIDE), ("bpcer_warped", WARPED)):
            if (tally := self._tally(training, medium, name)).count:
                self._add(pooled, metric, tally.percent_above(self._alarm), tally)
        values = self.scores.scores[training]
        good, bad = (Tally(values[self.scores.rows(medium, *sets)]) for sets in ((BONA_FIDE, WARPED), methods))
        failures = good.failures + bad.failures
        self.results.append(
            self._cell(pooled).result("not_scored", Estimate(failures), failures + good.count + bad.count)
        )
        if not Training.parse(training).method:
            self.curves.append({"training": training, "medium": medium, "det": det_curve(bad, good).round(6).tolist()})

    def add_changes(self) -> None:
        """Paired differences in D-EER: from digital images, and from training without augmentation."""
        for (key, metric), (figure, count, subjects) in self._figures.items():
            training, medium, method = key
            bases = {"augmentation": (str(Training.parse(training).plain), medium, method)}
            if method or self._methods[medium] == self._methods[DIGITAL]:
                bases["change"] = (training, DIGITAL, method)
            for name, base in bases.items():
                if metric == f"d_eer{self._suffix(medium)}" and base != key and (base, metric) in self._figures:
                    change = change_interval(figure, self._figures[base, metric][0], subjects)
                    self.results.append(self._cell(key).result(f"{metric}_{name}", change, count))

    def _attempt_rows(self, medium: str, method: str, attempts: Attempts) -> NDArray[np.int64]:
        """The trial of each morph, contributor and probe. The padding's is the first, where nothing matches."""
        rows = self.scores.rows(medium, method)
        if not self.scores.about["differential"]:
            return rows.reshape(-1, 1, 1)
        table = np.zeros(attempts.scores.shape, np.int64)
        table[attempts.real] = rows  # both run over morphs, then contributors, then probes
        return table

    def add_gate(self, system: str, medium: str, morphs: Mapping[str, Attempts], match: Figure, bpcer: float) -> None:
        """The detector's threshold is set in each draw for that BPCER, as the recogniser's is for its FMR."""
        rows = {method: self._attempt_rows(medium, method, attempts) for method, attempts in morphs.items()}
        for training, values in self.scores.scores.items():
            if Training.parse(training).method:
                continue
            bona_fides = self._tally(training, medium, BONA_FIDE, WARPED)
            alarm = bona_fides.threshold_at(bpcer)
            if np.isnan(alarm[0]):
                self.notes["gate"] = f"a BPCER of {unresolved(bpcer, bona_fides.count, 'bona fide scores')}"
            weights = {
                name: gate_weights(morphs[name], match, values[rows[name]], alarm, self.draws) for name in morphs
            }
            for method, members in {**{name: [name] for name in morphs}, "": list(morphs)}.items():
                subjects = len(np.unique(np.concatenate([morphs[name].owners for name in members])))
                estimate = rate_interval(gate_rate([weights[name] for name in members]), subjects, of_pairs=True)
                count, metric = sum(len(morphs[name]) for name in members), f"gate_{system}{self._suffix(medium)}"
                self.results.append(self._cell((training, medium, method)).result(metric, estimate, count))
