"""Whether an image is like those that a detector was trained on. On any other, its score means nothing."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_KEPT = 0.999  # of the training images
_MARGIN = 1.25  # for people whom the training did not show
_LEAST_SPREAD = 0.05  # of the median feature's; one that barely varies would outweigh all others


@dataclass(frozen=True)
class Familiarity:
    """The training features' mean and spread. The scale puts the edge of what is familiar at a distance of 1."""

    mean: NDArray[np.float64]
    scale: NDArray[np.float64]

    @classmethod
    def of(cls, features: NDArray[Any]) -> Self:
        mean, spread = features.mean(0, np.float64), features.std(0, np.float64)
        spread = np.maximum(spread, max(_LEAST_SPREAD * np.median(spread), 1e-12))
        edge = _MARGIN * np.quantile(cls(mean, spread).distance(features), _KEPT)
        return cls(mean, spread * max(edge, 1))

    def distance(self, features: NDArray[Any]) -> NDArray[np.float64]:
        """The root mean square of each image's standardised features. Above 1, the image is unfamiliar."""
        return np.sqrt((((features - self.mean) / self.scale) ** 2).mean(1))
