"""Morphs' scores against their contributors: MAP's format, or a long CSV."""

import math
import re
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np

from morphkit.errors import MorphkitError, first_few
from morphkit.files import is_clutter
from morphkit.metrics.tally import oriented
from morphkit.metrics.vulnerability import Attempts
from morphkit.scores.lists import SCORE_NAMES
from morphkit.scores.numbers import (
    Cells,
    Notify,
    ScoreParser,
    check_distances,
    check_spelling,
    headerless_rows,
    is_score,
    read_score_text,
    scored_rows,
)
from morphkit.scores.thresholds import Thresholds
from morphkit.tables import find_header, table_rows

Probes = dict[tuple[str, str], list[float]]
"""One system's scores, by morph and subject, in the order of the attempts."""

MAX_CELLS = 100_000_000
_COLUMNS = {
    "morph": ("morph_id", "morph_name"),
    "subject": ("subject_id", "contributor"),
    "score": SCORE_NAMES,
    "system": ("recognizer", "recogniser", "frs"),
    "attempt": (),
    "probe": ("probe_id", "sample"),
    "method": (),
}
_REQUIRED = ("morph", "subject", "score")


def _wide(path: Path, text: str, notify: Notify, failure: str | None) -> Probes:
    def fits(cells: Cells) -> bool:
        heading = cells[0].lower() in ("morph", *_COLUMNS["morph"])
        return len(cells) > 2 and not heading and all(map(is_score, cells[2:]))

    parse, probes, lines = ScoreParser(path, failure), Probes(), text.split("\n")
    empty_ends: dict[int, int] = {}  # a line for each number of empty cells at the end
    for line, cells in headerless_rows(path, text, fits, notify, ragged=True):
        if len(cells) < 3 or not all(cells[:2]):
            raise MorphkitError(f"{path}, line {line}: needs a morph, a subject and at least one score")
        if (cells[0], cells[1]) in probes:
            raise MorphkitError(f"{path}, line {line}: a duplicate row for morph '{cells[0]}', subject '{cells[1]}'")
        probes[cells[0], cells[1]] = [parse(cell, line) for cell in cells[2:]]
        row = lines[line - 1].replace(" ", "").replace('""', "")
        empty_ends.setdefault(len(row) - len(row.rstrip("\t;,|")), line)
    if len(empty_ends) > 1 and len({len(scores) for scores in probes.values()}) > 1:
        raise MorphkitError(
            f"{path}, line {empty_ends[max(empty_ends)]}: an empty last cell could be a failure or no probe; "
            "write NaN for a failure, and end a shorter row at its last score"
        )
    parse.finish()
    return probes


def _natural(name: str) -> list[str | int]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d{1,18})", name))]


def _long(path: Path, text: str, default_system: str, failure: str | None) -> dict[str, Probes]:
    """Each system's scores in a long CSV.

    Attempts are ordered by the column `attempt`, else by `probe`, else as the rows are.
    """
    parse, methods, numbered = ScoreParser(path, failure), set(), False
    found: dict[tuple[str, str, str], dict[str, tuple[str, float]]] = {}
    for row in table_rows(path, text, _COLUMNS, _REQUIRED, scored_rows(text)):
        where, named = f"{path}, line {row.line}", row["attempt"] or row["probe"]
        if not (row["morph"] and row["subject"]):
            raise MorphkitError(f"{where}: needs a morph and a subject")
        methods.add(row["method"])
        numbered |= bool(row["attempt"])
        if len(methods) > 1:
            raise MorphkitError(f"{where}: a second method, '{row['method']}'; give each its own file")
        attempts = found.setdefault((row["system"] or default_system, row["morph"], row["subject"]), {})
        score = parse(row["score"], row.line)
        identity = named or (f"failure {row.line}" if math.isnan(score) else repr(score))
        if identity in attempts:
            advice = "" if named else "; if it is another probe, add a column 'probe'"
            raise MorphkitError(
                f"{where}: a duplicate row for morph '{row['morph']}', subject '{row['subject']}'{advice}"
            )
        attempts[identity] = named, score
    parse.finish()
    systems: dict[str, Probes] = {}
    seen: dict[tuple[str, str], list[str]] = {}
    for (system, morph, subject), attempts in found.items():
        ordered = sorted(attempts.values(), key=lambda attempt: _natural(attempt[0]))
        # Systems must agree on a subject's probes, and a morph's subjects on the attempts that they share.
        names = [name for name, _ in ordered]
        earlier = seen.setdefault(key := (morph, "" if numbered else subject), names)
        if any(one != other for one, other in zip(names, earlier, strict=False)):
            what = "attempts" if numbered else "probes"
            raise MorphkitError(f"{path}: the {what} of morph '{morph}' do not line up; write NaN for a missing score")
        seen[key] = max(earlier, names, key=len)
        systems.setdefault(system, {})[morph, subject] = [score for _, score in ordered]
    return systems


def _read_file(path: Path, system: str, notify: Notify, failure: str | None) -> dict[str, Probes]:
    text = read_score_text(path, failure)
    wide = re.search(r"(?i)score\W?_?2\b|score\W+score", text[:2000])
    if not wide and find_header(path, text, _COLUMNS, _REQUIRED):
        return _long(path, text, system, failure)
    return {system: _wide(path, text, notify, failure)}


def _check(path: Path, systems: dict[str, Probes], thresholds: Thresholds) -> None:
    if not systems or not all(systems.values()):
        raise MorphkitError(
            f"{path}: holds no scores" + "".join(f" for {name}" for name in systems if not systems[name])
        )
    if unmatched := systems.keys() - thresholds.keys():
        raise MorphkitError(
            f"no threshold for {first_few(sorted(unmatched))}; there are ones for {first_few(thresholds)}"
        )
    if unmatched := thresholds.keys() - systems.keys():
        raise MorphkitError(f"{path}: no scores for {first_few(sorted(unmatched))}, which has a threshold")
    check_spelling(path, (subject for probes in systems.values() for _, subject in probes))
    for name, probes in systems.items():
        threshold, similarity = thresholds[name]
        if not similarity and threshold >= 0:  # with a negative threshold, the scale is plainly signed
            check_distances(f"{path}, {name}", np.fromiter(chain.from_iterable(probes.values()), float))
        if alone := [morph for morph, count in Counter(morph for morph, _ in probes).items() if count < 2]:
            raise MorphkitError(f"{path}: in {name}, a morph has only one subject: {first_few(alone)}")
    (first, expected), *others = systems.items()
    for name, probes in others:
        if odd := sorted(expected.keys() ^ probes.keys()):
            only = first if odd[0] in expected else name
            raise MorphkitError(
                f"{path}: {first} and {name} list different morphs; '{odd[0][0]}' with '{odd[0][1]}' is only in {only}"
            )
        if odd := [key for key in expected if len(expected[key]) != len(probes[key])]:
            raise MorphkitError(
                f"{path}: {first} and {name} have different numbers of probes for morph '{odd[0][0]}'; a failure is NaN"
            )


def read_morph_scores(
    path: Path, thresholds: Thresholds, notify: Notify = lambda _: None, *, failure: str | None = None
) -> dict[str, Attempts]:
    """Each system's attempts, from a folder with a file for each system or from one file, in one order of morphs."""
    spelling = {system.casefold(): system for system in thresholds}
    if path.is_dir():
        files = [file for file in sorted(path.iterdir()) if file.suffix.lower() in (".txt", ".csv", ".tsv")]
        sources = [(file, file.stem) for file in files if not is_clutter(file.name)]
    else:
        sources = [(path, next(iter(thresholds)) if len(thresholds) == 1 else path.stem)]
    systems: dict[str, Probes] = {}
    for file, default in sources:
        for name, probes in _read_file(file, default, notify, failure).items():
            name = name if name in thresholds else spelling.get(name.casefold(), name)
            if systems.setdefault(name, probes) is not probes:
                raise MorphkitError(f"{file}: a second set of scores for {name}; keep one file for each system")
    _check(path, systems, thresholds)
    return {name: _attempts(path, systems[name], similarity) for name, (_, similarity) in thresholds.items()}


def _attempts(path: Path, probes: Probes, similarity: bool) -> Attempts:
    morphs: dict[str, list[str]] = {}
    for morph, subject in sorted(probes):
        morphs.setdefault(morph, []).append(subject)
    numbers = {subject: number for number, subject in enumerate(sorted({subject for _, subject in probes}))}
    shape = len(morphs), max(map(len, morphs.values())), max(map(len, probes.values()))
    if math.prod(shape) > MAX_CELLS:
        raise MorphkitError(f"{path}: morphs x subjects x probes is {shape}, past the limit of {MAX_CELLS:,} scores")
    scores, counts, owners = np.full(shape, np.nan), np.zeros(shape[:2], np.int64), np.full(shape[:2], -1)
    for row, (morph, subjects) in enumerate(morphs.items()):
        for side, subject in enumerate(subjects):
            values = probes[morph, subject]
            scores[row, side, : len(values)] = values
            counts[row, side], owners[row, side] = len(values), numbers[subject]
    return Attempts(oriented(scores, similarity), counts, owners)
