"""Morph every pair of a 3D dataset with one method."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from morphkit.clouds import Cloud
from morphkit.datasets.clouds import CloudDataset
from morphkit.errors import MorphkitError, SampleError
from morphkit.faces3d.depth_maps import Depth, depth_file, read_depth
from morphkit.files import staged_folder
from morphkit.morph3d import CloudMorpher, KnownHeads, Morph, SubjectMorpher
from morphkit.morph3d.bcpd import MidwayMorpher
from morphkit.origin import Origin, morph_origin
from morphkit.parallel import batched, parallel_map
from morphkit.pipeline.pairing import plan_morphs
from morphkit.registration.problem import Fit, Problem
from morphkit.study.components import Component, load_study
from morphkit.study.faces3d import origin_of, read_face, write_face
from morphkit.study.image_sets import IndexEntry, read_set, references, write_index
from morphkit.study.layout import cloud_file, cloud_folder, medium_folder, quality_file
from morphkit.study.progress import in_workers, say, summarise, track
from morphkit.study.recent_files import RecentFiles
from morphkit.tables import write_table

_PAIRS_PER_GPU_CALL = 256
_FACES_KEPT = 64


@dataclass(frozen=True)
class _Job:
    entry: IndexEntry
    dataset: str
    views: list[str]  # the contributors'
    origin: Origin
    fit: Fit | None = None

    def faces(self, load: RecentFiles[Cloud]) -> list[Cloud]:
        return [load(cloud_file(self.dataset, view).absolute()) for view in self.views]


def _depth_gaps(job: _Job, morph: Depth) -> dict[str, float]:
    """Mean differences in depth, where all three faces have surface."""
    a, b = (read_depth(depth_file(medium_folder(job.dataset) / view)) for view in job.views)
    common = ~np.isnan(a + b + morph)
    gaps = {"depth_to_first_mm": morph - a, "depth_to_second_mm": morph - b, "depth_between_mm": a - b}
    return {name: float(np.abs(gap[common]).mean()) for name, gap in gaps.items()} if common.any() else {}


def _from_scans(morpher: CloudMorpher, load: RecentFiles[Cloud], job: _Job) -> Cloud:
    a, b = job.faces(load)
    return morpher.blend(a, b, job.fit) if job.fit and isinstance(morpher, MidwayMorpher) else morpher.morph(a, b)


def _from_heads(morpher: SubjectMorpher, heads: KnownHeads, job: _Job) -> Cloud:
    return morpher.morph_subjects(heads, job.entry.subject, job.entry.partner)


def _morph(make: Callable[[_Job], Cloud], clouds: Path, views: Path, job: _Job) -> tuple[IndexEntry, dict[str, float]]:
    if job.entry.failure:
        return job.entry, {}
    try:
        morph = make(job)
        if not isinstance(morph, Cloud):
            raise MorphkitError(f"{job.origin['method']} must return a Cloud, not {type(morph).__name__}")
        depth = write_face(morph, clouds, views, Path(job.entry.file).name, job.origin)
    except SampleError as error:
        return job.entry.failed(error), {}
    reason = job.entry.no_colour or ("the morph has no colour" if morph.colours is None else "")
    return job.entry._replace(no_colour=reason), (morph.quality if isinstance(morph, Morph) else {}) | _depth_gaps(
        job, depth
    )


def _problem(morpher: MidwayMorpher, load: RecentFiles[Cloud], job: _Job) -> Problem | None:
    try:
        return None if job.entry.failure else morpher.problem(*job.faces(load))
    except SampleError:
        return None  # met again, and listed, when the pair is morphed


def _registered(morpher: MidwayMorpher, load: RecentFiles[Cloud], jobs: list[_Job]) -> Iterator[_Job]:
    """The jobs with their fits. The workers cut out each pair's samples, and the GPU registers them in batches."""
    problems = parallel_map(partial(_problem, morpher, load), jobs, chunk=4)
    for batch in batched(zip(jobs, problems, strict=True), _PAIRS_PER_GPU_CALL):
        fits = iter(morpher.register([problem for _, problem in batch if problem]))
        yield from (replace(job, fit=next(fits)) if problem else job for job, problem in batch)


def _write_quality(path: Path, morphs: dict[str, dict[str, float]]) -> None:
    metrics = list(dict.fromkeys(metric for quality in morphs.values() for metric in quality))
    rows = (
        [name, *(round(quality[metric], 4) if metric in quality else "" for metric in metrics)]
        for name, quality in morphs.items()
    )
    write_table(path, ["morph", *metrics], rows)


def _write_nothing(dataset: str, method: str) -> None:
    """Write the empty outputs that DVC expects of a method that does not apply to the dataset."""
    for folder in (cloud_folder(dataset, method), medium_folder(dataset) / method):
        with staged_folder(folder) as out:
            write_index(out, [])
    _write_quality(quality_file(dataset, method), {})
    say(f"{method} applies only to synthetic heads, so {dataset} has no such morphs")


def _jobs(dataset: str, method: Component[Any], source: CloudDataset) -> Iterator[_Job]:
    """A job for each pair. A morph takes on what keeps either contributor out of colour results, or out of pages."""
    faces = references(read_set(dataset))
    for entry in plan_morphs(dataset, method.name):
        pair = entry.subject, entry.partner
        own = [faces[who] for who in pair if who in faces]
        marked = entry._replace(
            no_colour=max((face.no_colour for face in own), default=""),
            not_shown=max((face.not_shown for face in own), default=""),
        )
        origin = morph_origin(pair, method.kind, method.options) | origin_of(source)
        yield _Job(marked, dataset, [face.file for face in own], origin)


def run(dataset: str, method: str) -> None:
    study, load = load_study(), RecentFiles(read_face, _FACES_KEPT)
    morpher, source = study.methods3d[method].model, study.datasets3d[dataset].model
    jobs = list(_jobs(dataset, study.methods3d[method], source))
    make: Callable[[_Job], Cloud]
    if isinstance(morpher, CloudMorpher):
        make = partial(_from_scans, morpher, load)
    elif isinstance(source, KnownHeads):
        make = partial(_from_heads, morpher, source)
    else:
        _write_nothing(dataset, method)
        return
    with (
        staged_folder(cloud_folder(dataset, method)) as clouds,
        staged_folder(medium_folder(dataset) / method) as views,
    ):
        if isinstance(morpher, MidwayMorpher) and morpher.device == "cuda":
            jobs = list(track(_registered(morpher, load, jobs), "Registering", len(jobs)))
        found = in_workers(partial(_morph, make, clouds, views), jobs, "Morphs", chunk=4)
        write_index(views, (entry for entry, _ in found))
    _write_quality(quality_file(dataset, method), {entry.name: quality for entry, quality in found if quality})
    summarise("Morphs", [entry for entry, _ in found])
