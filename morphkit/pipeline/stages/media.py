"""Pass every morph and every bona fide through one medium."""

from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from morphkit.cache import digest, file_digest
from morphkit.files import staged_folder, write_json
from morphkit.images import checked_like, decode_image, read_origin
from morphkit.printscan import QUALITY, Medium, PaperMedium, Wanted
from morphkit.printscan.remarks import remarks
from morphkit.study.components import load_study
from morphkit.study.crops import ImageWriter
from morphkit.study.image_sets import PENDING, IndexEntry, read_set, write_index
from morphkit.study.layout import BONA_FIDE, medium_folder
from morphkit.study.print_names import names_of
from morphkit.study.progress import in_workers, say, track

Sets = dict[str, list[IndexEntry]]
_REMARKS_SHOWN = 20


def _apply(
    medium: Medium, write: ImageWriter, name: str, description: str, seed: int, digital: Path, out: Path, file: str
) -> None:
    data = (digital / file).read_bytes()
    rng = np.random.default_rng(int(digest(seed, name, file), 16))
    origin = {**read_origin(data), "medium": f"{name} ({description})"}
    image = decode_image(data)
    write(out / file, checked_like(image, medium.apply(image, rng), name), origin)


def _collect(medium: PaperMedium, dataset: str, sets: Sets, out: Path) -> Sets:
    """Bring in the scans that there are. A control's entries share the fate of the bona fides that they point at."""
    digital, wanted = medium_folder(dataset).absolute(), dict[str, Wanted]()
    for entry in (entry for entries in sets.values() for entry in entries if entry.file):
        wanted.setdefault(entry.file, Wanted(names_of(dataset, entry), digital / entry.file, out / entry.file))
    found = medium.collect(wanted.values(), file_digest, track)
    write_json(out / QUALITY, found.quality)
    for line in islice(remarks(found.quality), _REMARKS_SHOWN):
        say(line)
    reasons = {**found.lost, **dict.fromkeys(found.pending, PENDING)}
    failures = {file: reasons[each] for file, each in wanted.items() if each in reasons}
    return {
        image_set: [entry.failed(failures[entry.file]) if entry.file in failures else entry for entry in entries]
        for image_set, entries in sets.items()
    }


def _files(sets: Sets) -> list[str]:
    return sorted({entry.file for entries in sets.values() for entry in entries if entry.file})


def run(dataset: str, name: str) -> None:
    study = load_study()
    medium, description = study.media[name].model, study.media[name].traits.description
    sets = {image_set: read_set(dataset, image_set) for image_set in (BONA_FIDE, *study.methods)}
    files = _files(sets)
    with staged_folder(medium_folder(dataset, name).absolute()) as out:
        if isinstance(medium, Medium):
            digital = medium_folder(dataset).absolute()
            work = partial(_apply, medium, ImageWriter(study), name, description, study.params.seed, digital, out)
            in_workers(work, files, name)
        else:
            sets = _collect(medium, dataset, sets, out)
        for image_set, entries in sets.items():
            write_index(out / image_set, entries)
    say(f"{name}: {len(_files(sets)):,} of {len(files):,} images")
