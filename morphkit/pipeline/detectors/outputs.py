"""Running several detectors' models over the same images, each of which is decoded and framed once."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphkit.detection.framing import SIDE_PX
from morphkit.errors import SampleError
from morphkit.images import Image
from morphkit.parallel import batched, network_map, parallel_map
from morphkit.pipeline.detectors.viewing import Viewer
from morphkit.study.detector_model import Framing
from morphkit.study.detector_trials import Sources
from morphkit.study.embedding import Output

_BATCH_PIXELS = 128 * SIDE_PX**2

Run = Callable[..., NDArray[Any]]
"""A model's N outputs, given a batch of N for each of its inputs."""
Task = tuple[Sources, Sequence[int]]
"""A job, and the numbers of the models that are to run on it."""


class Runner(NamedTuple):
    framing: Framing
    run: Run
    in_workers: bool  # it runs on each image where that is framed; a network waits for a batch


def _look(viewer: Viewer, framings: list[Framing], runs: list[Run | None], task: Task) -> dict[int, Any]:
    """For each model of a task: its output or, without a `run`, its inputs; or the reason why there are none."""
    job, wanted = task

    @cache
    def inputs(first: int) -> list[Image]:
        return framings[first].inputs(seen)

    try:
        seen = [viewer.see(source) for source in job]
        found = {at: inputs(framings.index(framings[at])) for at in wanted}
    except SampleError as error:
        return dict.fromkeys(wanted, str(error))
    return {at: run(*np.stack(own)[:, None])[0] if (run := runs[at]) else own for at, own in found.items()}


def _run_batch(
    look: Callable[[Task], dict[int, Any]], runners: list[Runner], batch: list[Task]
) -> list[dict[int, Any]]:
    """One batch's outputs. All are framed first, since workers and a network's threads would fight over the cores."""
    found = list(parallel_map(look, batch, chunk=4))
    for at, runner in enumerate(runners):
        if framed := [each for each in found if isinstance(each.get(at), list)]:
            outputs = runner.run(*map(np.stack, zip(*(each[at] for each in framed), strict=True)))
            for each, output in zip(framed, outputs, strict=True):
                each[at] = output
    return found


def run_together(viewer: Viewer, runners: list[Runner], tasks: Sequence[Task]) -> Iterator[dict[int, Output]]:
    """For each task, the output of each of its models, by number."""
    framings = [runner.framing for runner in runners]
    look = partial(_look, viewer, framings, [runner.run if runner.in_workers else None for runner in runners])
    if all(runners[at].in_workers for _, wanted in tasks for at in wanted):
        return parallel_map(look, tasks)
    side = max(SIDE_PX, *(framing.side for framing in framings))
    batches = batched(tasks, max(_BATCH_PIXELS // side**2, 1))
    return chain.from_iterable(network_map(partial(_run_batch, look, runners), batches))
