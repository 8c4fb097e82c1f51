"""One detector's error rates, with intervals from the dataset's draws.

In a medium without warped bona fides the task is easier, so every rate there ends in `_unwarped`.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from morphkit.detection import THRESHOLD
from morphkit.detection.gate import gate_rate, gate_weights
from morphkit.evaluation.collector import Rate
from morphkit.evaluation.results import Case
from morphkit.evaluation.state import Evaluation
from morphkit.evaluation.summary import DetectorCurve, DetectorSummary
from morphkit.metrics.bootstrap import PerDraw
from morphkit.metrics.definitions import METRICS, Metric
from morphkit.metrics.det import det_curve
from morphkit.metrics.detector_errors import detection_rates
from morphkit.metrics.tally import Tally, equal_error_rate, unresolved
from morphkit.metrics.vulnerability import Attempts
from morphkit.study.detector_scores import DetectorScores
from morphkit.study.detector_trials import UNWARPED, WARPED, Training, morph_methods, system_name, tested_media
from morphkit.study.layout import BONA_FIDE, DIGITAL


def _over(values: PerDraw, tally: Tally) -> Rate:
    return Rate(values, tally.count, tally.subjects)


class DetectorRates:
    def __init__(self, found: Evaluation, name: str, scores: DetectorScores) -> None:
        self.found, self.name, self.scores = found, name, scores
        self.plan, self.draws, self.collector = found.plan, found.draws, found.collector
        unwarped = [medium for medium in tested_media(self.plan) if not len(scores.rows(medium, WARPED))]
        self.summary = DetectorSummary(run=scores.run, unwarped=unwarped)
        self._tested: list[tuple[str, str, str]] = []  # each training, medium, and method or "" for all
        self._tallies: dict[tuple[str, ...], Tally] = {}  # of the latest case only: each takes megabytes
        self._alarm = np.full(self.draws.shape[1], THRESHOLD)
        first = self.plan.numbers([trial.subject for trial in scores.trials])
        second = self.plan.numbers([trial.partner or trial.subject for trial in scores.trials])
        # A bona fide, warped or not, shows one subject.
        self._owners = np.column_stack([first, np.where([trial.is_morph for trial in scores.trials], second, -1)])

    def _case(self, training: Training | str, medium: str, method: str = "") -> Case:
        return self.found.case(method, (medium, DIGITAL), system_name(self.name, training))

    def _tally(self, training: str, medium: str, *sets: str) -> Tally:
        if (key := (training, medium, *sets)) not in self._tallies:
            rows = self.scores.rows(medium, *sets)
            self._tallies[key] = Tally(self.scores.scores[training][rows], self._owners[rows], self.draws)
        return self._tallies[key]

    def _in_medium(self, metric: Metric, medium: str) -> Metric:
        return metric.variant(UNWARPED) if medium in self.summary.unwarped else metric

    def _errors(self, training: str, medium: str, methods: list[str]) -> Iterator[tuple[Metric, Rate]]:
        values, owners = self.scores.scores[training], self._owners
        good, bad = self.scores.rows(medium, BONA_FIDE, WARPED), self.scores.rows(medium, *methods)
        errors = detection_rates(
            values[good], values[bad], bona_fide_owners=owners[good], morph_owners=owners[bad], draws=self.draws
        )
        self.summary.notes |= {self._in_medium(METRICS[name], medium).name: why for name, why in errors.notes.items()}
        bona_fides, morphs = self._tally(training, medium, BONA_FIDE, WARPED), self._tally(training, medium, *methods)
        for name, rate in errors.figures.items():
            metric = self._in_medium(METRICS[name], medium)
            yield metric, _over(rate, bona_fides if metric.of_bona_fides else morphs)
        if medium not in self.summary.unwarped:
            references = self._tally(training, medium, BONA_FIDE)
            yield METRICS["d_eer"].variant(UNWARPED), _over(equal_error_rate(morphs, references), morphs)
        yield METRICS["apcer"], _over(morphs.percent_not_above(self._alarm), morphs)

    def add_errors(self, training: str, medium: str) -> None:
        """Add the errors on each method, on all of them pooled, and on the worst one in each draw."""
        self._tallies.clear()
        methods, pooled, add = morph_methods(self.plan, medium), self._case(training, medium), self.collector.add
        errors = {method: dict(self._errors(training, medium, [method])) for method in methods}
        errors[""] = dict(self._errors(training, medium, methods)) if len(methods) > 1 else errors[methods[0]]
        for method, rates in errors.items():
            self._tested.append((training, medium, method))
            for metric, rate in rates.items():
                add(self._case(training, medium, method), metric, rate)
        for metric, rate in errors[""].items():
            worst = np.max([errors[method][metric].values for method in methods], axis=0)
            add(pooled, metric.variant("_worst"), rate._replace(values=worst))
        for name, image_set in (("bpcer_unwarped", BONA_FIDE), ("bpcer_warped", WARPED)):
            if (tally := self._tally(training, medium, image_set)).count:
                add(pooled, METRICS[name], _over(tally.percent_above(self._alarm), tally))
        values = self.scores.scores[training]
        good, bad = (Tally(values[self.scores.rows(medium, *sets)]) for sets in ((BONA_FIDE, WARPED), methods))
        failures = good.failures + bad.failures
        self.collector.add_value(pooled, METRICS["not_scored"], failures, failures + good.count + bad.count)
        if not Training.parse(training).method:
            det = det_curve(bad, good).round(6).tolist()
            self.summary.curves.append(DetectorCurve(training=training, medium=medium, det=det))

    def add_changes(self) -> None:
        """Add paired differences in D-EER: from training without augmentation, and from digital images."""
        for training, medium, method in self._tested:
            case, metric = self._case(training, medium, method), self._in_medium(METRICS["d_eer"], medium)
            plain = self._case(Training.parse(training).plain, medium, method)
            self.collector.add_difference(case, metric, plain, "_augmentation")
            if method or morph_methods(self.plan, medium) == morph_methods(self.plan):
                self.collector.add_difference(case, metric, self._case(training, DIGITAL, method), "_change")

    def _attempt_rows(self, medium: str, method: str, attempts: Attempts) -> NDArray[np.int64]:
        """The trial of each morph, contributor and probe. Padding gets the first trial; nothing matches there."""
        rows = self.scores.rows(medium, method)
        if not self.scores.run.differential:
            return rows.reshape(-1, 1, 1)
        table = np.zeros(attempts.scores.shape, np.int64)
        table[attempts.real] = rows  # both run over morphs, then contributors, then probes
        return table

    def add_gate(self, system: str, medium: str) -> None:
        """Add the share of morphs that pass a recogniser and this detector, each at its threshold in each draw."""
        scenario, bpcer = (medium, DIGITAL), self.found.study.params.detection.bpcer_percent
        morphs = {name: self.found.attempts[system, scenario][name] for name in morph_methods(self.plan, medium)}
        rows = {method: self._attempt_rows(medium, method, attempts) for method, attempts in morphs.items()}
        match = self.found.thresholds[system, scenario]
        metric = self._in_medium(METRICS["gate"].variant(f"_{system}"), medium)
        for training, values in self.scores.scores.items():
            if Training.parse(training).method:
                continue
            bona_fides = self._tally(training, medium, BONA_FIDE, WARPED)
            alarm = bona_fides.threshold_at(bpcer)
            if np.isnan(alarm[0]):
                self.summary.notes["gate"] = f"a BPCER of {unresolved(bpcer, bona_fides.count, 'bona fide scores')}"
            weights = {
                name: gate_weights(morphs[name], match, values[rows[name]], alarm, self.draws) for name in morphs
            }
            for method, members in {**{name: [name] for name in morphs}, "": list(morphs)}.items():
                subjects = len(np.unique(np.concatenate([morphs[name].owners for name in members])))
                passed, count = (
                    gate_rate([weights[name] for name in members]),
                    sum(len(morphs[name]) for name in members),
                )
                self.collector.add(self._case(training, medium, method), metric, Rate(passed, count, subjects))
