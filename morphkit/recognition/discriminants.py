"""Linear discriminant analysis: the directions that best tell subjects apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from morphkit.errors import MorphkitError

COMPONENTS = 60


def fit_discriminants(subjects: Sequence[NDArray[Any]], dimensions: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The mean of the subjects' n x D vectors, and D x `dimensions` axes, best first, each of unit total variance."""
    vectors, sizes = np.concatenate(subjects, dtype=np.float64), [len(own) for own in subjects]
    repeats = len(vectors) - len(subjects)
    components = min(COMPONENTS, repeats // 2)  # with more, a subject's scans would seem to agree by chance
    if dimensions > (most := min(components, len(subjects) - 1)):
        raise MorphkitError(
            f"{len(vectors):,} training scans of {len(subjects):,} subjects allow {most} dimensions, not {dimensions}; "
            "add subjects with several scans each, or lower `dimensions`"
        )
    centred = vectors - (mean := vectors.mean(0))
    size = centred.shape[1]
    basis = eigh(centred.T @ centred, subset_by_index=(size - components, size - 1))[1]
    reduced = centred @ basis
    centres = np.repeat([own.mean(0) for own in np.split(reduced, np.cumsum(sizes)[:-1])], sizes, axis=0)
    # Between- against total scatter has the same axes as against within-subject scatter, and scales them as wanted.
    axes = eigh(centres.T @ centres, reduced.T @ reduced / len(reduced))[1]
    return mean, basis @ axes[:, ::-1][:, :dimensions]
