"""Media that come after one another, such as print, scan and chip."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from morphkit.images import Image
from morphkit.printscan import Medium
from morphkit.study.components import Component


@dataclass(frozen=True)
class _Chain:
    steps: tuple[Medium, ...]

    def apply(self, image: Image, rng: np.random.Generator) -> Image:
        for step in self.steps:
            image = step.apply(image, rng)
        return image


def computed_medium(medium: Component[Any]) -> Medium | None:
    """One medium that applies this medium and all those before it; None if any of them needs printed sheets."""
    steps = [medium.model]
    while medium.after:
        medium = medium.after
        steps.insert(0, medium.model)
    return _Chain(tuple(steps)) if all(isinstance(step, Medium) for step in steps) else None
