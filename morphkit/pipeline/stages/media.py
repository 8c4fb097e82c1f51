"""Pass every morph and every bona fide through one medium, and first through those that it comes after."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from morphkit.cache import Cache, digest, file_digest
from morphkit.errors import MorphkitError
from morphkit.files import staged_folder, write_bytes, write_json
from morphkit.images import Image, decode_image, read_origin, write_image
from morphkit.origin import Origin
from morphkit.printscan import QUALITY, EncodingMedium, Medium, PaperMedium, Wanted
from morphkit.printscan.remarks import remarks
from morphkit.study.components import Component, load_study
from morphkit.study.crops import ImageWriter
from morphkit.study.image_sets import PENDING, IndexEntry, read_set, write_index
from morphkit.study.layout import BONA_FIDE, LOCAL, medium_folder
from morphkit.study.media_chain import media_cache
from morphkit.study.print_names import names_of
from morphkit.study.progress import in_workers, say, track

Sets = dict[str, list[IndexEntry]]
Write = Callable[[Path, Image, Origin], None]
_REMARKS_SHOWN = 20


@dataclass(frozen=True)
class _Apply:
    """Passes one file through a medium that is computed."""

    medium: Medium
    name: str
    description: str
    seed: int
    source: Path
    out: Path
    write: Write
    cache: Cache | None  # so that a new method costs only its own images

    def __call__(self, file: str) -> None:
        data, made = (self.source / file).read_bytes(), [self.out / file]
        if isinstance(self.medium, EncodingMedium):
            made.append(made[0].with_suffix(self.medium.suffix))
        if self.cache:
            self.cache.fetch_files(digest(file, data), made, partial(self._apply, file, data))
        else:
            self._apply(file, data)

    def _apply(self, file: str, data: bytes) -> None:
        image, origin = decode_image(data), {**read_origin(data), "medium": f"{self.name} ({self.description})"}
        if isinstance(self.medium, EncodingMedium):
            write_bytes((self.out / file).with_suffix(self.medium.suffix), encoded := self.medium.encode(image, origin))
            made = decode_image(encoded)
        else:
            made = np.asarray(
                self.medium.apply(image, np.random.default_rng(int(digest(self.seed, self.name, file), 16)))
            )
        if made.dtype != np.uint8 or made.shape[2:] != (3,) or not made.size:
            raise MorphkitError(f"{self.name} must return a uint8 image of H x W x 3, not {made.dtype} {made.shape}")
        self.write(self.out / file, np.ascontiguousarray(made), origin)


def _collect(medium: PaperMedium, dataset: str, sets: Sets, source: Path, out: Path) -> Sets:
    """Bring in the scans that there are. A control's entries share the fate of the bona fides that they point at."""
    wanted = dict[str, Wanted]()
    for entry in (entry for entries in sets.values() for entry in entries if entry.file):
        wanted.setdefault(entry.file, Wanted(names_of(dataset, entry), source / entry.file, out / entry.file))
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


def _pass_through(medium: Component[Any], dataset: str, sets: Sets, scratch: Path, out: Path, write: Write) -> Sets:
    """Write a medium's images to `out`.

    A stage cannot depend on a folder that only some entries name, so the media before it are made again in `scratch`.
    """
    source = scratch / medium.after.name if medium.after else medium_folder(dataset).absolute()
    if medium.after:
        sets = _pass_through(medium.after, dataset, sets, scratch, source, write_image)
    if not isinstance(medium.model, Medium):
        return _collect(medium.model, dataset, sets, source, out)
    seed, cache = medium.study.params.seed, media_cache("media", medium.study, [medium.name], __name__)
    work = _Apply(medium.model, medium.name, medium.traits.description, seed, source, out, write, cache)
    in_workers(work, _files(sets), medium.name)
    return sets


def run(dataset: str, name: str) -> None:
    study, scratch = load_study(), (LOCAL / "chain" / dataset / name).absolute()
    digital = {image_set: read_set(dataset, image_set) for image_set in (BONA_FIDE, *study.methods)}
    try:
        with staged_folder(medium_folder(dataset, name).absolute()) as out:
            sets = _pass_through(study.media[name], dataset, digital, scratch, out, ImageWriter(study))
            for image_set, entries in sets.items():
                write_index(out / image_set, entries)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    say(f"{name}: {len(_files(sets)):,} of {len(_files(digital)):,} images")
