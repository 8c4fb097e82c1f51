"""Print-and-scan media."""

from typing import Protocol

import numpy as np

from morphkit.images import Image

KINDS = {"simulated": "morphkit.printscan.simulate:SimulatedMedium"}


class Medium(Protocol):
    def apply(self, image: Image, rng: np.random.Generator) -> Image:
        """The image after the medium, at the same size. All chance comes from `rng`."""
