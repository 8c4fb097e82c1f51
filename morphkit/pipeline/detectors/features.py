"""Image files to a detector's features or scores, through the cache."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphkit.cache import Cache
from morphkit.detection import TemplateDetector
from morphkit.errors import MorphkitError
from morphkit.pipeline.detectors.outputs import Runner, run_together
from morphkit.pipeline.detectors.viewing import Viewer
from morphkit.recognition import Recognizer
from morphkit.recognition.scores import template_fault
from morphkit.study.detector_model import DetectorModel
from morphkit.study.detector_trials import Sources
from morphkit.study.embedding import Output, cached_outputs, device_of, embed_files, model_cache
from morphkit.study.progress import track
from morphkit.traits import traits_of


class Described(NamedTuple):
    features: Callable[[NDArray[np.int64]], NDArray[Any]]  # of the given trials
    failures: list[str]  # for each trial; empty if it has features
    device: str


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
    """One detector's features. `recipe` identifies it in the cache, and `recognizer_recipe` its recogniser.

    `others` gives the detectors that will need the same images. Their outputs are cached while those are at hand.
    """

    def __init__(
        self,
        name: str,
        detector: DetectorModel,
        viewer: Viewer,
        recipe: object,
        recognizer_recipe: object = None,
        *,
        others: Callable[[], list["Describer"]] = list,
    ) -> None:
        self.name, self.detector, self.viewer, self.others = name, detector, viewer, others
        self.recipe, self.recognizer_recipe = recipe, recognizer_recipe or recipe
        self.model = detector.recognizer or detector.model
        run = partial(_embed_first, detector.recognizer) if detector.recognizer else detector.outputs
        self.runner = Runner(detector.framing, run, traits_of(self.model).in_workers)

    def _cache(self, samples: Sequence[Sources] = ()) -> Cache:
        return model_cache("detection", self.model, (self.recipe, self.viewer.recipe), self._compute, samples)

    def _runs_on(self, job: Sources) -> bool:
        """Whether a job is for its own model. Templates of unaltered files are in the templates stage's cache."""
        return not self.detector.recognizer or len(job) > 1 or bool(job[0].condition)

    def _compute(self, jobs: Sequence[Sources]) -> Iterator[Output]:
        others = self.others() if jobs else []
        caches = {at: other._cache() for at, other in enumerate(others, 1)}
        keys = self.viewer.keys(jobs)
        tasks = [
            (job, [0, *(at for at, cache in caches.items() if others[at - 1]._runs_on(job) and key not in cache)])
            for job, key in zip(jobs, keys, strict=True)
        ]
        runners = [each.runner for each in (self, *others)]
        for key, outputs in zip(keys, run_together(self.viewer, runners, tasks), strict=True):
            for at, output in outputs.items():
                if at and not isinstance(output, str):
                    caches[at].put(key, output)
            yield outputs[0]

    def _outputs(self, jobs: Sequence[Sources]) -> Iterator[Output]:
        outputs = cached_outputs(self._cache(jobs), self.viewer.keys(jobs), jobs, self._compute)
        return track(outputs, self.name, len(jobs))

    def _templates(self, recognizer: Recognizer, jobs: Sequence[Sources]) -> list[Output]:
        """The template of each job's document."""
        plain = [job for job in jobs if not self._runs_on(job)]
        embedded = embed_files(recognizer, [job[0].file for job in plain], self.recognizer_recipe, self.viewer.finder)
        found = dict(zip(plain, embedded, strict=True))
        if altered := [job for job in jobs if job not in found]:
            outputs = self._outputs(altered)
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
        table, failures = _table(list(self._outputs(trials)))
        return Described(table.__getitem__, failures, device_of(model))
