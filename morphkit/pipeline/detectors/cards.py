"""Saving a trained detector, with a card of what it was trained on and how it did on unseen subjects."""

from pathlib import Path

import numpy as np

from morphkit.detection import THRESHOLD, Fitted
from morphkit.detection.card import Card, Figure, ModelRecord, TestedOn, TrainedOn
from morphkit.detection.rates import fold_rates
from morphkit.detection.trained import TrainedDetector, save_trained
from morphkit.pipeline.detectors.experiment import Experiment
from morphkit.study.components import Component
from morphkit.study.detector_scores import DetectorScores, Setting, condition_settings, model_name
from morphkit.study.detector_trials import Training, morph_methods, tested_media
from morphkit.study.embedding import precision_of


def _record(component: Component[object]) -> ModelRecord:
    settings = component.options
    if component.traits.precision == "auto" and not component.user_code:  # it must run as it was trained, anywhere
        settings = settings | {"precision": precision_of(component.model)}
    return ModelRecord(kind=component.kind, settings=settings, weights=component.weights)


def _threshold(scores: DetectorScores, training: Training) -> float:
    """0.5; or more, if that would call too many unseen bona fides morphs, in the media of the training."""
    chosen = [not trial.is_morph and training.includes(trial) for trial in scores.trials]
    values = scores.scores[str(training)][chosen]
    values = values[~np.isnan(values)]
    kept = 1 - scores.run.settings.bpcer_percent / 100
    return max(THRESHOLD, float(np.quantile(values, kept, method="higher"))) if len(values) else THRESHOLD


def _tested_on(experiment: Experiment, scores: DetectorScores, training: Training) -> TestedOn:
    plan, figures = experiment.plan, []
    media = sorted(tested_media(plan), key=lambda medium: medium != training.media[0])
    once = np.ones((len(plan.subjects), 1), np.float32)
    for setting in (*map(Setting, media), *condition_settings(experiment.settings)):
        for method in morph_methods(plan, setting.medium):
            good, bad = (scores.of(str(training), rows) for rows in scores.classes(setting, [method]))
            if not np.isnan(d_eer := fold_rates(good, bad, once).d_eer[0]):
                case = f"{setting}, a simulation" if setting.medium in experiment.simulations else str(setting)
                figures.append(Figure(method=method, case=case, d_eer=round(d_eer, 2)))
    assert scores.run.folds is not None
    return TestedOn(subjects=scores.run.folds.subjects, folds=scores.run.folds.count, figures=figures)


def trained_on(experiment: Experiment, training: Training, methods: list[str], **counts: int) -> TrainedOn:
    return TrainedOn(
        dataset=experiment.dataset,
        label=experiment.study.datasets[experiment.dataset].model.label,
        media=list(training.media),
        simulations=[medium for medium in training.media if medium in experiment.simulations],
        methods=sorted(methods),
        **counts,
    )


def save_model(
    experiment: Experiment, scores: DetectorScores, training: Training, fitted: Fitted, seen: TrainedOn, folder: Path
) -> None:
    detector = experiment.detector
    card = Card(
        detector=_record(detector),
        recognizer=_record(detector.recognizer) if detector.recognizer else None,
        portrait_size=experiment.study.params.portrait.size,
        landmarks=experiment.study.finder,
        threshold=_threshold(scores, training),
        trained_on=seen,
        tested_on=_tested_on(experiment, scores, training),
    )
    save_trained(folder / model_name(training), TrainedDetector(card, *fitted))
