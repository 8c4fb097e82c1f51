"""Every reference against every probe, scored in tiles, so that the whole matrix is never in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from morphkit.metrics.bootstrap import Draws
from morphkit.metrics.scenario import Comparisons
from morphkit.metrics.tally import Tally, oriented
from morphkit.metrics.thinning import Census, Thinned, Thinner
from morphkit.recognition import Comparator
from morphkit.recognition.paired_scores import paired_scores
from morphkit.recognition.scores import higher_is_match, score_matrix
from morphkit.study.comparisons import Positions, mated_pairs

_TILE = 1024  # photos on a side


class Photos(NamedTuple):
    templates: NDArray[np.float32]  # NaN for a failure to acquire
    subjects: NDArray[np.int64]

    @property
    def acquired(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.templates[:, 0])


@dataclass(frozen=True)
class AllPairs:
    """The bona fide comparisons of a system with templates, between subjects whose cells are `allowed`."""

    references: Photos
    probes: Photos
    comparator: Comparator
    cells: NDArray[np.int64]  # each subject's
    allowed: NDArray[np.bool_]  # cells x cells

    def within(self, cells: NDArray[np.int64], allowed: NDArray[np.bool_]) -> Self:
        return replace(self, cells=cells, allowed=allowed)

    def listed(self, pairs: Positions) -> Comparisons:
        """The scores of some references and probes."""
        scores = paired_scores(self.references.templates, self.probes.templates, pairs, self.comparator)
        subjects = np.column_stack([self.references.subjects[pairs[:, 0]], self.probes.subjects[pairs[:, 1]]])
        return Comparisons(oriented(scores, higher_is_match(self.comparator)), subjects)

    @cached_property
    def mated(self) -> Comparisons:
        pairs = mated_pairs(self.references.subjects, self.probes.subjects)
        return self.listed(pairs[self.allowed.diagonal()[self.cells[self.references.subjects[pairs[:, 0]]]]])

    def _tiles(self, photos: Photos) -> Iterator[Photos]:
        """The acquired photos that are compared with any."""
        rows = np.flatnonzero(photos.acquired & self.allowed.sum(1).astype(bool)[self.cells[photos.subjects]])
        for start in range(0, len(rows), _TILE):
            yield Photos(photos.templates[part := rows[start : start + _TILE]], photos.subjects[part])

    @cached_property
    def non_mated(self) -> Thinned:
        roles, count = (self.references, self.probes), len(self.cells)
        census = Census(
            np.array([np.bincount(each.subjects, minlength=count) for each in roles]),
            np.array([np.bincount(each.subjects[each.acquired], minlength=count) for each in roles]),
            self.cells,
            self.allowed,
        )
        thinner, sign = Thinner(census), 1 if higher_is_match(self.comparator) else -1
        for first, second in product(*map(self._tiles, roles)):
            compared = census.compares(first.subjects, second.subjects)
            owners = np.empty((np.count_nonzero(compared), 2), np.int32)
            owners[:, 0] = first.subjects.repeat(np.count_nonzero(compared, axis=1))
            owners[:, 1] = np.broadcast_to(second.subjects, compared.shape)[compared]
            thinner.add(sign * score_matrix(first.templates, second.templates, self.comparator)[compared], owners)
        return thinner.result()

    def tallies(self, draws: Draws | None = None) -> tuple[Tally, Tally]:
        return self.mated.tallies(draws)[0], self.non_mated.tally(draws)
