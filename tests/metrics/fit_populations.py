"""Fit the coverage test's populations to a finished study with one probe for each subject.

In the study's folder, `python -m tests.metrics.fit_populations MEDIUM` prints the value in fitted.py.
"""

import json
import sys
from collections import Counter

import numpy as np

from morphkit.evaluation.scoring import score
from morphkit.evaluation.state import Evaluation
from morphkit.study.components import load_study
from morphkit.study.plan import DIGITAL_SCENARIO

FEWEST_IN_CELL = 3


def effects(values, pairs, subjects):
    """The standard deviations of subject effects and of the rest, in centred values of pairs."""
    sums, counts = (np.bincount(pairs.ravel(), each.repeat(2), subjects) for each in (values, np.ones(len(values))))
    squares = np.bincount(pairs.ravel(), (values**2).repeat(2), subjects)
    shared = max((sums**2 - squares).sum() / (counts * (counts - 1)).sum(), 0)  # between pairs that share a subject
    return [np.sqrt(shared), np.sqrt(values.var() - 2 * shared)]


def fit(digital, medium, cells):
    """One system's model, in standard deviations of its non-mated scores. `cells` is -1 for a subject left out."""
    count, cell_count = len(cells), cells.max() + 1
    matrices = np.full((2, count, count), np.nan)
    for matrix, scores in zip(matrices, (digital, medium), strict=True):
        matrix[tuple(scores.bona_fide.non_mated.subjects.T)] = scores.bona_fide.non_mated.scores
        matrix[np.eye(count, dtype=bool) | (cells < 0) | (cells < 0)[:, None]] = np.nan
    centre, unit = np.nanmean(matrices[0]), np.nanstd(matrices[0])
    before, after = (matrices - centre) / unit
    both_ways = (before + before.T) / 2
    means = np.array(
        [[np.nanmean(both_ways[cells == a][:, cells == b]) for b in range(cell_count)] for a in range(cell_count)]
    )
    likeness, pairs = both_ways - means[cells][:, cells], np.argwhere(~np.isnan(before))
    upper, moved = pairs[pairs[:, 0] < pairs[:, 1]], (after - before)[tuple(pairs.T)]
    model = {
        "means": means,
        "likeness": effects(likeness[tuple(upper.T)], upper, count),
        "noise": np.nanstd(before - both_ways),
        "medium": effects(moved - moved.mean(), pairs, count),
        "methods": {},
    }
    for method, attempts in digital.morphs.items():
        kept = (cells[attempts.owners] >= 0).all(1)
        owners = attempts.owners[kept]
        weaker, printed = ((each.morphs[method].scores[kept].min((1, 2)) - centre) / unit for each in (digital, medium))
        design = np.c_[np.eye(cell_count)[cells[owners[:, 0]]], likeness[tuple(owners.T)]]
        solved = np.linalg.lstsq(design, weaker)[0]
        model["methods"][method] = {
            "means": solved[:-1],
            "slope": solved[-1],
            "rest": effects(weaker - design @ solved, owners, count),
            "medium": effects(printed - weaker - (printed - weaker).mean(), owners, count),
        }
    return model


def main(medium):
    study = load_study()
    found = Evaluation(study, study.dataset_names[0])
    names = [f"{entry.gender} {entry.ethnicity}" for entry in found.plan.subjects.values()]
    sizes = {name: size for name, size in sorted(Counter(names).items()) if size >= FEWEST_IN_CELL}
    cells = np.array([list(sizes).index(name) if name in sizes else -1 for name in names])
    systems = {
        name: fit(*(score(found.plan, store, each) for each in (DIGITAL_SCENARIO, (medium, "digital"))), cells)
        for name, store in found.systems.items()
    }
    text = json.dumps({"cells": sizes, "systems": systems}, default=np.ndarray.tolist)
    print(json.dumps(json.loads(text, parse_float=lambda number: round(float(number), 3))))


if __name__ == "__main__":
    main(sys.argv[1])
