"""Morph every pair with one method."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from morphkit.errors import MorphkitError, SampleError, suggestion
from morphkit.faces.portrait import Portrait
from morphkit.files import staged_folder
from morphkit.images import checked_like, read_image
from morphkit.morph2d import PortraitMorpher, Unmorphed
from morphkit.morph2d.generative import GenerativeMorpher
from morphkit.morph2d.imported import Imported
from morphkit.origin import morph_origin
from morphkit.pipeline.generative import generate_morphs
from morphkit.pipeline.imported import import_morphs
from morphkit.pipeline.pairing import plan_morphs
from morphkit.study.components import Study, load_study
from morphkit.study.crops import ImageWriter
from morphkit.study.image_sets import IndexEntry, read_set, references, write_index
from morphkit.study.layout import PARAMS, medium_folder
from morphkit.study.progress import in_workers, summarise
from morphkit.study.recent_files import RecentFiles

_KEPT_BYTES = 64_000_000


def _read_portrait(path: Path) -> Portrait:
    return Portrait(read_image(path), np.load(path.with_suffix(".npy")))


@dataclass(frozen=True)
class _Work:
    morpher: PortraitMorpher
    kind: str
    options: dict[str, Any]
    write: ImageWriter
    out: Path
    load: RecentFiles[Portrait]

    def __call__(self, job: tuple[IndexEntry, list[Path]]) -> IndexEntry:
        entry, sources = job
        if entry.failure:
            return entry
        a, b = map(self.load, sources)
        try:
            image = checked_like(a.image, self.morpher.morph(a, b), self.kind)
        except SampleError as error:
            return entry.failed(error)
        origin = morph_origin((entry.subject, entry.partner), self.kind, self.options)
        self.write(self.out / Path(entry.file).name, image, origin)
        return entry


def _make(study: Study, dataset: str, method: str, out: Path) -> list[IndexEntry]:
    component = study.methods[method]
    morpher, kind = component.model, component.kind
    load = RecentFiles(_read_portrait, max(_KEPT_BYTES // (3 * study.params.portrait.size**2), 2))
    digital, bona_fides = medium_folder(dataset).absolute(), read_set(dataset)
    if isinstance(morpher, Imported):
        if unknown := sorted(set(morpher.paths) - set(study.datasets)):
            advice = suggestion(unknown[0], study.datasets)
            raise MorphkitError(f"{PARAMS}: methods.{method}: paths.{unknown[0]} names no dataset; {advice}")
        path = morpher.paths.get(dataset)
        return import_morphs(path, method, bona_fides, digital, load, out, study.finder) if path else []
    entries, photos = plan_morphs(dataset, method), references(bona_fides)
    if isinstance(morpher, Unmorphed):
        return [entry if entry.failure else entry._replace(file=photos[entry.subject].file) for entry in entries]
    files = {subject: digital / photo.file for subject, photo in photos.items()}
    if isinstance(morpher, GenerativeMorpher):
        generate_morphs(morpher, kind, [entry for entry in entries if entry.file], files, load, out)
        return entries
    jobs = [(entry, [files[who] for who in (entry.subject, entry.partner) if who in files]) for entry in entries]
    return in_workers(_Work(morpher, kind, component.options, ImageWriter(study), out, load), jobs, "Morphs")


def run(dataset: str, method: str) -> None:
    with staged_folder(medium_folder(dataset).absolute() / method) as out:
        entries = _make(load_study(), dataset, method, out)
        write_index(out, entries)
    summarise("Morphs", entries)
