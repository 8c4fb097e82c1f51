"""One detector's error rates, with intervals from the dataset's draws.

A rate that sets its own threshold is counted in each fold, and averaged. One against the references alone ends in
`_unwarped`; a medium without warped bona fides has no others.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from morphkit.detection.rates import fold_rates, mean_det_curve
from morphkit.evaluation.collector import Collector, Rate
from morphkit.evaluation.results import Case
from morphkit.evaluation.state import Evaluation
from morphkit.evaluation.summary import DetectorCurve, DetectorSummary
from morphkit.metrics.bootstrap import PerDraw, subjects_in
from morphkit.metrics.definitions import METRICS, OPERATING_PERCENTS, Metric
from morphkit.metrics.tally import Tally, unresolved
from morphkit.study.detector_scores import DetectorScores, Setting, condition_settings
from morphkit.study.detector_trials import (
    LEFT_OUT,
    UNWARPED,
    WARPED,
    WORST_CASE,
    Training,
    morph_methods,
    system_name,
    tested_media,
)
from morphkit.study.layout import BONA_FIDE, DIGITAL


def _worst(rates: Sequence[Rate], like: Rate) -> Rate:
    """The greatest of the rates in each draw, with the counts of `like`."""
    return like._replace(values=np.fmax.reduce([rate.values for rate in rates]))


class DetectorRates:
    """One detector's rows, in a collector of its own, so that detectors can be counted side by side."""

    def __init__(self, found: Evaluation, name: str, scores: DetectorScores) -> None:
        self.found, self.name, self.scores = found, name, scores
        self.plan, self.draws, self.collector = found.plan, found.draws, Collector()
        unwarped = [medium for medium in tested_media(self.plan) if not len(scores.rows(medium, WARPED))]
        self.summary = DetectorSummary(run=scores.run, unwarped=unwarped)
        self._digital_variants = (False,) if DIGITAL in unwarped else (True, False)  # with warps, and without
        self._tested: list[tuple[str, str, str]] = []  # each training, medium, and method or "" for all

    def case(self, training: Training | str, medium: str = DIGITAL, method: str = "") -> Case:
        return self.found.case(method, (medium, DIGITAL), system_name(self.name, training))

    def in_medium(self, metric: Metric, medium: str) -> Metric:
        return metric.variant(UNWARPED) if medium in self.summary.unwarped else metric

    def _counted(self, training: str, rows: NDArray[np.int64]) -> Rate:
        """A rate without values: how many of these trials have a score, and of how many subjects."""
        scored = self.scores.of(training, self.scores.distinct(rows))
        owners = scored.owners[~np.isnan(scored.values)]
        return Rate(np.empty(0), len(owners), subjects_in(owners))

    def _over_threshold(self, training: str, rows: NDArray[np.int64]) -> PerDraw:
        scored, threshold = self.scores.of(training, rows), np.full(self.draws.shape[1], self.scores.run.threshold)
        return Tally(scored.values, scored.owners, self.draws).percent_above(threshold)

    def _d_eer(
        self, training: str, setting: Setting, methods: list[str], *, warps: bool = True, pooled: bool = False
    ) -> Rate:
        rows = self.scores.classes(setting, methods, warps=warps)
        good, bad = (self.scores.of(training, each) for each in rows)
        if pooled:
            good, bad = (each._replace(folds=np.zeros_like(each.folds)) for each in (good, bad))
        return self._counted(training, rows[1])._replace(values=fold_rates(good, bad, self.draws).d_eer)

    def _trade_off(
        self, training: str, medium: str, methods: list[str], *, warps: bool
    ) -> Iterator[tuple[Metric, Rate]]:
        """The D-EER, and each rate at fixed values of the other."""
        rows, end = self.scores.classes(Setting(medium), methods, warps=warps), "" if warps else UNWARPED
        good, bad = (self.scores.of(training, each) for each in rows)
        found = fold_rates(good, bad, self.draws, list(OPERATING_PERCENTS.values()))
        bona_fides, morphs = (self._counted(training, each) for each in rows)
        yield METRICS["d_eer"].variant(end), morphs._replace(values=found.d_eer)
        each_fold = " in each fold" if self.scores.run.folds else ""
        sides = (
            ("apcer_at_bpcer", found.macer, morphs, found.fewest_bona_fides, "a BSCER", "bona fide"),
            ("bpcer_at_apcer", found.bscer, bona_fides, found.fewest_morphs, "a MACER", "morph"),
        )
        for name, rates, counted, fewest, fixed, what in sides:
            for (suffix, target), values in zip(OPERATING_PERCENTS.items(), rates, strict=True):
                metric = METRICS[f"{name}_{suffix}"].variant(end)
                if not (resolved := target * fewest >= 100):
                    reason = f"{fixed} of {unresolved(target, fewest, f'{what} scores{each_fold}')}"
                    self.summary.notes[metric.name] = reason
                yield metric, counted._replace(values=np.where(resolved, values, np.nan))

    def _errors(self, training: str, medium: str, methods: list[str]) -> Iterator[tuple[Metric, Rate]]:
        if medium not in self.summary.unwarped:
            yield from self._trade_off(training, medium, methods, warps=True)
        yield from self._trade_off(training, medium, methods, warps=False)
        morphs = self.scores.rows(medium, *methods)
        yield (
            METRICS["apcer"],
            self._counted(training, morphs)._replace(values=100 - self._over_threshold(training, morphs)),
        )

    def add_errors(self, training: str, medium: str) -> None:
        """Add the errors on each method, on all of them pooled, and on the worst one in each draw."""
        methods, pooled, add = morph_methods(self.plan, medium), self.case(training, medium), self.collector.add
        errors = {method: dict(self._errors(training, medium, [method])) for method in methods}
        errors[""] = dict(self._errors(training, medium, methods)) if len(methods) > 1 else errors[methods[0]]
        for method, rates in errors.items():
            self._tested.append((training, medium, method))
            for metric, rate in rates.items():
                add(self.case(training, medium, method), metric, rate)
        for metric, rate in errors[""].items():
            worst = np.max([errors[method][metric].values for method in methods], axis=0)
            add(pooled, metric.variant("_worst"), rate._replace(values=worst))
        if self.scores.run.folds:
            metric = self.in_medium(METRICS["d_eer"], medium).variant("_pooled_folds")
            add(pooled, metric, self._d_eer(training, Setting(medium), methods, pooled=True))
        for name, image_set in (("bpcer_unwarped", BONA_FIDE), ("bpcer_warped", WARPED)):
            if (counted := self._counted(training, rows := self.scores.rows(medium, image_set))).n:
                add(pooled, METRICS[name], counted._replace(values=self._over_threshold(training, rows)))
        good, bad = self.scores.classes(Setting(medium), methods)
        values = self.scores.scores[training][self.scores.distinct(np.r_[good, bad])]
        self.collector.add_value(pooled, METRICS["not_scored"], int(np.isnan(values).sum()), len(values))
        if Training.parse(training).on_all_methods:
            det = mean_det_curve(self.scores.of(training, good), self.scores.of(training, bad)).round(6).tolist()
            self.summary.curves.append(DetectorCurve(training=training, medium=medium, det=det))

    def add_conditions(self, training: str) -> None:
        """Add each method's D-EER under each condition, and the worst of them all and of unaltered images."""
        settings, methods, d_eer = (
            condition_settings(self.scores.run.settings),
            morph_methods(self.plan),
            METRICS["d_eer"],
        )
        for warps in self._digital_variants if settings else ():
            metric, worst = d_eer.variant("" if warps else UNWARPED), []
            for method in methods:
                case = self.case(training, DIGITAL, method)
                rates = {setting: self._d_eer(training, setting, [method], warps=warps) for setting in settings}
                for setting, rate in rates.items():
                    self.collector.add(case, metric.variant(setting.suffix), rate)
                plain = self.collector.rates[case, metric]
                worst.append(_worst([plain, *rates.values()], plain))
                self.collector.add(case, metric.variant(WORST_CASE), worst[-1])
            pooled = self.case(training)
            self.collector.add(pooled, metric.variant(WORST_CASE), _worst(worst, self.collector.rates[pooled, metric]))

    def add_left_out(self) -> None:
        """Add the D-EER on each method without it in training. The rows belong to the training on all methods."""
        trainings = [each for each in map(Training.parse, self.scores.scores) if each.left_out]
        for warps in self._digital_variants if trainings else ():
            metric, rates = METRICS["d_eer"].variant(("" if warps else UNWARPED) + LEFT_OUT), []
            for each in trainings:
                rates.append(self._d_eer(str(each), Setting(), [each.left_out], warps=warps))
                self.collector.add(self.case(Training(each.media), DIGITAL, each.left_out), metric, rates[-1])
            worst = _worst(rates, rates[0]._replace(n=sum(rate.n for rate in rates)))
            self.collector.add(self.case(Training(trainings[0].media)), metric.variant("_worst"), worst)

    def add_changes(self) -> None:
        """Add paired differences in D-EER: from training without augmentation, and from digital images."""
        for training, medium, method in self._tested:
            case, metric = self.case(training, medium, method), self.in_medium(METRICS["d_eer"], medium)
            plain = self.case(Training.parse(training).plain, medium, method)
            self.collector.add_difference(case, metric, plain, "_augmentation")
            if method or morph_methods(self.plan, medium) == morph_methods(self.plan):
                self.collector.add_difference(case, metric, self.case(training, DIGITAL, method), "_change")
