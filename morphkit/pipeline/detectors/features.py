"""Image files to a detector's features or scores, through the cache."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphkit.detection import TemplateDetector
from morphkit.detection.framing import SIDE_PX
from morphkit.errors import MorphkitError
from morphkit.images import Image
from morphkit.parallel import batched, network_map, parallel_map
from morphkit.pipeline.detectors.viewing import Viewer
from morphkit.recognition import Recognizer
from morphkit.recognition.scores import template_fault
from morphkit.study.detector_model import DetectorModel
from morphkit.study.detector_trials import Sources
from morphkit.study.embedding import Output, cached_outputs, device_of, embed_files, model_cache
from morphkit.study.progress import track
from morphkit.traits import traits_of

_BATCH_PIXELS = 128 * SIDE_PX**2

Prepare = Callable[[Sources], list[Image] | str]
"""A model's inputs for one job, or the reason why there are none."""
Run = Callable[..., NDArray[Any]]
"""A model's N outputs, given a batch of N for each of its inputs."""


class Described(NamedTuple):
    features: Callable[[NDArray[np.int64]], NDArray[Any]]  # of the given trials
    failures: list[str]  # for each trial; empty if it has features
    device: str


def _run_batch(prepare: Prepare, run: Run, batch: list[Sources]) -> list[Output]:
    """One batch's outputs. All are framed first, since workers and a network's threads would fight over the cores."""
    found = list(parallel_map(prepare, batch, chunk=4))
    framed = [each for each in found if not isinstance(each, str)]
    rows = iter(run(*map(np.stack, zip(*framed, strict=True))) if framed else ())
    return [each if isinstance(each, str) else next(rows) for each in found]


def _run_alone(prepare: Prepare, run: Run, job: Sources) -> Output:
    return found if isinstance(found := prepare(job), str) else run(*np.stack(found)[:, None])[0]


def _compute(model: object, prepare: Prepare, run: Run, jobs: Sequence[Sources]) -> Iterator[Output]:
    if traits_of(model).in_workers:
        return parallel_map(partial(_run_alone, prepare, run), jobs)
    batches = batched(jobs, max(_BATCH_PIXELS // max(traits_of(model).side, SIDE_PX) ** 2, 1))
    return chain.from_iterable(network_map(partial(_run_batch, prepare, run), batches))


def _table(outputs: Sequence[Output]) -> tuple[NDArray[Any], list[str]]:
    """A row for each output, NaN for a failure; and the reasons."""
    failures = [each if isinstance(each, str) else "" if np.isfinite(each).all() else "not finite" for each in outputs]
    if all(failures):
        raise MorphkitError(f"no image at all could be processed ({failures[0]})")
    blank = np.full_like(outputs[failures.index("")], np.nan)
    return np.stack([blank if failure else each for each, failure in zip(outputs, failures, strict=True)]), failures


def _embed_first(recognizer: Recognizer, documents: NDArray[np.uint8], *_: NDArray[np.uint8]) -> NDArray[np.float32]:
    return np.asarray(recognizer.embed(documents), np.float32)


class Describer:
    """One detector's features. `recipe` identifies it in the cache, and `recognizer_recipe` its recogniser."""

    def __init__(
        self, name: str, detector: DetectorModel, viewer: Viewer, recipe: object, recognizer_recipe: object = None
    ) -> None:
        self.name, self.detector, self.viewer = name, detector, viewer
        self.recipe, self.recognizer_recipe = recipe, recognizer_recipe or recipe

    def _outputs(self, model: object, run: Run, jobs: Sequence[Sources]) -> Iterator[Output]:
        compute = partial(_compute, model, partial(self.viewer.inputs, self.detector.framing), run)
        cache = model_cache("detection", model, (self.recipe, self.viewer.recipe), compute, jobs)
        return track(cached_outputs(cache, self.viewer.keys(jobs), jobs, compute), self.name, len(jobs))

    def _templates(self, recognizer: Recognizer, jobs: Sequence[Sources]) -> list[Output]:
        """The template of each job's document. Those of unaltered files are in the templates stage's cache."""
        plain: list[Sources] = [job for job in jobs if len(job) == 1 and not job[0].condition]
        embedded = embed_files(recognizer, [job[0].file for job in plain], self.recognizer_recipe, self.viewer.finder)
        found = dict(zip(plain, embedded, strict=True))
        if altered := [job for job in jobs if job not in found]:
            outputs = self._outputs(recognizer, partial(_embed_first, recognizer), altered)
            checked = (each if isinstance(each, str) else template_fault(each) or each for each in outputs)
            found |= zip(altered, checked, strict=True)
        return [found[job] for job in jobs]

    def _from_templates(self, model: TemplateDetector, recognizer: Recognizer, trials: Sequence[Sources]) -> Described:
        # What is left of a demorphed document depends on the live photo too.
        sides = [(trial if self.detector.framing.demorpher else trial[:1], trial[1:]) for trial in trials]
        rows = {job: row for row, job in enumerate(dict.fromkeys(chain.from_iterable(sides)))}
        templates, reasons = _table(self._templates(recognizer, list(rows)))
        pairs = np.array([[rows[job] for job in pair] for pair in sides])
        failures = [(reasons[b] and f"live photo: {reasons[b]}") or reasons[a] for a, b in pairs.tolist()]

        def features(chosen: NDArray[np.int64]) -> NDArray[Any]:
            documents, lives = templates[pairs[chosen].T]
            return model.compare(documents, lives, recognizer.metric)

        return Described(features, failures, device_of(recognizer))

    def describe(self, trials: Sequence[Sources]) -> Described:
        """The features of each trial; or its scores, if the detector is pretrained."""
        if isinstance(model := self.detector.model, TemplateDetector):
            assert self.detector.recognizer is not None
            return self._from_templates(model, self.detector.recognizer, trials)
        table, failures = _table(list(self._outputs(model, self.detector.outputs, trials)))
        return Described(table.__getitem__, failures, device_of(model))
