"""The images of both classes. Only references are bona fides: morphs are made of them, and probes may smile."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from morphkit.cache import Cache, digest
from morphkit.faces.detect import Points
from morphkit.files import safe_name
from morphkit.images import read_image, write_image
from morphkit.morph2d.landmark import morph_images
from morphkit.printscan import Medium
from morphkit.study.components import Study
from morphkit.study.detector_trials import WARPED, Documents, morph_methods, tested_media
from morphkit.study.image_sets import IndexEntry, read_set, references
from morphkit.study.layout import BONA_FIDE, DIGITAL, medium_folder
from morphkit.study.media_chain import computed_medium, media_cache
from morphkit.study.plan import ComparisonPlan
from morphkit.study.progress import in_workers


def plan_warps(morphs: Sequence[IndexEntry], subjects: Sequence[str], each: int, seed: int) -> list[IndexEntry]:
    """For each subject, warps towards a few of those whom it is morphed with."""
    partners: dict[str, set[str]] = {}
    for morph in morphs:
        partners.setdefault(morph.subject, set()).add(morph.partner)
        partners.setdefault(morph.partner, set()).add(morph.subject)
    return [
        IndexEntry(f"{a} towards {b}", a, "reference", f"{safe_name(a)}+{safe_name(b)}.png", partner=b)
        for a in subjects
        for b in sorted(partners.get(a, ()), key=lambda b: digest(seed, a, b))[:each]
    ]


@dataclass(frozen=True)
class _Warper:
    """Writes a warped bona fide in each medium. It has the morph's code and encoding, but only one face's pixels."""

    media: dict[str, Medium]
    seed: int
    out: Path
    cache: Cache | None  # every detector needs the same warps

    def __call__(self, job: tuple[str, Path, Path]) -> None:
        file, photo, partner = job
        landmarks = [np.load(each.with_suffix(".npy")) for each in (photo, partner)]
        write = partial(self._write, file, photo, landmarks)
        if self.cache:
            paths = [self.out / name / file for name in (DIGITAL, *self.media)]
            self.cache.fetch_files(digest(file, photo.read_bytes(), *landmarks), paths, write)
        else:
            write()

    def _write(self, file: str, photo: Path, landmarks: list[Points]) -> None:
        image = read_image(photo)
        warped = morph_images(image, image, *landmarks, texture=0)
        write_image(self.out / DIGITAL / file, warped, {})
        for name, medium in self.media.items():
            rng = np.random.default_rng(int(digest(self.seed, name, WARPED, file), 16))
            write_image(self.out / name / file, medium.apply(warped, rng), {})


def _make_warps(study: Study, dataset: str, plan: ComparisonPlan, out: Path) -> Documents:
    """Write the warped bona fides in each medium.

    Paper cannot be simulated after the fact, so a printed medium gets none, nor does one that comes after it.
    """
    settings, folder = study.params.detection, medium_folder(dataset).absolute()
    built = {name: computed_medium(study.media[name]) for name in tested_media(plan) if name != DIGITAL}
    media = {name: medium for name, medium in built.items() if medium}
    morphs = [morph for method in morph_methods(plan) for morph in plan.morphs[method]]
    photos = references(read_set(dataset))
    morphs = [morph for morph in morphs if morph.subject in photos and morph.partner in photos]
    warps = plan_warps(morphs, list(references(plan.references)), settings.warps, study.params.seed)
    jobs = [(warp.file, folder / photos[warp.subject].file, folder / photos[warp.partner].file) for warp in warps]
    cache = media_cache("warps", study, media, __name__)
    in_workers(_Warper(media, study.params.seed, out, cache), jobs, "Warps", chunk=8)
    return {(medium, WARPED): [(warp, out / medium / warp.file) for warp in warps] for medium in (DIGITAL, *media)}


def with_files(dataset: str, medium: str, entries: Sequence[IndexEntry]) -> list[tuple[IndexEntry, Path]]:
    folder = medium_folder(dataset, medium).absolute()
    return [(entry, folder / entry.file) for entry in entries]


def gather_documents(study: Study, dataset: str, plan: ComparisonPlan, scratch: Path) -> Documents:
    """The images of both classes, by medium and set.

    Warped bona fides are written under `scratch`, unless one of the study's methods makes them.
    """
    settings, documents = study.params.detection, {}
    for medium in tested_media(plan):
        documents[medium, BONA_FIDE] = with_files(dataset, medium, plan.references)
        if settings.warps_from and settings.warps_from in plan.methods_in((medium, DIGITAL)):
            documents[medium, WARPED] = with_files(dataset, medium, plan.morphs[settings.warps_from])
        for method in morph_methods(plan, medium):
            documents[medium, method] = with_files(dataset, medium, plan.morphs[method])
    return documents if settings.warps_from else {**documents, **_make_warps(study, dataset, plan, scratch)}
