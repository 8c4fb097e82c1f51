"""A dataset's detection results: each detector's errors, and the whole gate."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from morphkit.metrics.bootstrap import Draws, Figure
from morphkit.metrics.table import Result, Results
from morphkit.metrics.vulnerability import Attempts
from morphkit.study.detection.scores import WAITING, DetectorScores, scores_folder
from morphkit.study.detection.trials import UNWARPED, WARPED, default_training, morph_methods, system_name, tested_media
from morphkit.study.evaluation.detector_rates import DetectorRates
from morphkit.study.evaluation.protocol import Protocol, Scenario
from morphkit.study.layout import DIGITAL
from morphkit.study.params import Params


@dataclass
class Detected:
    results: list[Result] = field(default_factory=list)
    failures: list[tuple[str, ...]] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)  # for the report, by detector


def _failures(dataset: str, name: str, scores: DetectorScores) -> Iterable[tuple[str, ...]]:
    failed = zip(scores.trials, scores.failures, strict=True)
    return dict.fromkeys((dataset, each.medium, each.set, each.name, name, reason) for each, reason in failed if reason)


def evaluate_detectors(
    params: Params,
    dataset: str,
    protocol: Protocol,
    attempts: Mapping[tuple[str, Scenario], Mapping[str, Attempts]],
    thresholds: Mapping[tuple[str, Scenario], Figure],
    draws: Draws,
) -> Detected:
    """The last three are the recognisers' own, so that the gate's draws move both systems together."""
    found = Detected()
    if not params.detectors or dataset not in params.datasets:
        return found
    media = tested_media(protocol)
    systems = dict.fromkeys(system for system, _ in attempts)
    for name in params.detectors:
        if (waiting := scores_folder(dataset, name) / WAITING).exists():
            found.failures.append((dataset, "", "", name, "", waiting.read_text()))
            continue
        scores = DetectorScores(dataset, name)
        rates = DetectorRates(dataset, name, protocol, scores, draws)
        for training in scores.scores:
            for medium in media:
                rates.add_errors(training, medium, morph_methods(protocol, medium))
        rates.add_changes()
        for system, medium in product(systems, media):
            own = {method: attempts[system, (medium, DIGITAL)][method] for method in morph_methods(protocol, medium)}
            rates.add_gate(system, medium, own, thresholds[system, (medium, DIGITAL)], params.detection.bpcer_percent)
        found.results += rates.results
        found.failures += _failures(dataset, name, scores)
        unwarped = [medium for medium in media if not len(scores.rows(medium, WARPED))]
        found.summary[name] = {**scores.about, "unwarped": unwarped, "notes": rates.notes, "curves": rates.curves}
    return found


def detection_headlines(results: Iterable[Result], summary: dict[str, Any]) -> Iterator[Result]:
    """Pooled D-EER in each medium, trained on digital images and augmented; and the lead recogniser's gate."""
    pooled = Results(results).where(method="")
    for name, about in summary["detectors"].items():
        trainings = about["trainings"]
        first, default = system_name(name, trainings[0]), system_name(name, default_training(trainings))
        for row in pooled:
            shown = row.system == first or (row.system == default and row.enrolled != DIGITAL)
            if shown and row.metric == "d_eer" + (UNWARPED if row.enrolled in about["unwarped"] else ""):
                yield row
        yield from pooled.where(system=default, enrolled=DIGITAL, metric=f"gate_{summary['lead']}")
