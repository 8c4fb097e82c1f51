"""Whether an image is like those that a detector was trained on. On any other, its score means nothing."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_KEPT = 0.999  # of the training images
_MARGIN = 1.25  # for people whom the training did not show
_LEAST_SPREAD = 0.05  # of the median feature's; one that barely varies would outweigh all others
_MOST_AXES = 16
_MOST_FOR_AXES = 300  # images


@dataclass(frozen=True)
class Familiarity:
    """Where the training's features lie.

    People differ mostly along a few axes. Another camera moves the features off those axes, even where it does not
    move them far from their mean, so both distances count.
    """

    mean: NDArray[np.float64]
    spread: NDArray[np.float64]
    axes: NDArray[np.float64]  # K x D, the principal axes of the standardised features
    edges: NDArray[np.float64]  # the greatest familiar distance from the mean, and from the axes

    @classmethod
    def of(cls, features: NDArray[Any]) -> Self:
        mean, spread = features.mean(0, np.float64), features.std(0, np.float64)
        spread = np.maximum(spread, max(_LEAST_SPREAD * np.median(spread), 1e-12))
        # At most half of the images set the axes, so that the others show how far a new one lies from them.
        some = np.random.default_rng(0).permutation(len(features))[: min(len(features) // 2, _MOST_FOR_AXES)]
        axes = np.linalg.svd((features[some] - mean) / spread, full_matrices=False)[2]
        found = cls(mean, spread, axes[: min(_MOST_AXES, len(axes) // 4)].copy(), np.ones(2))
        edges = _MARGIN * np.quantile(found._distances(features), _KEPT, axis=1)
        return replace(found, edges=np.maximum(edges, _LEAST_SPREAD))

    def _distances(self, features: NDArray[Any]) -> NDArray[np.float64]:
        standard = (features - self.mean) / self.spread
        return np.sqrt(np.mean(np.square([standard, standard - standard @ self.axes.T @ self.axes]), axis=2))

    def distance(self, features: NDArray[Any]) -> NDArray[np.float64]:
        """How far each image is from the training's. Above 1, it is unfamiliar."""
        return np.asarray((self._distances(features) / self.edges[:, None]).max(0))

    def fits(self, features: int) -> bool:
        """Whether its arrays are whole, and for that many features."""
        shapes = self.mean.shape, self.spread.shape, self.axes.shape[1:]
        return {*shapes} == {(features,)} and self.edges.shape == (2,) and min(*self.spread, *self.edges) > 0
