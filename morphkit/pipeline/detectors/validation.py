"""What the `detectors` and `detection` sections must satisfy, before any work starts."""

from collections.abc import Iterator

from morphkit.detection import TemplateDetector
from morphkit.errors import suggestion
from morphkit.morph2d.landmark import LandmarkMorpher
from morphkit.study.components import Study
from morphkit.study.detector_trials import CONDITIONED


def _only_warps(method: object) -> bool:
    return isinstance(method, LandmarkMorpher) and method.texture == 0 and not method.splice


def detection_problems(study: Study) -> Iterator[str]:
    for detector in study.detectors.values():
        if isinstance(model := detector.model, TemplateDetector) and model.recognizer not in study.recognizers:
            yield f"{detector}.recognizer names no recogniser; {suggestion(model.recognizer, study.recognizers)}"
        elif detector.recognizer and not detector.recognizer.gives_templates:
            yield f"{detector}.recognizer must give templates, and {detector.recognizer.name} gives only scores"
    settings = study.params.detection
    for medium in settings.augment or ():
        if medium not in study.media or not study.media[medium].traits.simulated:
            yield f"detection.augment: '{medium}' is not one of the study's simulated media"
    if settings.conditions and CONDITIONED in study.media:
        yield f"media.{CONDITIONED}: the name is taken by detection.conditions; choose another"
    for dataset in settings.across:
        if dataset not in study.datasets:
            yield f"detection.across: '{dataset}' is no dataset of photos; {suggestion(dataset, study.datasets)}"
        elif len(study.datasets) < 2:
            yield "detection.across needs a second dataset of photos to test on"
    if (warps := settings.warps_from) and not (warps in study.methods and _only_warps(study.methods[warps].model)):
        yield "detection.warps_from must name a method that warps without blending: {kind: landmark, texture: 0}"
    if all(method.traits.control or method.name == warps for method in study.methods.values()):
        yield "detectors would see one class only, as no method makes morphs; add one, or write `detectors: {}`"
