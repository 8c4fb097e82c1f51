"""Folds with no subject on both sides, in which every morph is still tested.

Plain k-fold can test a morph only if both contributors fall in one fold: one morph in k. Here subjects are dealt
into groups, and there is a fold for every two groups. It tests on those two and trains on the others.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphkit.errors import MorphkitError


class Tests(NamedTuple):
    """Which fold scores which image: a pair for each score, in the images' order."""

    rows: NDArray[np.int64]
    folds: NDArray[np.int64]


class Folds:
    """The folds of a cross-validation in which no subject is both trained on and tested.

    `owners` is images x 2 subject numbers: a morph's contributors, or a bona fide's subject twice.
    """

    def __init__(self, strata: Sequence[str], groups: int = 5, seed: int = 0, most: int | None = None) -> None:
        """Split the subjects into groups.

        `strata` has a label for each subject; those with one label are spread evenly over the groups.
        With `most`, only the first folds are kept, and some images are in none.
        """
        if len(strata) < 2 * groups:
            raise MorphkitError(f"{groups} groups need at least {2 * groups} subjects, and there are {len(strata)}")
        shuffled = np.random.default_rng(seed).permutation(len(strata))
        place = np.argsort(sorted(shuffled, key=lambda subject: strata[subject]))
        self.groups = groups
        self._turn, self.group = np.divmod(place, groups)
        self.held_out = list(combinations(range(groups), 2))[:most]

    def __len__(self) -> int:
        return len(self.held_out)

    def trains(self, fold: int) -> NDArray[np.bool_]:
        """For each subject, whether the fold trains on it."""
        return ~np.isin(self.group, self.held_out[fold])

    def training(self, fold: int, owners: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray(self.trains(fold)[owners].all(1))

    def _turns(self, owners: NDArray[Any]) -> NDArray[np.int64]:
        """One fold for each image, of all that there could be. Images within one group take turns among its folds."""
        first, second = self.group[owners].T
        turn = self._turn[owners[:, 0]] + np.where(owners[:, 0] == owners[:, 1], 0, self._turn[owners[:, 1]])
        second = np.where(first == second, (first + 1 + turn % (self.groups - 1)) % self.groups, second)
        number = np.zeros((self.groups, self.groups), np.int64)
        number[np.triu_indices(self.groups, 1)] = np.arange(self.groups * (self.groups - 1) // 2)
        return (number + number.T)[first, second]

    def tests(self, owners: NDArray[Any], is_morph: NDArray[np.bool_]) -> Tests:
        """A morph is scored by one fold that has not seen its subjects, and a bona fide by every such fold.

        Rates are counted within each fold, which therefore needs all the bona fides that it can get.
        """
        unseen = np.column_stack([~self.trains(fold)[owners].any(1) for fold in range(len(self))])
        turns = self._turns(owners)
        one = np.where(turns < len(self), turns, unseen.argmax(1))
        return Tests(*np.nonzero(unseen & (~is_morph[:, None] | (one[:, None] == np.arange(len(self))))))
