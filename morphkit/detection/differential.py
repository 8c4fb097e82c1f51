"""The differential detector, after Scherhag, Rathgeb, Merkle and Busch (2020): a difference of embeddings."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from morphkit.settings import Settings


def template_difference(documents: NDArray[Any], lives: NDArray[Any], metric: str) -> NDArray[np.float64]:
    """The differences of N pairs of templates; of their directions, for a cosine."""
    pair = np.array([documents, lives], np.float64)
    if metric == "cosine":
        pair /= np.maximum(np.linalg.norm(pair, axis=2, keepdims=True), 1e-300)
    return pair[0] - pair[1]


class Differential(Settings):
    differential: ClassVar[bool] = True

    recognizer: str  # an entry of the study's `recognizers`

    def compare(self, documents: NDArray[Any], lives: NDArray[Any], metric: str) -> NDArray[np.float64]:
        """Features of N pairs of templates. The squares let a linear classifier weigh the distance itself."""
        difference = template_difference(documents, lives, metric)
        return np.hstack([difference, difference**2])
