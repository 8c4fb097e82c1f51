"""Frame each photo as a portrait, and keep its landmarks for morphing."""

from functools import partial
from pathlib import Path

import numpy as np

from morphkit.cache import Cache, digest
from morphkit.errors import SampleError
from morphkit.faces.copies import Thumbnails, thumbnails
from morphkit.faces.detect import Finder, locate
from morphkit.faces.portrait import frame_portrait
from morphkit.files import read_json, staged_folder
from morphkit.fingerprint import code_digest
from morphkit.images import decode_image, read_origin
from morphkit.origin import refuse_morph
from morphkit.pipeline.limits import check_enough
from morphkit.pipeline.repeats import without_resaved
from morphkit.study.components import load_study
from morphkit.study.crops import ImageWriter
from morphkit.study.image_sets import IndexEntry, assign_roles, read_index, write_index
from morphkit.study.layout import ABOUT, BONA_FIDE, medium_folder, raw_folder
from morphkit.study.progress import in_workers, summarise


def _frame(
    write: ImageWriter, raw: Path, out: Path, size: int, finder: Finder, cache: Cache, compare: bool, entry: IndexEntry
) -> tuple[IndexEntry, Thumbnails | None]:
    if entry.failure:
        return entry, None
    data = (raw / entry.file).read_bytes()
    try:
        refuse_morph(read_origin(data))
        image = decode_image(data)
        landmarks = cache.fetch(digest(data), lambda: locate(image, finder))
    except SampleError as error:
        return entry.failed(error), None
    portrait = frame_portrait(image, landmarks, size)
    target = (out / entry.file).with_suffix(".png")
    write(target, portrait.image, {})
    np.save(target.with_suffix(".npy"), portrait.landmarks)
    return entry._replace(file=f"{BONA_FIDE}/{target.name}"), thumbnails(
        image, landmarks, portrait.image
    ) if compare else None


def run(dataset: str) -> None:
    study, raw = load_study(), raw_folder(dataset).absolute()
    entries = read_index(raw)
    cache = Cache.named("landmarks", study.finder, code_digest("morphkit.faces.detect"))
    with staged_folder(medium_folder(dataset).absolute() / BONA_FIDE) as out:
        work = partial(
            _frame,
            ImageWriter(study),
            raw,
            out,
            study.params.portrait.size,
            study.finder,
            cache,
            not read_json(raw / ABOUT)["curated"],
        )
        framed = in_workers(work, entries, "Portraits", chunk=4)
        entries = assign_roles(without_resaved(dataset, *zip(*framed, strict=True)))
        summarise("Portraits", entries)
        check_enough(dataset, entries, "photo")
        write_index(out, entries)
