"""Image files to a detector's features or scores, through the cache."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphkit.cache import Cache, digest
from morphkit.detection import run_detector
from morphkit.detection.framing import SIDE_PX, reframe, side_of
from morphkit.errors import MorphkitError, SampleError
from morphkit.faces.detect import Points, find_landmarks
from morphkit.files import sha256
from morphkit.fingerprint import code_digest, is_own
from morphkit.images import Image, decode_image
from morphkit.parallel import batched, network_map, parallel_map
from morphkit.study.crops import Faces
from morphkit.study.embedding import device_of, embed_files, keys_of
from morphkit.study.params import Params
from morphkit.study.progress import track
from morphkit.study.stamps import stamp, weight_digests

Files = tuple[Path, ...]
"""A document; with a live photo, for a differential detector."""

Output = NDArray[Any] | str
"""Numbers, or the reason why there are none."""

_BATCH_PIXELS = 128 * SIDE_PX**2
_FRAMING = "morphkit.detection.framing"


class Described(NamedTuple):
    features: Callable[[NDArray[np.int64]], NDArray[Any]]  # of the given trials
    failures: list[str]  # for each trial; empty if it has features
    device: str


def _locate(image: Image, key: str) -> Points:
    return find_landmarks(image, Faces().box(image, key))


def _portraits(landmarks: Cache, side: int, files: Files) -> list[Image] | str:
    found = []
    try:
        for file in files:
            data = file.read_bytes()
            image, key = decode_image(data), sha256(data)
            found.append(reframe(image, landmarks.fetch(key, partial(_locate, image, key)), side))
    except SampleError as error:
        return str(error)
    return found


def _run(detector: Any, landmarks: Cache, batch: list[Files]) -> list[Output]:
    """Framing first and the detector after: workers and a network's threads would fight over the cores."""
    found = list(parallel_map(partial(_portraits, landmarks, side_of(detector)), batch, chunk=4))
    framed = [each for each in found if not isinstance(each, str)]
    rows = iter(run_detector(detector, *map(np.stack, zip(*framed, strict=True))) if framed else ())
    return [each if isinstance(each, str) else next(rows) for each in found]


def _run_alone(detector: Any, landmarks: Cache, files: Files) -> Output:
    found = _portraits(landmarks, side_of(detector), files)
    return found if isinstance(found, str) else run_detector(detector, *np.stack(found)[:, None])[0]


def _compute(detector: Any, trials: Sequence[Files]) -> Iterator[Output]:
    landmarks = Cache.named("landmarks", code_digest(_FRAMING))
    if getattr(detector, "in_workers", False):
        return parallel_map(partial(_run_alone, detector, landmarks), trials)
    batches = batched(trials, max(_BATCH_PIXELS // max(side_of(detector), SIDE_PX) ** 2, 1))
    return chain.from_iterable(network_map(partial(_run, detector, landmarks), batches))


def _table(outputs: Sequence[Output]) -> tuple[NDArray[Any], list[str]]:
    """A row for each output, NaN for a failure; and the reasons."""
    failures = [each if isinstance(each, str) else "" if np.isfinite(each).all() else "not finite" for each in outputs]
    if all(failures):
        raise MorphkitError(f"no image at all could be processed ({failures[0]})")
    blank = np.full_like(outputs[failures.index("")], np.nan)
    return np.stack([blank if failure else each for each, failure in zip(outputs, failures, strict=True)]), failures


def _from_pixels(params: Params, name: str, trials: Sequence[Files]) -> Described:
    detector = params.build("detectors", name)
    recipe = stamp(params, "detectors", name), weight_digests(params, "detectors", name), device_of(detector)
    # What a user's detector says of the first image changes with whatever its code reads unseen.
    sample = [] if is_own(type(detector).__module__) else list(_compute(detector, trials[:1]))
    cache = Cache.named("detection", recipe, code_digest(_FRAMING), *sample)
    distinct = list({file for files in trials for file in files})
    digests = dict(zip(distinct, keys_of(distinct), strict=True))
    keys = [digest(*(digests[file] for file in files)) for files in trials]
    outputs: list[Any] = [cache.get(key) for key in keys]
    missing = [at for at, output in enumerate(outputs) if output is None]
    computed = track(_compute(detector, [trials[at] for at in missing]), name, len(missing))
    for at, output in zip(missing, computed, strict=True):
        outputs[at] = output
        if not isinstance(output, str):
            cache.put(keys[at], output)
    table, failures = _table(outputs)
    return Described(table.__getitem__, failures, device_of(detector))


def _from_templates(params: Params, detector: Any, trials: Sequence[Files]) -> Described:
    """With the templates stage's recipe, so that only the warped bona fides are new."""
    entry = "recognizers", detector.recognizer
    recognizer = params.build(*entry)
    rows = {file: row for row, file in enumerate(dict.fromkeys(file for files in trials for file in files))}
    recipe = stamp(params, *entry), weight_digests(params, *entry)
    templates, reasons = _table(list(embed_files(recognizer, list(rows), recipe)))
    pairs = np.array([[rows[file] for file in files] for files in trials])
    failures = [reasons[a] or (reasons[b] and f"live photo: {reasons[b]}") for a, b in pairs.tolist()]
    return Described(
        lambda at: detector.compare(*templates[pairs[at].T], recognizer.metric), failures, device_of(recognizer)
    )


def describe(params: Params, name: str, trials: Sequence[Files]) -> Described:
    detector = params.build("detectors", name)
    if hasattr(detector, "compare"):
        return _from_templates(params, detector, trials)
    return _from_pixels(params, name, trials)
