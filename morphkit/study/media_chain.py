"""Media that come after one another, such as print, scan and chip."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from morphkit.cache import Cache
from morphkit.fingerprint import code_digest
from morphkit.images import Image
from morphkit.printscan import Medium
from morphkit.study.components import Component, Study


@dataclass(frozen=True)
class _Chain:
    steps: tuple[Medium, ...]

    def apply(self, image: Image, rng: np.random.Generator) -> Image:
        for step in self.steps:
            image = step.apply(image, rng)
        return image


def _steps(medium: Component[Any]) -> list[Component[Any]]:
    """All the media that come before one, and then itself."""
    return [*(_steps(medium.after) if medium.after else ()), medium]


def computed_medium(medium: Component[Any]) -> Medium | None:
    """A medium with all that comes before it, as one; None if any of them is printed."""
    steps = [step.model for step in _steps(medium)]
    return _Chain(tuple(steps)) if all(isinstance(step, Medium) for step in steps) else None


def media_cache(kind: str, study: Study, names: Iterable[str], module: str) -> Cache | None:
    """Where `module` keeps the files that it makes with these media.

    There is none if a user's code has a part in them, since that may read files that nothing names.
    """
    media = [study.media[name] for name in names]
    if any(step.user_code for medium in media for step in _steps(medium)):
        return None
    recipes = [(medium.name, medium.stamp, medium.traits.description) for medium in media]
    return Cache.named(kind, recipes, study.params.seed, code_digest(module))
