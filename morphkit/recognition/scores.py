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


def score_matrix(a: NDArray[Any], b: NDArray[Any], metric: Comparator) -> NDArray[np.float32]:
    """Every row of `a` against every row of `b`. A NaN template gives NaN scores.

    Sums are in float64 and rounded once, so that equal comparisons tie whatever their order.
    """
    a, b = _prepared(a, metric), _prepared(b, metric)
    products = a @ b.T
    if metric == "cosine":
        return products.astype(np.float32)
    sizes = (a * a).sum(1)[:, None] + (b * b).sum(1)
    squares = sizes - 2 * products
    squares[squares < 1e-14 * sizes] = 0
    return np.sqrt(squares).astype(np.float32)
