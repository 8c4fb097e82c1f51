"""Find and prepare the face in each of a 3D dataset's scans, and draw its views."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from morphkit.datasets.base import Sample
from morphkit.datasets.clouds import CloudDataset
from morphkit.errors import SampleError
from morphkit.faces.copies import Thumbnails
from morphkit.files import safe_name, staged_folder
from morphkit.pipeline.limits import check_enough, check_size
from morphkit.pipeline.repeats import without_copies, without_resaved
from morphkit.study.components import load_study
from morphkit.study.faces3d import cached_face, origin_of, write_face
from morphkit.study.image_sets import IndexEntry, assign_roles, write_index
from morphkit.study.layout import BONA_FIDE, cloud_folder, medium_folder
from morphkit.study.progress import in_workers, summarise


def _prepare(
    source: CloudDataset, clouds: Path, views: Path, sample: Sample
) -> tuple[IndexEntry, str, Thumbnails | None]:
    name = f"{safe_name(sample.name)}.png"
    entry = IndexEntry(
        sample.name, sample.subject, sample.role, f"{BONA_FIDE}/{name}", "", "", sample.gender, sample.ethnicity
    )
    try:
        cloud, key = cached_face(source, sample)
        write_face(cloud, clouds, views, name, origin_of(source))
    except SampleError as error:
        return entry.failed(error), "", None
    if "colour" not in source.scored_on:
        entry = entry._replace(no_colour="the dataset is scored only on depth")
    elif cloud.colours is None:
        entry = entry._replace(no_colour=source.colour_fault(sample) or "the scan has no colour")
    return entry, key, None if source.curated else source.thumbnails(sample)


def _same_files(keys: Sequence[str]) -> Iterator[tuple[int, int]]:
    earlier: dict[str, list[int]] = {}
    for at, key in enumerate(keys):
        yield from ((other, at) for other in earlier.get(key, ()) if key)
        earlier.setdefault(key, []).append(at)


def run(dataset: str) -> None:
    source = load_study().datasets3d[dataset].model
    samples = source.samples()
    check_size(dataset, samples)
    with (
        staged_folder(cloud_folder(dataset, BONA_FIDE)) as clouds,
        staged_folder(medium_folder(dataset) / BONA_FIDE) as views,
    ):
        found = in_workers(partial(_prepare, source, clouds, views), samples, "Scans", chunk=4)
        prepared, keys, thumbnails = zip(*found, strict=True)
        entries = without_copies(dataset, prepared, _same_files(keys), "the same file as", refuse=not source.curated)
        entries = assign_roles(without_resaved(dataset, entries, thumbnails))
        shown = source.publishable([entry.subject for entry in entries])
        entries = [each if each.subject in shown else each._replace(not_shown="not publishable") for each in entries]
        summarise("Scans", entries)
        check_enough(dataset, entries, "scan")
        write_index(views, entries)
