"""The bona fide scores behind a large study's rates, stored for `morphkit diff` to count on fewer subjects."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from morphkit.evaluation.all_pairs import AllPairs
from morphkit.files import staged_file
from morphkit.metrics.bootstrap import Draws
from morphkit.metrics.scenario import BonaFides, Comparisons
from morphkit.metrics.tally import Tally
from morphkit.metrics.thinning import Census, Thinned


def write_kept(path: Path, bona_fide: BonaFides, names: list[str]) -> None:
    """Store the listed scores; of a system with templates, the mated ones and what is kept of the others."""
    listed = bona_fide if isinstance(bona_fide, Comparisons) else bona_fide.mated
    arrays: dict[str, Any] = {"names": names, "listed_scores": listed.scores, "listed_subjects": listed.subjects}
    if isinstance(bona_fide, AllPairs):
        thinned = bona_fide.non_mated
        arrays |= {"scores": thinned.scores, **vars(thinned.census)}
        for name, numbers in (("subjects", thinned.subjects), ("weights", thinned.weights)):
            arrays[name] = numbers.astype(np.min_scalar_type(numbers.max(initial=0)))
    with staged_file(path) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)


@dataclass(frozen=True)
class KeptScores:
    """A system's bona fide scores as a study left them. Higher is a match."""

    names: list[str]  # of the subjects
    listed: Comparisons
    thinned: Thinned | None = None  # the non-mated scores, if they are not listed

    @classmethod
    def read(cls, data: bytes) -> Self:
        arrays: dict[str, NDArray[Any]] = dict(np.load(io.BytesIO(data)))
        names, listed = (
            arrays.pop("names").tolist(),
            Comparisons(arrays.pop("listed_scores"), arrays.pop("listed_subjects")),
        )
        if not arrays:
            return cls(names, listed)
        scores, subjects, weights = map(arrays.pop, ("scores", "subjects", "weights"))
        return cls(names, listed, Thinned(scores, subjects, weights, Census(**arrays)))

    def among(self, names: list[str]) -> Self:
        """The scores among some subjects, who are numbered in that order."""
        numbers = pd.Index(names).get_indexer(pd.Index(self.names))
        subjects = numbers[self.listed.subjects]
        listed = Comparisons(self.listed.scores, subjects).select(subjects.min(1) >= 0)
        return type(self)(names, listed, self.thinned and self.thinned.renumbered(numbers, len(names)))

    def tallies(self, draws: Draws) -> tuple[Tally, Tally]:
        mated, non_mated = self.listed.tallies(draws)
        return mated, self.thinned.tally(draws) if self.thinned else non_mated
