"""Morphs and warps of the training subjects, made afresh for each step of a network's training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from morphkit.detection.conditions import Rng
from morphkit.detection.retaking import retaken
from morphkit.faces.portrait import Portrait
from morphkit.images import Image
from morphkit.morph2d.landmark import LandmarkMorpher, morph_images

_UNWARPED = 0.3  # of the bona fides
_SELF_BLENDS = 0.3  # of the fresh morphs
_ALPHAS = (0.35, 0.65)
# The landmark that each of dlib's 68 becomes in a mirror.
_MIRRORED = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40, 54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1
]


def mirrored(face: Portrait) -> Portrait:
    landmarks = face.landmarks[_MIRRORED] * [-1, 1] + [face.image.shape[1] - 1, 0]
    return Portrait(np.ascontiguousarray(face.image[:, ::-1]), landmarks)


@dataclass(frozen=True)
class Material:
    """All that a network learns from. The faces are squares of one size."""

    photos: Sequence[Sequence[Portrait]]  # of each subject
    morphers: Mapping[str, LandmarkMorpher]  # the methods that are quick enough to run at each step
    stored: Mapping[str, Sequence[Image]]  # the morphs of each other method
    varied: bool = True  # some photos are first made to look as if taken elsewhere

    def without(self, method: str) -> "Material":
        morphers = {name: morpher for name, morpher in self.morphers.items() if name != method}
        stored = {name: faces for name, faces in self.stored.items() if name != method}
        return replace(self, morphers=morphers, stored=stored)

    @staticmethod
    def counts(per_class: int) -> dict[str, int]:
        """How many faces of each sort to expect among so many draws of each class."""
        plain = round(per_class * _UNWARPED)
        return {"bona_fides": plain, "warped": per_class - plain, "morphs": per_class}

    def draw(self, is_morph: bool, rng: Rng) -> Image:
        return self.morph(rng) if is_morph else self.bona_fide(rng)

    def _taken(self, faces: list[Portrait], rng: Rng) -> list[Portrait]:
        return retaken(faces, rng) if self.varied else faces

    def _two_people(self, rng: Rng) -> list[Portrait]:
        subjects = [self.photos[at] for at in rng.choice(len(self.photos), 2, replace=False)]
        faces = [own[int(rng.integers(len(own)))] for own in subjects]
        return [mirrored(face) if rng.random() < 0.5 else face for face in faces]

    def bona_fide(self, rng: Rng) -> Image:
        """A photo; or its warp towards another face, so that neither shape nor resampling gives a morph away."""
        a, b = self._two_people(rng)
        [a] = self._taken([a], rng)
        if rng.random() < _UNWARPED:
            return a.image
        return morph_images(a.image, a.image, a.landmarks, b.landmarks, shape=rng.uniform(0.1, 0.7), texture=0)

    def morph(self, rng: Rng) -> Image:
        """A morph by any of the methods.

        Some blend a face with its own mirror image. Otherwise the network could learn the few training faces by
        heart, and call every other face a morph.
        """
        methods = [*self.stored, *self.morphers]
        if (method := methods[rng.integers(len(methods))]) in self.stored:
            return self.stored[method][int(rng.integers(len(self.stored[method])))]
        a, b = self._two_people(rng)
        a, b = self._taken([a, mirrored(a) if rng.random() < _SELF_BLENDS else b], rng)
        splice = self.morphers[method].splice
        return morph_images(a.image, b.image, a.landmarks, b.landmarks, alpha=rng.uniform(*_ALPHAS), splice=splice)
