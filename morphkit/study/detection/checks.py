"""What the `detectors` and `detection` sections must satisfy, before any work starts."""

from collections.abc import Iterator

from morphkit.errors import MorphkitError, suggestion
from morphkit.morph2d import Unmorphed
from morphkit.morph2d.landmark import LandmarkMorpher
from morphkit.study.layout import PARAMS
from morphkit.study.params import Params


def _only_warps(method: object) -> bool:
    return isinstance(method, LandmarkMorpher) and method.texture == 0 and not method.splice


def _problems(params: Params) -> Iterator[str]:
    for name in params.detectors:
        detector = params.build("detectors", name)
        if hasattr(detector, "compare") and detector.recognizer not in params.recognizers:
            advice = suggestion(detector.recognizer, params.recognizers)
            yield f"detectors.{name}.recognizer names no recogniser; {advice}"
    settings = params.detection
    for medium in settings.augment or ():
        if medium not in params.media or "simulated" not in medium:
            yield f"detection.augment: '{medium}' is not one of the study's simulated media"
    methods = {name: params.build("methods", name) for name in params.methods}
    if settings.warps_from and not _only_warps(methods.pop(settings.warps_from, None)):
        yield "detection.warps_from must name a method that warps without blending: {kind: landmark, texture: 0}"
    if all(isinstance(method, Unmorphed) for method in methods.values()):
        yield "detectors would see one class only, as no method makes morphs; add one, or write `detectors: {}`"


def check_detection(params: Params) -> None:
    if params.detectors and (problem := next(_problems(params), None)):
        raise MorphkitError(f"{PARAMS}: {problem}")
