"""Comparing listed pairs of templates."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from morphkit.recognition import Comparator
from morphkit.recognition.scores import scores_of_products


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _products(a: NDArray[Any], b: NDArray[Any], pairs: NDArray[np.int64]) -> NDArray[np.float64]:
    """3 x pairs: the product of the two templates, and of each with itself."""
    found = np.empty((3, len(pairs)))
    for at in range(len(pairs)):
        first, second = a[pairs[at, 0]], b[pairs[at, 1]]
        both = own = other = 0.0
        for index in range(len(first)):
            x, y = np.float64(first[index]), np.float64(second[index])
            both, own, other = both + x * y, own + x * x, other + y * y
        found[0, at], found[1, at], found[2, at] = both, own, other
    return found


def paired_scores(a: NDArray[Any], b: NDArray[Any], pairs: NDArray[np.int64], metric: Comparator) -> NDArray[Any]:
    """The cells of `score_matrix` that `pairs` lists, by row of `a` and row of `b`."""
    products, first, second = _products(a, b, np.ascontiguousarray(pairs))
    return scores_of_products(products, first, second, metric)
