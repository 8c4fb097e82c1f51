"""One detector's scores for photo files."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from morphkit import detection
from morphkit.detection import THRESHOLD, PretrainedDetector, StoredDetector
from morphkit.detection.card import Card, TestedOn, TrainedOn
from morphkit.errors import MorphkitError, SampleError, suggestion
from morphkit.faces.detect import Finder, checked_finder, find_face, find_landmarks
from morphkit.faces.portrait import PORTRAIT_PX, make_portrait
from morphkit.images import Image, decode_image
from morphkit.parallel import batched, parallel_map
from morphkit.study.components import Study, load_study
from morphkit.study.detector_model import DetectorModel, Framing, Seen, build_kind, model_of, open_trained
from morphkit.study.detector_scores import model_name, models_folder, read_trainings, scores_folder
from morphkit.study.detector_trials import default_training
from morphkit.study.layout import PARAMS

_BATCH = 256

Photos = tuple[Path, ...]
"""A document's photo; with a live one, for a differential detector."""


@dataclass(frozen=True)
class Verdict:
    score: float | None  # from 0 to 1, where 1 is a morph; None for an unfamiliar image, unless it was asked for
    kind: str
    trained_on: TrainedOn | None  # unknown for a detector that morphkit did not train
    tested_on: TestedOn | None = None
    threshold: float = THRESHOLD  # a score above it calls the image a morph
    unfamiliar: bool = False  # the image is unlike any that the detector was trained on


def deployed_file(dataset: str, name: str, training: str = "") -> Path:
    """The file of a study's trained detector; by default, of the training to deploy."""
    trainings = read_trainings(scores_folder(dataset, name))
    if training and training not in trainings:
        raise MorphkitError(f"{name} was not trained on '{training}'; {suggestion(training, trainings)}")
    return models_folder(dataset, name) / model_name(training or default_training(trainings))


def _trained_in_study(study: Study, name: str, training: str) -> Path:
    found = [deployed_file(each, name, training) for each in study.datasets if scores_folder(each, name).is_dir()]
    if not found:
        raise MorphkitError(f"the detector {name} is not trained yet; run `dvc repro`")
    if len(found) > 1:
        raise MorphkitError(f"{name} was trained on several datasets; name one file: {' or '.join(map(str, found))}")
    return found[0]


def _seen(size: int, finder: Finder, path: Path) -> Seen:
    """A photo as a study would show it: it becomes a portrait, in which its face is then found anew."""
    image = decode_image(path)
    if image.shape[:2] == (size, size):
        face = find_face(image, finder)
    else:
        image = make_portrait(image, size, finder).image
        face = find_face(image, finder, alone=False)
    return Seen(image, face, find_landmarks(image, face))


def _inputs(framing: Framing, size: int, finder: Finder, photos: Photos) -> list[Image] | tuple[Path, str]:
    """The model's inputs; or the photo that cannot be used, and why."""
    seen = []
    for path in photos:
        try:
            seen.append(_seen(size, finder, path))
        except SampleError as error:
            return path, str(error)
    return framing.inputs(seen)


class PhotoDetector:
    """A detector that scores photo files.

    `source` is a trained file, an ONNX file, `module:Class`, or a detector of the study in this folder. An image that
    is unlike those of its training gets no score, unless `score_unfamiliar` is set. `landmarks` names the face
    finder for a detector that morphkit did not train.
    """

    def __init__(
        self,
        source: Path | str,
        *,
        trust: Collection[str] = (),
        score_unfamiliar: bool = False,
        landmarks: str | None = None,
        **options: Any,
    ) -> None:
        self.size, self.score_unfamiliar = PORTRAIT_PX, score_unfamiliar
        self.finder: Finder = "dlib"
        self.detector = self._open(source, trust, options)
        self.kind, self.trained = self.detector.kind, self.detector.trained
        self.card: Card | None = self.trained.card if self.trained else None
        self.threshold = self.card.threshold if self.card else THRESHOLD
        if self.card:
            self.size, self.finder = self.card.portrait_size, self.card.landmarks
        if landmarks and checked_finder(landmarks) != self.finder:
            if self.card:
                raise MorphkitError(
                    f"the detector was trained on faces that {self.finder} found, and needs that finder"
                )
            self.finder = checked_finder(landmarks)

    def _open(self, source: Path | str, trust: Collection[str], options: dict[str, Any]) -> DetectorModel:
        name, _, training = str(source).partition("@")
        if (path := Path(source)).is_file() and path.suffix.lower() == ".onnx":
            return DetectorModel("onnx", build_kind(detection.KINDS, "onnx", {**options, "weights": path}))
        if path.is_file():
            return open_trained(path, trust, **options)
        if ":" in name:
            if not isinstance(model := build_kind(detection.KINDS, name, options), PretrainedDetector):
                raise MorphkitError(f"{name} has no `score`; a detector with `features` is trained in a study")
            return DetectorModel(name, model)
        if PARAMS.is_file() and not path.suffix:
            return self._from_study(name, training, trust, options)
        raise MorphkitError(
            f"{source}: no such file. morphkit ships no trained detector: a study trains them into data/detectors/"
        )

    def _from_study(self, name: str, training: str, trust: Collection[str], options: dict[str, Any]) -> DetectorModel:
        study = load_study()
        self.size, self.finder = study.params.portrait.size, study.finder
        if not isinstance(study.detectors[name].model, PretrainedDetector | StoredDetector):
            own = [each.kind for each in (*study.detectors.values(), *study.recognizers.values())]
            return open_trained(_trained_in_study(study, name, training), [*trust, *own], **options)
        if options:
            raise MorphkitError(f"{name} takes its settings from {PARAMS}")
        return model_of(study.detectors[name])

    def check_live(self, given: bool) -> None:
        if self.detector.differential != given:
            kind = "looks at one image, and takes no live photo" if given else "needs a live photo"
            raise MorphkitError(f"the detector {self.kind} {kind} (--live)")

    def _verdict(self, score: float, unfamiliar: bool) -> Verdict:
        shown = None if unfamiliar and not self.score_unfamiliar else score
        trained_on, tested_on = (self.card.trained_on, self.card.tested_on) if self.card else (None, None)
        return Verdict(shown, self.kind, trained_on, tested_on, self.threshold, unfamiliar)

    def detect_each(self, jobs: Sequence[Photos]) -> Iterator[Verdict | tuple[Path, str]]:
        """Each job's verdict; or the photo that cannot be used, and why."""
        for batch in batched(jobs, _BATCH):
            # All are framed first, since workers and a network's threads would fight over the cores.
            found = list(parallel_map(partial(_inputs, self.detector.framing, self.size, self.finder), batch, chunk=8))
            if framed := [each for each in found if isinstance(each, list)]:
                outputs = self.detector.outputs(*map(np.stack, zip(*framed, strict=True)))
                judged = zip(*(column.tolist() for column in self.detector.judge(outputs)), strict=True)
            for photos, each in zip(batch, found, strict=True):
                if isinstance(each, tuple):
                    yield each
                else:
                    score, unfamiliar = next(judged)
                    failure = photos[0], f"{self.kind} gave no score"
                    yield self._verdict(score, unfamiliar) if np.isfinite(score) else failure

    def detect(self, image: Path | str, live: Path | str | None = None) -> Verdict:
        self.check_live(live is not None)
        [found] = self.detect_each([tuple(Path(path) for path in (image, live) if path is not None)])
        if isinstance(found, tuple):
            raise SampleError(f"{found[0]}: {found[1]}")
        return found


def detect_photo(image: Path | str, detector: Path | str, live: Path | str | None = None, **options: Any) -> Verdict:
    """A photo's score from its pixels alone. For many photos, keep one `PhotoDetector`."""
    return PhotoDetector(detector, **options).detect(image, live)
