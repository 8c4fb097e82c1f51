"""Scoring pairs of image files with a closed recogniser, through the cache."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path
from threading import Event

import numpy as np
from numpy.typing import NDArray

from morphkit.cache import Cache
from morphkit.errors import MorphkitError, SampleError
from morphkit.parallel import worker_count
from morphkit.recognition.command import Command, ProgramError, stop_programs
from morphkit.recognition.matcher import FilePair, Matcher, checked_scores
from morphkit.study.comparisons import Positions
from morphkit.study.progress import say, track

Rows = NDArray[np.int64]
Chunk = tuple[Rows, NDArray[np.float64]]
"""Some rows of a table of pairs, with their scores."""

_ROW = np.dtype([("probe", "S32"), ("score", "<f8")])
_CLASS_CHUNK, _SINGLE_CHUNK = 256, 16
_CHUNKS_PER_WORKER = 4  # at least, so that an interrupted run has something to go on from
_GIVE_UP_AFTER = 3  # enrolled images in a chunk on whose every pair a class has failed


class ScoreCache:
    """Scores by the content of both images. Each enrolled image has one entry, which lists its probes."""

    def __init__(self, recipe: object, keys: Sequence[str], pairs: Positions) -> None:
        self._cache, self._keys, self._pairs = Cache.named("scores", recipe), keys, pairs
        self._probes = [key[:32].encode() for key in keys]

    def _by_enrolled(self, rows: Rows) -> Iterator[tuple[str, dict[bytes, float], slice, list[bytes]]]:
        """For each run of rows with one enrolled image: its key, its known scores, the run, and its probes' keys."""
        enrolled, probes = self._pairs[rows].T
        starts = np.flatnonzero(np.diff(enrolled, prepend=-1)).tolist()
        for start, stop in zip(starts, [*starts[1:], len(rows)], strict=False):
            entry = self._cache.get(key := self._keys[enrolled[start]])
            known = {} if entry is None else dict(entry.tolist())
            yield key, known, slice(start, stop), [self._probes[probe] for probe in probes[start:stop].tolist()]

    def known(self) -> NDArray[np.float64]:
        """Each pair's score; infinity if it has not been scored."""
        scores = np.empty(len(self._pairs))
        for _, known, run, probes in self._by_enrolled(np.arange(len(scores))):
            scores[run] = [known.get(probe, np.inf) for probe in probes]
        return scores

    def add(self, rows: Rows, scores: NDArray[np.float64]) -> None:
        for key, known, run, probes in self._by_enrolled(rows):
            known.update(zip(probes, scores[run].tolist(), strict=True))
            self._cache.put(key, np.array(list(known.items()), _ROW))


class PairScorer:
    """Scores the pairs that the cache lacks, and keeps each chunk as soon as it is done."""

    def __init__(self, matcher: Matcher, files: Sequence[Path], pairs: Positions) -> None:
        self.matcher, self.files, self.pairs = matcher, files, pairs
        self.errors: dict[int, str] = {}  # what a user's class raised, by row

    def _files(self, rows: Rows) -> list[FilePair]:
        return [(self.files[a], self.files[b]) for a, b in self.pairs[rows].tolist()]

    def _from_class(self, rows: Rows) -> NDArray[np.float64]:
        """A class's scores. If it raises an error, the pairs are tried one by one, and those that raise get NaN."""
        try:
            return checked_scores(self.matcher, self._files(rows))
        except Exception as error:
            if isinstance(error, MorphkitError | MemoryError) and not isinstance(error, SampleError):
                raise
            if len(rows) > 1:
                return np.concatenate([self._from_class(row) for row in rows[:, None]])
            self.errors[int(rows[0])] = f"{type(error).__name__}: {error}"
            return np.array([np.nan])

    def _run_class(self, missing: Rows) -> Iterator[Chunk]:
        for start in range(0, len(missing), _CLASS_CHUNK):
            rows = missing[start : start + _CLASS_CHUNK]
            scores = self._from_class(rows)
            raised = np.isin(rows, list(self.errors))
            if raised.all() and len(np.unique(self.pairs[rows, 0])) >= _GIVE_UP_AFTER:
                raise MorphkitError(f"it fails on every pair ({self.errors[int(rows[0])]})")
            yield rows[~raised], scores[~raised]  # an error may pass, so it is not cached

    def _run_program(self, program: Command, missing: Rows) -> Iterator[Chunk]:
        """Chunks as they finish. After a failure no more are started, and those that are running are still kept."""
        workers, failed, failures = program.workers or worker_count(), Event(), list[MorphkitError]()
        share = -(-len(missing) // (_CHUNKS_PER_WORKER * workers))
        size = min(program.chunk if program.takes_lists else _SINGLE_CHUNK, share)

        def run(rows: Rows) -> Chunk:
            try:
                scores = np.zeros(0) if failed.is_set() else checked_scores(program, self._files(rows))
            except ProgramError as error:
                failures.append(error)
                failed.set()
                scores = np.where(np.isfinite(error.scored), error.scored, np.nan)
            return rows[: len(scores)], scores

        with ThreadPoolExecutor(workers) as pool:
            try:
                chunks = [pool.submit(run, missing[start : start + size]) for start in range(0, len(missing), size)]
                yield from (chunk.result() for chunk in as_completed(chunks))
            finally:
                failed.set()
                stop_programs()
        if failures:
            raise failures[0]

    def sample_answer(self) -> float:
        """A class's first score. It changes with whatever the class reads unseen, so it belongs in the cache's key."""
        return 0 if isinstance(self.matcher, Command) else float(self._from_class(np.zeros(1, np.int64))[0])

    def scores(self, cache: ScoreCache, name: str) -> NDArray[np.float64]:
        scores = cache.known()
        missing = np.flatnonzero(np.isinf(scores))
        say(f"{name}: {len(scores):,} comparisons, of which {len(missing):,} are new")
        scores[missing] = np.nan
        if len(missing):
            matcher = self.matcher
            chunks = self._run_program(matcher, missing) if isinstance(matcher, Command) else self._run_class(missing)
            with closing(self._kept(chunks, cache, scores)) as done:
                for _ in track(done, "Comparisons", len(missing)):
                    pass
        return scores

    @staticmethod
    def _kept(chunks: Iterator[Chunk], cache: ScoreCache, scores: NDArray[np.float64]) -> Generator[int, None, None]:
        for rows, found in chunks:
            cache.add(rows, found)
            scores[rows] = found
            yield from rows
