"""A print run's scans: each page read once, and each photo taken from the best scan of its sheet."""

import json
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from morphkit.cache import Cache, cache_root, digest
from morphkit.errors import MorphkitError, SampleError
from morphkit.files import list_files, sha256
from morphkit.fingerprint import code_digest
from morphkit.images import png_bytes
from morphkit.parallel import parallel_map, worker_count
from morphkit.printscan import Track, untracked
from morphkit.printscan.manifest import MANIFEST, SCANS, Manifest, read_manifest
from morphkit.printscan.record import Page, Slot
from morphkit.printscan.scans import count_pages, read_page

_MOST_PAGES_IN_THREADS = 8  # starting a worker takes as long as reading two pages


@dataclass(frozen=True)
class _Job:
    file: Path
    index: int
    key: str


class Source(NamedTuple):
    scan: str  # its label
    slot: Slot


@lru_cache(maxsize=1)
def _manifest(run: Path, _recipe: str) -> Manifest:
    return read_manifest(run)


def _read(run: Path, cache: Cache, job: _Job) -> Page:
    """Read a page, and put its photos and its record in the cache."""
    from morphkit.printscan.page import read_sheet

    manifest = _manifest(run, cache.recipe)
    try:
        page, crops = read_sheet(read_page(job.file, job.index), run, manifest)
    except SampleError as error:
        page, crops = Page(problem=str(error)), {}
    for slot, crop in crops.items():
        origin = {**manifest.sheets[page.sheet - 1][slot].origin, "medium": manifest.medium}
        cache.put(digest(job.key, slot), np.frombuffer(png_bytes(crop, origin), np.uint8))
    cache.put(job.key, np.array(json.dumps(asdict(page)).encode()))
    return page


def _on_all_cores(read: Callable[[_Job], Page], jobs: list[_Job]) -> Iterator[Page]:
    """The pages in order: a few are read in threads, and more in worker processes."""
    if len(jobs) > _MOST_PAGES_IN_THREADS or (threads := min(len(jobs), worker_count())) < 2:
        yield from parallel_map(read, jobs, chunk=1)
        return
    with (
        threadpool_limits(1, "blas"),  # as in a worker: a product's last bit depends on the threads
        warnings.catch_warnings(action="ignore"),  # the decoders do this too, but threads would undo each other's
        ThreadPoolExecutor(threads) as pool,
    ):
        yield from pool.map(read, jobs)


def _recall(cache: Cache, job: _Job) -> Page | None:
    if (stored := cache.get(job.key)) is None:
        return None
    fields = json.loads(stored.item())
    return Page(**{**fields, "slots": [Slot(**slot) for slot in fields["slots"]]})


def _rank(page: Page) -> tuple[float, ...]:
    lost = sum(bool(slot.problem) for slot in page.slots)
    return lost, len(page.warnings), -sum(slot.likeness or 0 for slot in page.slots)


class ScannedRun:
    """A print run's scanned pages. It reads those that the cache lacks, and writes nothing into the run's folder."""

    def __init__(
        self,
        run: Path,
        cache: Path | None = None,
        checksum: Callable[[Path], str] = sha256,
        track: Track = untracked,
    ) -> None:
        self.folder, self.manifest = run, read_manifest(run)
        recipe = digest(code_digest(__name__), sha256(run / MANIFEST))
        self._cache = Cache((cache or cache_root()).absolute() / "scans", recipe)
        self._read = partial(_read, run.absolute(), self._cache)
        self._jobs: dict[str, _Job] = {}
        self.pages: dict[str, Page] = {}  # by file name and, in a file of several, number
        for file in list_files(run / SCANS) if (run / SCANS).is_dir() else []:
            self._list_pages(file, checksum)
        self.new_pages = self._read_pages(track)
        self.scans = self._by_sheet()

    def _list_pages(self, file: Path, checksum: Callable[[Path], str]) -> None:
        name = bytes(file.relative_to(self.folder / SCANS)).decode(errors="backslashreplace")
        try:
            count, content = count_pages(file), checksum(file)
        except (SampleError, OSError) as error:
            self.pages[name] = Page(problem=getattr(error, "strerror", None) or str(error))
            return
        for index in range(count):
            label = f"{name}, page {index + 1}" if count > 1 else name
            self._jobs[label] = _Job(file.absolute(), index, digest(content, index))

    def _read_pages(self, track: Track) -> int:
        """Read the pages that the cache lacks, and return their number. Copies of a file are read once."""
        jobs = {job.key: job for job in self._jobs.values()}
        pages = {key: page for key, job in jobs.items() if (page := _recall(self._cache, job))}
        new = [job for key, job in jobs.items() if key not in pages]
        for job, page in zip(new, track(_on_all_cores(self._read, new), "Reading scans", len(new)), strict=True):
            pages[job.key] = page
        self.pages |= {label: pages[job.key] for label, job in self._jobs.items()}
        return len(new)

    def _by_sheet(self) -> dict[int, list[str]]:
        """The scans of each sheet, the best first. Ties go by content, so that renaming a scan changes no photo."""
        labels = [label for label, page in self.pages.items() if page.sheet]
        scans = defaultdict(list)
        for label in sorted(labels, key=lambda label: (_rank(self.pages[label]), self._jobs[label].key, label)):
            scans[self.pages[label].sheet].append(label)
        return dict(sorted(scans.items()))

    def source(self, sheet: int, slot: int) -> Source | None:
        """The best scan that has the photo, else the best scan; None if the sheet has not been scanned."""
        found = [Source(label, self.pages[label].slots[slot]) for label in self.scans.get(sheet, [])]
        return min(found, key=lambda each: bool(each.slot.problem), default=None)

    def png(self, label: str, slot: int) -> bytes:
        """A photo from a page, with its original's origin and the run."""
        job = self._jobs[label]
        if (stored := self._cache.get(digest(job.key, slot))) is None:
            self._read(job)
            stored = self._cache.get(digest(job.key, slot))
        if stored is None:
            raise MorphkitError(
                f"{job.file} changed while it was being read; wait until the scanner has finished, then run this again"
            )
        return stored.tobytes()
