"""A study's generative morphs. Every latent and every morph is cached as it is made, so that work resumes."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from morphkit.cache import Cache, digest
from morphkit.device import describe_device
from morphkit.faces.portrait import Portrait
from morphkit.files import sha256, write_bytes
from morphkit.fingerprint import code_digest
from morphkit.images import morph_origin, write_image
from morphkit.morph2d.generative import GenerativeMorpher, Latent
from morphkit.study.catalog import Entry
from morphkit.study.progress import say, track
from morphkit.study.stamps import file_digest


def generate_morphs(
    morpher: GenerativeMorpher,
    kind: str,
    entries: Sequence[Entry],
    photos: Mapping[str, Path],
    load: Callable[[Path], Portrait],
    out: Path,
) -> None:
    """Write each entry's morph into `out`. `photos` are the subjects' portraits, which `load` reads."""
    weights = [file_digest(path) for path in morpher.weight_files()]
    recipe = (weights, code_digest(type(morpher).__module__), describe_device(), morpher.used_precision())
    latents = Cache.named("latents", *recipe, morpher.inversion_settings())
    settings = morpher.recorded()
    morphs = Cache.named("morphs", *recipe, code_digest(__name__), kind, settings)
    subjects = {who for entry in entries for who in (entry.subject, entry.partner)}
    keys = {who: digest(sha256(photos[who]), sha256(photos[who].with_suffix(".npy"))) for who in subjects}

    def key(entry: Entry) -> str:
        return digest(entry.subject, entry.partner, keys[entry.subject], keys[entry.partner])

    def pair(entry: Entry) -> list[Latent | None]:
        return [latents.get(keys[who]) for who in (entry.subject, entry.partner)]

    waiting = []
    for entry in entries:
        if (file := morphs.get(key(entry))) is None:
            waiting.append(entry)
        else:
            write_bytes(out / Path(entry.file).name, file.tobytes())
    if len(waiting) < len(entries):
        say(f"{len(entries) - len(waiting):,} morphs are from an earlier run")
    if not waiting:
        return
    needed = dict.fromkeys(who for entry in waiting for who in (entry.subject, entry.partner))
    faces = [who for who in needed if latents.get(keys[who]) is None]
    if estimate := morpher.estimate(len(faces), len(waiting)):
        say(f"{estimate} Stop at any time: `dvc repro` goes on from the last face or morph.")
    inverted = morpher.invert(faces, lambda who: morpher.crop(load(photos[who])), len(subjects))
    for who, latent in zip(faces, track(inverted, "Inverting faces", len(faces)), strict=True):
        latents.put(keys[who], latent)
    crops = track(morpher.generate(waiting, pair, len(entries)), "Morphs", len(waiting))
    for entry, crop in zip(waiting, crops, strict=True):
        image = morpher.frame(crop, load(photos[entry.subject]), load(photos[entry.partner]))
        path = out / Path(entry.file).name
        write_image(path, image, morph_origin((entry.subject, entry.partner), kind, settings))
        morphs.put(key(entry), np.fromfile(path, np.uint8))  # the whole file, so that it too says what it is
