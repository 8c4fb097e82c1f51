"""Find and prepare the face in each of a 3D dataset's scans, and draw its views."""

from functools import partial
from pathlib import Path

from morphkit.datasets.base import Sample
from morphkit.datasets.scans import ScanDataset
from morphkit.errors import SampleError
from morphkit.files import safe_name, staged_folder
from morphkit.study.catalog import Entry, assign_roles, write_index
from morphkit.study.layout import BONA_FIDE, medium_folder
from morphkit.study.limits import check_enough, check_size
from morphkit.study.params import load_params
from morphkit.study.progress import in_workers, summarise
from morphkit.study.scans import cloud_file
from morphkit.study.scans.faces import cached_face, origin_of, write_face


def _prepare(source: ScanDataset, clouds: Path, views: Path, sample: Sample) -> tuple[Entry, str]:
    name = f"{safe_name(sample.name)}.png"
    entry = Entry(
        sample.name, sample.subject, sample.role, f"{BONA_FIDE}/{name}", "", "", sample.gender, sample.ethnicity
    )
    try:
        cloud, key = cached_face(source, sample)
        write_face(cloud, clouds, views, name, origin_of(source))
    except SampleError as error:
        return entry.failed(error), ""
    return entry, key


def _without_repeats(found: list[tuple[Entry, str]]) -> list[Entry]:
    """Of two equal files, a reference is the one to keep."""
    first: dict[str, str] = {}
    for entry, key in sorted(found, key=lambda each: each[0].role != "reference"):
        first.setdefault(key, entry.name)
    return [
        entry.failed(f"the same file as {first[key]}") if key and first[key] != entry.name else entry
        for entry, key in found
    ]


def run(dataset: str) -> None:
    source = load_params().build("datasets3d", dataset)
    samples = source.samples()
    check_size(dataset, samples)
    with (
        staged_folder(cloud_file(dataset, BONA_FIDE).with_suffix("")) as clouds,
        staged_folder(medium_folder(dataset) / BONA_FIDE) as views,
    ):
        found = in_workers(partial(_prepare, source, clouds, views), samples, "Scans", chunk=4)
        entries = assign_roles(_without_repeats(found))
        summarise("Scans", entries)
        check_enough(dataset, entries, "scan")
        write_index(views, entries)
