"""A study's scores, in the files that `morphkit metrics` and MAP's own program read."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from morphkit.files import write_json
from morphkit.metrics.tally import oriented
from morphkit.study.evaluation.protocol import Protocol
from morphkit.study.evaluation.scoring import Scores
from morphkit.tables import write_table


def _native(scores: np.ndarray, higher_is_match: bool) -> list[float]:
    return oriented(scores, higher_is_match).tolist()


def export_verification(path: Path, protocol: Protocol, scores: Scores) -> None:
    pairs = product(protocol.references, protocol.probes)
    values = _native(scores.bona_fide.scores, scores.higher_is_match)
    rows = ((a.subject, a.name, b.subject, b.name, value) for (a, b), value in zip(pairs, values, strict=True))
    write_table(path, ["reference_subject", "reference", "probe_subject", "probe", "score"], rows)


def _rows(protocol: Protocol, method: str, scores: Scores) -> Iterator[tuple[str, str, list[float]]]:
    attempts = scores.morphs[method]
    for entry, values, counts in zip(protocol.morphs[method], attempts.scores, attempts.probes, strict=True):
        for subject, row, count in zip((entry.subject, entry.partner), values, counts, strict=True):
            yield entry.name, subject, _native(row[:count], scores.higher_is_match)


def export_morphs(folder: Path, protocol: Protocol, systems: dict[str, Scores], thresholds: dict[str, float]) -> None:
    """Per method a folder in MAP's format and a long CSV; and the thresholds that the sample resolves."""
    probes: dict[str, list[str]] = {}
    for entry in protocol.probes:
        probes.setdefault(entry.subject, []).append(entry.name)
    for method in next(iter(systems.values())).morphs:
        for system, scores in systems.items():
            rows = ((morph, subject, *values) for morph, subject, values in _rows(protocol, method, scores))
            write_table(folder / "map" / method / f"{system}.txt", None, rows, separator="\t")
        long_rows = (
            (system, morph, subject, attempt + 1, probes[subject][attempt], value)
            for system, scores in systems.items()
            for morph, subject, values in _rows(protocol, method, scores)
            for attempt, value in enumerate(values)
        )
        header = ["system", "morph", "subject", "attempt", "probe", "score"]
        write_table(folder / "morphs" / f"{method}.csv", header, long_rows)
    resolved = {
        system: [float(oriented(threshold, higher := systems[system].higher_is_match)), higher]
        for system, threshold in thresholds.items()
        if not np.isnan(threshold)
    }
    write_json(folder / "thresholds.json", resolved)
