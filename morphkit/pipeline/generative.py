"""A study's generative morphs. Every latent and every morph is cached as it is made, so that work resumes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from morphkit.cache import Cache, digest, file_digest
from morphkit.device import describe_device
from morphkit.faces.portrait import Portrait
from morphkit.files import sha256, write_bytes
from morphkit.fingerprint import code_digest
from morphkit.images import write_image
from morphkit.morph2d.generative import GenerativeMorpher
from morphkit.origin import morph_origin
from morphkit.parallel import batched, network_map
from morphkit.study.image_sets import IndexEntry
from morphkit.study.progress import say, track
from morphkit.study.user_code import class_digest


def _contributors(entries: Sequence[IndexEntry]) -> list[str]:
    return list(dict.fromkeys(who for entry in entries for who in (entry.subject, entry.partner)))


@dataclass(frozen=True)
class _Work:
    """What a GPU needs to do one batch, here or on a cluster."""

    morpher: GenerativeMorpher
    kind: str
    photos: Mapping[str, Path]
    load: Callable[[Path], Portrait]
    keys: Mapping[str, str]  # of each subject's portrait
    total: int  # morphs
    latents: Cache
    morphs: Cache
    out: Path

    def key(self, entry: IndexEntry) -> str:
        return digest(*((who, self.keys[who]) for who in (entry.subject, entry.partner)))

    def restore(self, entry: IndexEntry) -> bool:
        if (file := self.morphs.get(self.key(entry))) is not None:
            write_bytes(self.out / Path(entry.file).name, file.tobytes())
        return file is not None

    def invert(self, faces: list[str]) -> list[str]:
        crops = [self.morpher.crop(self.load(self.photos[who])) for who in faces]
        for who, latent in zip(faces, self.morpher.invert(crops, of=len(self.keys)), strict=True):
            self.latents.put(self.keys[who], latent)
        return faces

    def morph(self, entries: list[IndexEntry]) -> list[IndexEntry]:
        pairs: list[Any] = [[self.latents.get(self.keys[who]) for who in _contributors([entry])] for entry in entries]
        for entry, crop in zip(entries, self.morpher.generate(pairs, of=self.total), strict=True):
            pair, path = (entry.subject, entry.partner), self.out / Path(entry.file).name
            image = self.morpher.frame(crop, *(self.load(self.photos[who]) for who in pair))
            write_image(path, image, morph_origin(pair, self.kind, self.morpher.recorded()))
            self.morphs.put(self.key(entry), np.fromfile(path, np.uint8))  # the whole file, with its origin
        return entries


def generate_morphs(
    morpher: GenerativeMorpher,
    kind: str,
    entries: Sequence[IndexEntry],
    photos: Mapping[str, Path],
    load: Callable[[Path], Portrait],
    out: Path,
) -> None:
    """Write each entry's morph into `out`. `photos` are the subjects' portraits, which `load` reads."""
    weights = [file_digest(path) for path in morpher.weight_files()]
    [(device, settings, size)] = network_map(
        lambda _: (describe_device(), morpher.recorded(), morpher.batch_size()), [0]
    )
    recipe = (weights, class_digest(morpher), device, settings["precision"])
    latents = Cache.named("latents", *recipe, morpher.inversion_settings())
    morphs = Cache.named("morphs", *recipe, code_digest(__name__), kind, settings)
    keys = {who: digest(sha256(photos[who]), sha256(photos[who].with_suffix(".npy"))) for who in _contributors(entries)}
    work = _Work(morpher, kind, photos, load, keys, len(entries), latents, morphs, out)
    waiting = [entry for entry in entries if not work.restore(entry)]
    faces = [who for who in _contributors(waiting) if latents.get(keys[who]) is None]
    if len(waiting) < len(entries):
        say(f"{len(entries) - len(waiting):,} morphs are reused from an earlier run")
    if estimate := next(network_map(lambda _: morpher.estimate(len(faces), len(waiting)), [0])):
        say(
            f"{estimate} You can stop at any time: the next `dvc repro` continues from the last finished face or morph."
        )

    def run(step: Callable[[list[Any]], list[Any]], items: Sequence[Any], description: str) -> None:
        for _ in track(chain.from_iterable(network_map(step, batched(items, size))), description, len(items)):
            pass

    run(work.invert, faces, "Inverting faces")
    run(work.morph, waiting, "Morphs")
