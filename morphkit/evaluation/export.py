"""A study's scores, in the files that `morphkit metrics` and MAP's own program read.

No file passes the limits of `morphkit metrics`. Where the usual one would, a note says what there is in its place.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from morphkit.evaluation.all_pairs import AllPairs
from morphkit.evaluation.kept_scores import write_kept
from morphkit.evaluation.state import Evaluation, Scored
from morphkit.files import staged_file, write_bytes, write_json
from morphkit.metrics.scenario import Comparisons
from morphkit.metrics.tally import oriented
from morphkit.metrics.vulnerability import Attempts
from morphkit.study.comparisons import bona_fide_pairs
from morphkit.study.plan import ComparisonPlan, Scenario
from morphkit.tables import MAX_ROWS, MAX_TABLE_BYTES, text_cell

SAMPLE_ROWS = 500_000  # of a verification file that cannot hold every comparison
_VERIFICATION = "reference_subject,reference,probe_subject,probe,score\n"
_MORPHS = "system,morph,subject,attempt,probe,score\n"
_SCORE_BYTES = 25  # the longest that a score is written, with its line's end
_ROWS_AT_ONCE = 50_000


def _size(text: str) -> int:
    return len(text.encode())


def _fits(rows: int, size: int) -> bool:
    """Whether `morphkit metrics` takes so many rows under a header, with names of that size in all."""
    return rows < MAX_ROWS and size + (rows + 3) * _SCORE_BYTES <= MAX_TABLE_BYTES


def _cell(text: str, separator: str = ",") -> str:
    """A name as it stands in a row, with the separator after it. Joining these is faster than `csv` is for each row."""
    cell = str(text_cell(text))
    if separator in cell or '"' in cell or "\n" in cell or "\r" in cell:
        cell = '"' + cell.replace('"', '""') + '"'
    return cell + separator


def _write(path: Path, header: str, lines: Iterable[str]) -> None:
    with staged_file(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.write(header)
        file.writelines(lines)


def _rows(*columns: NDArray[np.generic]) -> Iterator[tuple]:
    """The rows of some arrays, as Python's own numbers."""
    for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
        yield from zip(*(column[start : start + _ROWS_AT_ONCE].tolist() for column in columns), strict=True)


@lru_cache(maxsize=2)  # most systems share a plan
def _contributors(plan: ComparisonPlan, method: str, separator: str) -> list[str]:
    """The cells of each morph with each of its contributors."""
    subjects = {subject: _cell(subject, separator) for subject in plan.subjects}
    morphs = ((_cell(morph.name, separator), morph) for morph in plan.morphs[method])
    return [name + subjects[who] for name, morph in morphs for who in (morph.subject, morph.partner)]


class Exporter:
    """Writes one dataset's scores under a folder, with a folder for each scenario."""

    def __init__(self, found: Evaluation, folder: Path) -> None:
        self._found, self._folder = found, folder

    def _note(self, note: str) -> None:
        if note not in (notes := self._found.summary.export_notes):
            notes.append(note)
            write_bytes(self._folder / "README.txt", "\n\n".join(notes).encode() + b"\n")

    def verification(self, scored: Scored) -> None:
        """Write a system's bona fide scores. If they are too many: a sample, and what `morphkit diff` needs."""
        plan, scores, bona_fide = self._found.plans[scored.system], scored.scores, scored.scores.bona_fide
        path = self._folder / "-".join(scored.scenario) / "verification" / f"{scored.system}.csv"
        first, second = (
            [_cell(entry.subject) + _cell(entry.name) for entry in role] for role in (plan.references, plan.probes)
        )
        mated, non_mated = (tally.count + tally.failures for tally in scored.tallies)
        widest = max(map(_size, first)) + max(map(_size, second))
        count, seed = non_mated, self._found.study.params.seed
        if not _fits(mated + non_mated, (mated + non_mated) * widest):
            count = min(
                non_mated, SAMPLE_ROWS, max(min(MAX_ROWS, MAX_TABLE_BYTES // (widest + _SCORE_BYTES)) - mated - 3, 0)
            )
            write_kept(path.with_suffix(".npz"), bona_fide, list(plan.subjects))
            path = path.with_stem(f"{scored.system}-sample")
            self._note(
                f"verification/{path.name} holds every mated score, and a random {count:,} of the {non_mated:,} "
                "non-mated ones: all of them would be too many for `morphkit metrics`. The results rest on all of "
                f"them. verification/{scored.system}.npz is for `morphkit diff`."
            )
        if isinstance(bona_fide, AllPairs):
            values = bona_fide.listed(pairs := bona_fide_pairs(plan, count, seed)).scores
        else:
            assert isinstance(bona_fide, Comparisons) and scores.pairs is not None
            others = np.flatnonzero(bona_fide.subjects[:, 0] != bona_fide.subjects[:, 1])
            dropped = np.random.default_rng(seed).permutation(others)[count:]
            pairs, values = np.delete(scores.pairs, dropped, 0), np.delete(bona_fide.scores, dropped)
        rows = _rows(*pairs.T, oriented(values, scores.higher_is_match))
        _write(path, _VERIFICATION, (f"{first[a]}{second[b]}{value}\n" for a, b, value in rows))

    def _map_lines(self, system: str, method: str, attempts: Attempts, texts: list[str]) -> Iterator[str]:
        remaining, counts = iter(texts), attempts.probes.ravel().tolist()
        for start, count in zip(_contributors(self._found.plans[system], method, "\t"), counts, strict=True):
            yield start + "\t".join(islice(remaining, count)) + "\n"

    def _long_starts(self, system: str, method: str) -> Iterator[str]:
        """Each row of a system's long table, up to its score."""
        plan, probes = self._found.plans[system], dict[str, list[str]]()
        for entry in plan.probes:
            own = probes.setdefault(entry.subject, [])
            own.append(f"{len(own) + 1},{_cell(entry.name)}")
        subjects = (who for morph in plan.morphs[method] for who in (morph.subject, morph.partner))
        for start, who in zip(_contributors(plan, method, ","), subjects, strict=True):
            for probe in probes[who]:
                yield f"{system},{start}{probe}"

    def _method(self, folder: Path, method: str, systems: dict[str, Attempts]) -> None:
        """Write a method's scores in MAP's format and, if they fit in one file, as a long table."""
        count, lines = sum(int(attempts.probes.sum()) for attempts in systems.values()), list[str]()
        for system, attempts in systems.items():
            higher = self._found.systems[system].system.higher_is_match
            texts = list(map(str, oriented(attempts.scores[attempts.real], higher).tolist()))
            _write(folder / "map" / method / f"{system}.txt", "", self._map_lines(system, method, attempts, texts))
            if count < MAX_ROWS:
                starts = self._long_starts(system, method)
                lines.append("".join(f"{start}{text}\n" for start, text in zip(starts, texts, strict=True)))
        if count < MAX_ROWS and _size(_MORPHS) + sum(map(_size, lines)) <= MAX_TABLE_BYTES:
            _write(folder / "morphs" / f"{method}.csv", _MORPHS, lines)
        else:
            self._note(
                f"morphs/{method}.csv is not written, as it would be too large for `morphkit metrics`. "
                f"The same scores are in map/{method}/."
            )

    def morphs(self, scenario: Scenario) -> None:
        """Write each method's scores, and the thresholds that the sample resolves."""
        found, folder = self._found, self._folder / "-".join(scenario)
        resolved = {
            system: [float(oriented(threshold, higher := store.system.higher_is_match)), higher]
            for system, store in found.systems.items()
            if not np.isnan(threshold := found.thresholds[system, scenario][0])
        }
        write_json(folder / "thresholds.json", resolved)
        systems = {system: found.attempts[system, scenario] for system in found.systems}
        for method in dict.fromkeys(method for methods in systems.values() for method in methods):
            own = {system: methods[method] for system, methods in systems.items() if method in methods}
            self._method(folder, method, own)
            if len(own) < len(systems):  # a system without templates has no scores for a bound
                thresholds = {system: each for system, each in resolved.items() if system in own}
                write_json(folder / f"thresholds-{method}.json", thresholds)
