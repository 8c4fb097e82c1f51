"""Image files to a detector's features or scores, through the cache."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphkit.cache import digest
from morphkit.detection import Detector, PixelDetector, TemplateDetector, run_detector
from morphkit.detection.framing import SIDE_PX, reframe
from morphkit.errors import MorphkitError, SampleError
from morphkit.faces.detect import Finder
from morphkit.files import sha256
from morphkit.fingerprint import code_digest
from morphkit.images import Image, decode_image
from morphkit.parallel import batched, network_map, parallel_map
from morphkit.recognition import Recognizer
from morphkit.study.components import Component
from morphkit.study.crops import Faces
from morphkit.study.embedding import Output, cached_outputs, device_of, embed_files, keys_of, model_cache
from morphkit.study.progress import track
from morphkit.traits import traits_of

Files = tuple[Path, ...]
"""A document; with a live photo, for a differential detector."""

_BATCH_PIXELS = 128 * SIDE_PX**2
_FRAMING = "morphkit.detection.framing"


class Described(NamedTuple):
    features: Callable[[NDArray[np.int64]], NDArray[Any]]  # of the given trials
    failures: list[str]  # for each trial; empty if it has features
    device: str


def _portraits(faces: Faces, side: int, files: Files) -> list[Image] | str:
    found = []
    try:
        for file in files:
            data = file.read_bytes()
            image, key = decode_image(data), sha256(data)
            found.append(reframe(image, faces.landmarks(image, key), side))
    except SampleError as error:
        return str(error)
    return found


def _run(detector: PixelDetector, faces: Faces, batch: list[Files]) -> list[Output]:
    """One batch's outputs. All are framed first, since workers and a network's threads would fight over the cores."""
    found = list(parallel_map(partial(_portraits, faces, traits_of(detector).side), batch, chunk=4))
    framed = [each for each in found if not isinstance(each, str)]
    rows = iter(run_detector(detector, *map(np.stack, zip(*framed, strict=True))) if framed else ())
    return [each if isinstance(each, str) else next(rows) for each in found]


def _run_alone(detector: PixelDetector, faces: Faces, files: Files) -> Output:
    found = _portraits(faces, traits_of(detector).side, files)
    return found if isinstance(found, str) else run_detector(detector, *np.stack(found)[:, None])[0]


def _compute(detector: PixelDetector, faces: Faces, trials: Sequence[Files]) -> Iterator[Output]:
    if traits_of(detector).in_workers:
        return parallel_map(partial(_run_alone, detector, faces), trials)
    batches = batched(trials, max(_BATCH_PIXELS // max(traits_of(detector).side, SIDE_PX) ** 2, 1))
    return chain.from_iterable(network_map(partial(_run, detector, faces), batches))


def _table(outputs: Sequence[Output]) -> tuple[NDArray[Any], list[str]]:
    """A row for each output, NaN for a failure; and the reasons."""
    failures = [each if isinstance(each, str) else "" if np.isfinite(each).all() else "not finite" for each in outputs]
    if all(failures):
        raise MorphkitError(f"no image at all could be processed ({failures[0]})")
    blank = np.full_like(outputs[failures.index("")], np.nan)
    return np.stack([blank if failure else each for each, failure in zip(outputs, failures, strict=True)]), failures


def _from_pixels(
    detector: PixelDetector, recipe: object, name: str, finder: Finder, trials: Sequence[Files]
) -> Described:
    compute = partial(_compute, detector, Faces(finder))
    cache = model_cache("detection", detector, (recipe, finder, code_digest(_FRAMING)), compute, trials)
    distinct = list({file for files in trials for file in files})
    digests = dict(zip(distinct, keys_of(distinct), strict=True))
    keys = [digest(*(digests[file] for file in files)) for files in trials]
    table, failures = _table(list(track(cached_outputs(cache, keys, trials, compute), name, len(trials))))
    return Described(table.__getitem__, failures, device_of(detector))


def _from_templates(detector: TemplateDetector, component: Component[Recognizer], trials: Sequence[Files]) -> Described:
    """Features of pairs of templates. The cache is the templates stage's, so only the warped bona fides are new."""
    recognizer = component.model
    rows = {file: row for row, file in enumerate(dict.fromkeys(file for files in trials for file in files))}
    templates, reasons = _table(
        list(embed_files(recognizer, list(rows), (component.stamp, component.weights), component.study.finder))
    )
    pairs = np.array([[rows[file] for file in files] for files in trials])
    failures = [reasons[a] or (reasons[b] and f"live photo: {reasons[b]}") for a, b in pairs.tolist()]

    def features(chosen: NDArray[np.int64]) -> NDArray[Any]:
        documents, lives = templates[pairs[chosen].T]
        return detector.compare(documents, lives, recognizer.metric)

    return Described(features, failures, device_of(recognizer))


def describe(detector: Component[Detector], trials: Sequence[Files]) -> Described:
    """A detector's features of each trial; or its scores, if it is pretrained."""
    if isinstance(detector.model, TemplateDetector):
        assert detector.recognizer is not None
        return _from_templates(detector.model, detector.recognizer, trials)
    return _from_pixels(
        detector.model, (detector.stamp, detector.weights), detector.name, detector.study.finder, trials
    )
