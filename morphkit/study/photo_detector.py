"""One detector's score for one photo file."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from morphkit import detection, recognition
from morphkit.detection import Detector, PretrainedDetector, TemplateDetector, run_detector
from morphkit.detection.framing import reframe
from morphkit.detection.trained import ModelRecord, TrainedDetector, TrainedOn, load_trained
from morphkit.errors import MorphkitError, suggestion
from morphkit.faces.align import crop_face
from morphkit.faces.detect import Finder, find_face, find_landmarks
from morphkit.faces.portrait import PORTRAIT_PX, make_portrait
from morphkit.files import sha256
from morphkit.images import Image, decode_image, errors_about
from morphkit.recognition import Recognizer
from morphkit.recognition.photos import embed_photos
from morphkit.settings import Kinds, build
from morphkit.study.components import load_study
from morphkit.study.detector_scores import model_name, models_folder, read_run, scores_folder
from morphkit.study.detector_trials import default_training
from morphkit.study.layout import PARAMS
from morphkit.study.params import import_from_inputs
from morphkit.traits import HasWeights, traits_of


@dataclass(frozen=True)
class Verdict:
    score: float  # from 0 to 1, where 1 is a morph
    kind: str
    trained_on: TrainedOn | None  # unknown for a detector that morphkit did not train


def _build(kinds: Kinds, kind: str, options: dict[str, Any]) -> Any:
    if kind not in kinds:
        import_from_inputs()
    return build(kinds, kind, options)


def _rebuild(kinds: Kinds, part: ModelRecord, trust: Collection[str], options: dict[str, Any]) -> Any:
    """What a card describes, with the weights that it was trained with."""
    if part.kind not in kinds and part.kind not in trust:
        raise MorphkitError(f"the detector needs the code '{part.kind}'; to run that, name it with --trust")
    if set(options) - {"weights"}:
        raise MorphkitError("a trained detector keeps its settings; only the place of its `weights` can be set")
    model = _build(kinds, part.kind, {**part.settings, **options})
    if isinstance(model, HasWeights) and sorted(map(sha256, model.weight_files())) != sorted(part.weights.values()):
        raise MorphkitError(f"these are not the weights of {part.kind} that the detector was trained with")
    return model


def _trained_in_study(name: str, training: str, datasets: Collection[str]) -> Path:
    found = []
    for dataset in (each for each in datasets if scores_folder(each, name).is_dir()):
        trainings = read_run(dataset, name).trainings
        if training and training not in trainings:
            raise MorphkitError(f"{name} was not trained on '{training}'; {suggestion(training, trainings)}")
        found.append(models_folder(dataset, name) / model_name(training or default_training(trainings)))
    if not found:
        raise MorphkitError(f"the detector {name} is not trained yet; run `dvc repro`")
    if len(found) > 1:
        raise MorphkitError(f"{name} was trained on several datasets; name one file: {' or '.join(map(str, found))}")
    return found[0]


class PhotoDetector:
    """A detector that scores photo files.

    `source` is a trained file, an ONNX file, `module:Class`, or a detector of the study in this folder.
    """

    def __init__(self, source: Path | str, *, trust: Collection[str] = (), **options: Any) -> None:
        self.trained: TrainedDetector | None = None
        self.recognizer: Recognizer | None = None
        self.model: Detector
        self.size = PORTRAIT_PX
        self.finder: Finder = "dlib"
        name, _, training = str(source).partition("@")
        if (path := Path(source)).is_file() and path.suffix.lower() == ".onnx":
            self.kind, self.model = "onnx", build(detection.KINDS, "onnx", {**options, "weights": path})
        elif path.is_file():
            self._load(path, trust, options)
        elif ":" in name:
            self.kind, self.model = name, _build(detection.KINDS, name, options)
            if not isinstance(self.model, PretrainedDetector):
                raise MorphkitError(f"{name} has no `score`; a detector with `features` is trained in a study")
        elif PARAMS.is_file() and not path.suffix:
            self._from_study(name, training, trust, options)
        else:
            raise MorphkitError(
                f"{source}: no such file. morphkit ships no trained detector: a study trains them into data/detectors/"
            )

    def _load(self, path: Path, trust: Collection[str], options: dict[str, Any]) -> None:
        self.trained = load_trained(path)
        card = self.trained.card
        self.kind, self.size, self.finder = card.detector.kind, card.portrait_size, card.landmarks
        self.model = _rebuild(detection.KINDS, card.detector, trust, {} if card.recognizer else options)
        if isinstance(self.model, PretrainedDetector) or isinstance(self.model, TemplateDetector) != bool(
            card.recognizer
        ):
            raise MorphkitError(f"{path}: its card does not describe a trained {self.kind}")
        if card.recognizer:
            self.recognizer = _rebuild(recognition.KINDS, card.recognizer, trust, options)

    def _from_study(self, name: str, training: str, trust: Collection[str], options: dict[str, Any]) -> None:
        study = load_study()
        component = study.detectors[name]
        self.kind, self.model, self.size = component.kind, component.model, study.params.portrait.size
        self.finder = study.finder
        if not isinstance(self.model, PretrainedDetector):
            own = [each.kind for each in (*study.detectors.values(), *study.recognizers.values())]
            self._load(_trained_in_study(name, training, study.datasets), [*trust, *own], options)
        elif options:
            raise MorphkitError(f"{name} takes its settings from {PARAMS}")

    def _input(self, path: Path | str) -> Image:
        """The model's input, made as a study makes it: a photo becomes a portrait, and its face is then found anew."""
        with errors_about(path):
            image = decode_image(Path(path))
            if image.shape[:2] == (self.size, self.size):
                find_face(image, self.finder)  # refuses two faces, as framing does
            else:
                image = make_portrait(image, self.size, self.finder).image
            box = find_face(image, self.finder, alone=False)
            if self.recognizer:
                return crop_face(image, box, self.recognizer.alignment)
            return reframe(image, find_landmarks(image, box), traits_of(self.model).side)

    def detect(self, image: Path | str, live: Path | str | None = None) -> Verdict:
        if traits_of(self.model).differential != (live is not None):
            kind = "needs a live photo" if live is None else "looks at one image, and takes no live photo"
            raise MorphkitError(f"the detector {self.kind} {kind} (--live)")
        paths = [path for path in (image, live) if path is not None]
        inputs = [self._input(path) for path in paths]
        if isinstance(self.model, TemplateDetector):
            assert self.recognizer is not None
            document, probe = embed_photos(self.recognizer, paths, inputs)[:, None]
            output = self.model.compare(document, probe, self.recognizer.metric)
        else:
            output = run_detector(self.model, *np.stack(inputs)[:, None])
        if self.trained:
            if output.shape[1] != (expected := len(self.trained.classifier.weights)):
                raise MorphkitError(f"{self.kind} gives {output.shape[1]} features, but was trained with {expected}")
            output = self.trained.classifier.score(output)
        if not np.isfinite(output).all():
            raise MorphkitError(f"{image}: {self.kind} gave no score")
        return Verdict(output.item(), self.kind, self.trained.card.trained_on if self.trained else None)


def detect_photo(image: Path | str, detector: Path | str, live: Path | str | None = None, **options: Any) -> Verdict:
    """A photo's score from its pixels alone. For many photos, keep one `PhotoDetector`."""
    return PhotoDetector(detector, **options).detect(image, live)
