"""Closed recognisers, which find faces themselves and give only scores."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from morphkit.errors import MorphkitError

FilePair = tuple[Path, Path]
"""The enrolled image's file, and the probe's."""


@runtime_checkable
class Matcher(Protocol):
    def compare(self, pairs: Sequence[FilePair]) -> ArrayLike:
        """One score for each pair of image files; NaN where the system gives none."""


def checked_scores(matcher: Matcher, pairs: Sequence[FilePair]) -> NDArray[np.float64]:
    """A matcher's scores, checked to be one for each pair. An infinite score is a failure."""
    answer, name = matcher.compare(pairs), type(matcher).__name__
    try:
        scores = np.asarray(answer if isinstance(answer, np.ndarray) else list(answer), np.float64).ravel()  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise MorphkitError(f"{name}.compare must return numbers, not {answer!r:.60}") from None
    if len(scores) != len(pairs):
        raise MorphkitError(f"{name}.compare gave {len(scores):,} scores for {len(pairs):,} pairs")
    return np.where(np.isfinite(scores), scores, np.nan)
