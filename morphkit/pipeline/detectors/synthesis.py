"""What a network trains on: morphs of the training subjects, each beside a bona fide that differs only by the blend."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from morphkit.detection.conditions import Rng
from morphkit.detection.framing import SIDE_PX, reframe, surroundings
from morphkit.faces.detect import Points
from morphkit.faces.portrait import Portrait
from morphkit.images import Image, read_image
from morphkit.morph2d.landmark import LandmarkMorpher, morph_images
from morphkit.morph2d.seamless import SeamlessMorpher
from morphkit.parallel import worker_count

QuickMorpher = LandmarkMorpher | SeamlessMorpher

_UNWARPED = 0.4  # of the bona fides
_PROBES = 0.3  # of the photos that new morphs are made of; the others are references
_PHOTOS_KEPT = 256
_HEAD = (88, 80, 320)  # top, left and side of what is morphed, in a detector's portrait
# The landmark that each of dlib's 68 becomes in a mirror.
_MIRRORED = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40, 54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1
]


class StoredMorph(NamedTuple):
    file: Path
    landmarks: Points  # found in its own pixels


class Order(NamedTuple):
    """One example to make."""

    photos: tuple[Path, Path]  # the first is the bona fide
    morph: QuickMorpher | StoredMorph  # what morphs them, or their stored morph
    mirror: tuple[bool, ...] = (False, False)


class Example(NamedTuple):
    photo: Image
    warp: Image  # the photo in the morph's shape
    morph: Image


def mirrored(face: Portrait) -> Portrait:
    landmarks = face.landmarks[_MIRRORED] * [-1, 1] + [face.image.shape[1] - 1, 0]
    return Portrait(np.ascontiguousarray(face.image[:, ::-1]), landmarks)


def new_orders(photos: Sequence[Sequence[Path]], morpher: QuickMorpher, count: int, rng: Rng) -> list[Order]:
    """Morphs of random pairs, given each subject's photos with the reference first.

    They need not be the study's pairs. With probes and mirror images too, a few subjects give many different morphs.
    """

    def photo(own: Sequence[Path]) -> Path:
        return own[int(rng.integers(1, len(own))) if len(own) > 1 and rng.random() < _PROBES else 0]

    pairs = [rng.choice(len(photos), 2, replace=False) for _ in range(count)]
    return [
        Order((photo(photos[a]), photo(photos[b])), morpher, tuple((rng.random(2) < 0.5).tolist())) for a, b in pairs
    ]


def _read(file: Path) -> Portrait:
    return Portrait(read_image(file), np.load(file.with_suffix(".npy")))


def _read_head(file: Path) -> Portrait:
    """The part of a portrait that holds the head."""
    whole = _read(file)
    top, left, side = (round(each * len(whole.image) / SIDE_PX) for each in _HEAD)
    return Portrait(whole.image[top : top + side, left : left + side].copy(), whole.landmarks - (left, top))


def _warped(a: Portrait, b: Portrait, share: float) -> Portrait:
    image = morph_images(a.image, a.image, a.landmarks, b.landmarks, shape=share, texture=0)
    return Portrait(image, a.landmarks + share * (b.landmarks - a.landmarks))


def _from_stored(photos: tuple[Path, Path], morph: StoredMorph) -> Example:
    """Another method may frame its morphs in its own way, so all three images are framed again, as in a test."""
    a, b = map(_read, photos)
    faces = a, _warped(a, b, 0.5), Portrait(read_image(morph.file), morph.landmarks)
    return Example(*(surroundings(reframe(face.image, face.landmarks), (0, 0, SIDE_PX)) for face in faces))


def _shape_share(morpher: QuickMorpher) -> float:
    """The share of the morph's shape that comes from the contributor who is not its host."""
    own = morpher.shape if isinstance(morpher, LandmarkMorpher) else None
    second = morpher.alpha if own is None else own
    return 1 - second if morpher.splice == "b" else second


def make_examples(orders: Sequence[Order]) -> list[Example]:
    read = lru_cache(_PHOTOS_KEPT)(_read_head)

    def head(file: Path, mirror: bool) -> Portrait:
        return mirrored(read(file)) if mirror else read(file)

    @lru_cache(2 * _PHOTOS_KEPT)
    def unchanged(file: Path, mirror: bool) -> Image:
        return surroundings(head(file, mirror).image, _HEAD)

    def make(order: Order) -> Example:
        if isinstance(morpher := order.morph, StoredMorph):
            return _from_stored(order.photos, morpher)
        host, other = map(head, order.photos, order.mirror)
        morph = morpher.morph(other, host) if morpher.splice == "b" else morpher.morph(host, other)
        warp = _warped(host, other, _shape_share(morpher)).image
        return Example(
            unchanged(order.photos[0], order.mirror[0]), *(surroundings(each, _HEAD) for each in (warp, morph))
        )

    with ThreadPoolExecutor(worker_count()) as pool:
        return list(pool.map(make, orders))


@dataclass(frozen=True)
class Material:
    """All that a network learns from."""

    examples: Mapping[str, Sequence[Example]]  # of each method

    def without(self, method: str) -> "Material":
        return Material({name: own for name, own in self.examples.items() if name != method})

    def draw(self, rng: Rng) -> tuple[Image, Image]:
        """A bona fide and its morph, by any of the methods."""
        examples = list(self.examples.values())[rng.integers(len(self.examples))]
        example = examples[int(rng.integers(len(examples)))]
        return example.photo if rng.random() < _UNWARPED else example.warp, example.morph
