"""Finding one person who is listed under two subject ids."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Limits(NamedTuple):
    """Distances between one person's photos, as the root mean square over two sets of a recogniser's templates."""

    typical: float  # the most that a dataset's own median counts for
    possible: float


# In ORL and FRLL a subject's own photos are at most 0.43 apart for dlib, and the closest two subjects 0.48.
DLIB_LIMITS = Limits(0.4, 0.45)
# For SFace's templates at unit length, the same are 0.83 and 0.98.
SFACE_LIMITS = Limits(0.75, 0.9)
_STANDS_OUT = 0.8  # of the distance to the third nearest subject: among thousands, look-alikes come in crowds
_BLOCK = 1024


def same_people(templates: Sequence[NDArray[np.floating]], limits: Limits = DLIB_LIMITS) -> list[tuple[int, int]]:
    """The pairs of subjects who match as one person's own photos do, given each subject's N x D templates."""
    centres = np.array([own.mean(0, dtype=np.float64) for own in templates])
    spreads = np.array([own.var(0, dtype=np.float64).sum() for own in templates])
    own = [
        np.sqrt(2 * spread * len(each) / (len(each) - 1))
        for each, spread in zip(templates, spreads, strict=True)
        if len(each) > 1
    ]
    typical = min(float(np.median(own)), limits.typical) if own else 0
    sizes, crowd, close = (centres**2).sum(1) + spreads, np.full(len(centres), np.inf), []
    for start in range(0, len(centres), _BLOCK):
        rows = slice(start, start + _BLOCK)
        distances = np.sqrt(np.maximum(sizes[rows, None] + sizes - 2 * centres[rows] @ centres.T, 0))
        np.fill_diagonal(distances[:, start:], np.inf)
        if len(centres) > 3:
            crowd[rows] = np.partition(distances, 2, axis=1)[:, 2]
        close += [
            (start + a, b, distances[a, b])
            for a, b in np.argwhere(distances <= limits.possible).tolist()
            if start + a < b
        ]
    return [(a, b) for a, b, distance in close if distance <= max(typical, _STANDS_OUT * min(crowd[a], crowd[b]))]
