"""Others' morphs of a dataset, framed like its bona fides and marked as morphs."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from morphkit.datasets.morph_sets import read_morph_set
from morphkit.errors import SampleError
from morphkit.faces.align import fit_similarity
from morphkit.faces.detect import Finder, locate
from morphkit.faces.inset import inset
from morphkit.faces.portrait import Portrait, frame_portrait
from morphkit.files import safe_name
from morphkit.images import decode_image, write_image
from morphkit.origin import morph_origin
from morphkit.pipeline.pairing import pair_problem_finder
from morphkit.study.image_sets import IndexEntry, references
from morphkit.study.progress import in_workers, say


def _import(
    load: Callable[[Path], Portrait], out: Path, finder: Finder, job: tuple[IndexEntry, Path, Path]
) -> IndexEntry:
    entry, source, first_contributor = job
    if entry.failure:
        return entry
    try:
        image = decode_image(source)
        landmarks = locate(image, finder)
    except SampleError as error:
        return entry.failed(error)
    host = load(first_contributor)
    framed = frame_portrait(image, landmarks, len(host.image)).landmarks
    origin = morph_origin((entry.subject, entry.partner), "imported", {"file": entry.name})
    write_image(out / Path(entry.file).name, inset(image, fit_similarity(landmarks, framed), framed, host), origin)
    return entry


def import_morphs(
    path: Path,
    method: str,
    bona_fides: Sequence[IndexEntry],
    digital: Path,
    load: Callable[[Path], Portrait],
    out: Path,
    finder: Finder,
) -> list[IndexEntry]:
    """One entry for every morph of the set, whatever the dataset's own pairs are."""
    morphs = read_morph_set(path, {entry.name: entry.subject for entry in bona_fides if entry.subject})
    probes = {entry.name for entry in bona_fides if entry.role == "probe" and entry.file}
    photos, lacks, jobs = references(bona_fides), pair_problem_finder(bona_fides), []
    for morph in morphs:
        a, b = morph.subjects
        entry = IndexEntry(morph.name, a, "morph", f"{method}/{safe_name(morph.name)}.png", partner=b)
        probed = [
            f"made from {photo}, which is a probe and would match too easily; give that photo the role reference"
            for photo in morph.photos
            if photo in probes
        ]
        if reason := next(filter(None, [morph.failure, *probed, lacks(a, b)]), None):
            entry = entry.failed(reason)
        jobs.append((entry, morph.path.absolute(), digital / photos[a].file if a in photos else digital))
    if unnamed := sum(len(morph.photos) < 2 for morph in morphs if not morph.failure):
        say(
            f"{unnamed:,} morphs do not say which photos they were made from; "
            "morphkit assumes that it was the references"
        )
    return in_workers(partial(_import, load, out, finder), jobs, "Morphs", chunk=8)
