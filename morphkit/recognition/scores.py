"""Comparing templates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.recognition import Comparator


def higher_is_match(metric: Comparator) -> bool:
    return metric == "cosine"


def template_fault(template: NDArray[Any]) -> str:
    """Why a template is a failure to acquire; empty if it is usable. Many recognisers give zeros when they fail."""
    if not np.isfinite(template).all():
        return "its template is not finite"
    return "" if template.any() else "its template is all zeros"


def _prepared(templates: NDArray[Any], metric: Comparator) -> NDArray[np.float64]:
    vectors = np.asarray(templates, np.float64)
    if metric == "cosine":
        return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)
    return vectors


def midway_templates(a: NDArray[Any], b: NDArray[Any], metric: Comparator) -> NDArray[np.float64]:
    """The template halfway between each row of `a` and of `b`; for a cosine, halfway in angle."""
    return (_prepared(a, metric) + _prepared(b, metric)) / 2


def scores_of_products(
    products: NDArray[np.float64], first: NDArray[np.float64], second: NDArray[np.float64], metric: Comparator
) -> NDArray[np.float32]:
    """The scores of templates, given their products and each one's squared length.

    Sums are in float64 and rounded once, so that equal comparisons tie whatever their order.
    """
    if metric == "cosine":
        inverse, other = (1 / np.maximum(np.sqrt(each), 1e-150) for each in (first, second))
        return (products * inverse * other).astype(np.float32)
    sizes = first + second
    squares = sizes - 2 * products
    squares[squares < 1e-14 * sizes] = 0
    return np.sqrt(squares).astype(np.float32)


def score_matrix(a: NDArray[Any], b: NDArray[Any], metric: Comparator) -> NDArray[np.float32]:
    """Every row of `a` against every row of `b`. A NaN template gives NaN scores."""
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    first, second = (np.einsum("ij,ij->i", each, each) for each in (a, b))
    return scores_of_products(a @ b.T, first[:, None], second, metric)
