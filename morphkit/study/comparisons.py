"""The comparisons that a closed recogniser is asked for, and its scores on disk."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.files import read_json, write_json
from morphkit.study.components import Component
from morphkit.study.image_sets import IndexEntry, files_of
from morphkit.study.plan import ComparisonPlan
from morphkit.study.templates import System

Positions = NDArray[np.int64]
"""N x 2: the positions of each comparison's enrolled image and probe in some lists."""

_RECORD, _ARRAYS = "scores.json", "scores.npy"
_FEWEST_NON_MATED = 20_000
_FALSE_MATCHES = 20  # that the default sample is to hold at the lowest FMR


def non_mated_sample(component: Component[Any]) -> int:
    """The most non-mated pairs that a closed recogniser scores in one scenario."""
    settings = component.study.params.evaluation
    lowest = min([settings.fmr_percent, *settings.also_fmr_percent])
    return component.common.non_mated or max(_FEWEST_NON_MATED, round(100 * _FALSE_MATCHES / lowest))


def mated_pairs(enrolled: NDArray[np.int64], probes: NDArray[np.int64]) -> Positions:
    """Each enrolled image with each probe of its subjects, in order. An image has one subject number, or a row."""
    each, enrolled = enrolled.shape[1] if enrolled.ndim > 1 else 1, enrolled.ravel()
    order = np.argsort(probes, kind="stable")
    first, past = (np.searchsorted(probes[order], enrolled, side) for side in ("left", "right"))
    rows = np.arange(len(enrolled)).repeat(past - first)
    return np.column_stack([rows // each, order[np.arange(len(rows)) + (past - np.cumsum(past - first))[rows]]])


def bona_fide_pairs(plan: ComparisonPlan, non_mated: int, seed: int) -> Positions:
    """Every mated pair of a reference and a probe, and at most that many non-mated pairs, drawn by the seed."""
    references, probes = (plan.numbers([each.subject for each in role]) for role in (plan.references, plan.probes))
    width = len(probes)
    mated = mated_pairs(references, probes) @ [width, 1]
    others = len(references) * width - len(mated)
    ranks = (
        np.arange(others)
        if others <= non_mated
        else np.random.default_rng(seed).choice(others, non_mated, replace=False)
    )
    # The n-th non-mated cell lies past the mated cells before it.
    drawn = ranks + np.searchsorted(mated - np.arange(len(mated)), ranks, side="right")
    return np.column_stack(np.divmod(np.sort(np.concatenate([mated, drawn])), width))


class ImageList:
    """A dataset's images in every medium, each with a number."""

    def __init__(self, plan: ComparisonPlan) -> None:
        self.files = files_of(plan.sets)
        self._numbers = {file: number for number, file in enumerate(self.files)}

    def numbers(self, medium: str, entries: Sequence[IndexEntry]) -> NDArray[np.int64]:
        return np.array([self._numbers[f"{medium}/{entry.file}"] for entry in entries], np.int64)


def morph_pairs(plan: ComparisonPlan, method: str) -> Positions:
    """Each of a method's morphs with each probe of its first contributor, and then of its second."""
    probes = plan.numbers([each.subject for each in plan.probes])
    return mated_pairs(plan.contributors(method), probes)


def all_pairs(plan: ComparisonPlan, images: ImageList, non_mated: int, seed: int) -> Positions:
    """The numbers of the two images of every comparison in every scenario, each once and in order."""
    bona_fide, found = bona_fide_pairs(plan, non_mated, seed), []
    attempts = {method: morph_pairs(plan, method) for method in plan.morphs if method not in plan.bounds}
    for scenario in plan.scenarios:
        probes = images.numbers(scenario[1], plan.probes)
        morphs = [(plan.morphs[name], attempts[name]) for name in plan.methods_in(scenario) if name in attempts]
        for entries, pairs in [(plan.references, bona_fide), *morphs]:
            found.append(images.numbers(scenario[0], entries)[pairs[:, 0]] * len(images.files) + probes[pairs[:, 1]])
    return np.column_stack(np.divmod(np.unique(np.concatenate(found)), len(images.files)))


def write_scores(
    folder: Path, system: System, pairs: Positions, scores: NDArray[np.float64] | None, failures: dict[str, str]
) -> None:
    """Store the scores of `all_pairs`. With none, the system is pending."""
    record = {"system": asdict(system), "pending": scores is None, "comparisons": len(pairs), "failures": failures}
    write_json(folder / _RECORD, record)
    if scores is not None:
        np.save(folder / _ARRAYS, np.column_stack([pairs, scores]))


class ScoreStore:
    """The scores that `write_scores` wrote."""

    def __init__(self, folder: Path, plan: ComparisonPlan) -> None:
        record, self.images = read_json(folder / _RECORD), ImageList(plan)
        self.system, self.pending, self.comparisons = (
            System(**record["system"]),
            record["pending"],
            record["comparisons"],
        )
        self.failures: dict[str, str] = record["failures"]
        table = np.zeros((0, 3)) if self.pending else np.load(folder / _ARRAYS)
        self._codes, self._scores = table[:, :2].astype(np.int64) @ [len(self.images.files), 1], table[:, 2]

    @staticmethod
    def is_in(folder: Path) -> bool:
        return (folder / _RECORD).is_file()

    def scores(self, enrolled: NDArray[np.int64], probes: NDArray[np.int64]) -> NDArray[np.float64]:
        """The score of each pair of image numbers."""
        rows = np.searchsorted(self._codes, codes := enrolled * len(self.images.files) + probes)
        assert np.array_equal(self._codes[rows], codes), "the scores were made for another plan"
        return self._scores[rows]
