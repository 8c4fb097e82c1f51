"""A study's scores, in the files that `morphkit metrics` and MAP's own program read."""

from collections.abc import Iterator
from itertools import chain, product
from pathlib import Path

import numpy as np

from morphkit.evaluation.scoring import Scores
from morphkit.files import write_json
from morphkit.metrics.tally import oriented
from morphkit.study.plan import ComparisonPlan
from morphkit.tables import text_cell, write_rows

_VERIFICATION = ("reference_subject", "reference", "probe_subject", "probe", "score")
_MORPHS = ("system", "morph", "subject", "attempt", "probe", "score")


def export_verification(path: Path, plan: ComparisonPlan, scores: Scores) -> None:
    references, probes = (
        [(text_cell(entry.subject), text_cell(entry.name)) for entry in entries]
        for entries in (plan.references, plan.probes)
    )
    values = map(float, oriented(scores.bona_fide.scores, scores.higher_is_match))
    chosen = None if scores.pairs is None else ((references[a], probes[b]) for a, b in scores.pairs.tolist())
    rows = ((*a, *b, value) for (a, b), value in zip(chosen or product(references, probes), values, strict=True))
    write_rows(path, chain([_VERIFICATION], rows))


def _rows(plan: ComparisonPlan, method: str, scores: Scores) -> Iterator[tuple[object, object, list[float]]]:
    """Each morph and contributor, as cells, with the scores against that contributor's probes."""
    attempts = scores.morphs[method]
    native = oriented(attempts.scores, scores.higher_is_match)
    for entry, values, counts in zip(plan.morphs[method], native, attempts.probes.tolist(), strict=True):
        for subject, row, count in zip((entry.subject, entry.partner), values.tolist(), counts, strict=True):
            yield text_cell(entry.name), text_cell(subject), row[:count]


def _probe_cells(plan: ComparisonPlan) -> dict[object, list[object]]:
    probes: dict[object, list[object]] = {}
    for entry in plan.probes:
        probes.setdefault(text_cell(entry.subject), []).append(text_cell(entry.name))
    return probes


def export_morphs(
    folder: Path, plans: dict[str, ComparisonPlan], systems: dict[str, Scores], thresholds: dict[str, float]
) -> None:
    """Write a folder in MAP's format and a long CSV for each method, and the thresholds that the sample resolves."""
    probes = {system: _probe_cells(plan) for system, plan in plans.items()}
    for method in dict.fromkeys(method for scores in systems.values() for method in scores.morphs):
        found = {
            system: list(_rows(plans[system], method, scores))
            for system, scores in systems.items()
            if method in scores.morphs
        }
        for system, rows in found.items():
            lines = ((morph, subject, *values) for morph, subject, values in rows)
            write_rows(folder / "map" / method / f"{system}.txt", lines, separator="\t")
        long_rows = (
            (system, morph, subject, attempt + 1, probes[system][subject][attempt], value)
            for system, rows in found.items()
            for morph, subject, values in rows
            for attempt, value in enumerate(values)
        )
        write_rows(folder / "morphs" / f"{method}.csv", chain([_MORPHS], long_rows))
    resolved = {
        system: [float(oriented(threshold, higher := systems[system].higher_is_match)), higher]
        for system, threshold in thresholds.items()
        if not np.isnan(threshold)
    }
    write_json(folder / "thresholds.json", resolved)
