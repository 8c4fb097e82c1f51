"""A detector that is tested as given: someone else's, another study's, or that of another of the study's datasets."""

from collections import Counter

import numpy as np

from morphkit.detection import THRESHOLD
from morphkit.files import sha256
from morphkit.pipeline.detectors.experiment import Experiment
from morphkit.pipeline.detectors.features import Describer
from morphkit.pipeline.detectors.viewing import Viewer
from morphkit.study.components import Study
from morphkit.study.detector_model import open_trained
from morphkit.study.detector_scores import WAITING, DetectorScores, scores_folder
from morphkit.study.detector_trials import PRETRAINED
from morphkit.study.photo_detector import deployed_file

_JUDGED_AT_ONCE = 4096


def score_as_given(experiment: Experiment, describer: Describer) -> DetectorScores:
    """The score of every trial. Unfamiliar images are counted, and keep their scores: a test leaves nothing out."""
    model = describer.detector
    with experiment.documents() as documents:
        trials, sources = experiment.trials(documents, differential=model.differential)
        features, failures, device = describer.describe(sources)
    parts = np.array_split(np.arange(len(trials)), len(trials) // _JUDGED_AT_ONCE + 1)
    with np.errstate(invalid="ignore"):  # a failure's features are NaN
        judged = [model.judge(features(part)) for part in parts]
    values, unfamiliar = (np.concatenate(column) for column in zip(*judged, strict=True))
    strange = {trials[row]._replace(live="") for row in np.flatnonzero(unfamiliar) if not trials[row].condition}
    card = model.trained.card if model.trained else None
    record = experiment.record(
        device,
        differential=model.differential,
        threshold=card.threshold if card else THRESHOLD,
        trained_on=card.trained_on if card else None,
        unfamiliar=dict(sorted(Counter(trial.medium for trial in strange).items())),
    )
    return DetectorScores(experiment.plan, record, trials, np.zeros(len(trials), int), failures, {PRETRAINED: values})


def score_across(study: Study, source: str, dataset: str, name: str) -> DetectorScores | None:
    """A dataset's scores from the detector that `source` trained. None while either waits for scans."""
    if any((scores_folder(each, name) / WAITING).exists() for each in (source, dataset)):
        return None
    experiment, file = Experiment(study, dataset, name), deployed_file(source, name)
    model = open_trained(file, [each.kind for each in (*study.detectors.values(), *study.recognizers.values())])
    if model.trained and model.trained.network:
        return score_as_given(experiment, Describer(name, model, Viewer(study.finder), sha256(file)))
    return score_as_given(experiment, experiment.describer(model))  # these features are in the cache
