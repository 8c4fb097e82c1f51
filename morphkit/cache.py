"""Costly per-item results, keyed by content: input bytes, settings, weights and code.

DVC deletes a stage's outputs before it reruns. This cache lets the rerun skip what has not changed.
"""

import hashlib
import io
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from morphkit.errors import SampleError
from morphkit.files import sha256, write_bytes

_ENTRY = "[0-9a-f]" * 62
_ABANDONED_S = 3600
_SETTLED_NS = 2 * 10**9  # a younger file could change again within its clock's tick


def cache_root() -> Path:
    """The cache's folder. By default it is inside the study, since entries are made from faces."""
    study = Path(os.environ.get("DVC_ROOT", "."))  # a queued experiment runs in a copy, and DVC names the original
    return Path(os.environ.get("MORPHKIT_CACHE") or study / ".morphkit/cache").absolute()


def digest(*parts: object) -> str:
    """SHA-256 over bytes as they are, arrays by type, shape and content, and the rest by `repr`."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            part = repr((part.dtype.str, part.shape)).encode() + part.tobytes()
        data = part if isinstance(part, bytes) else repr(part).encode()
        total.update(len(data).to_bytes(8))
        total.update(data)
    return total.hexdigest()


@dataclass(frozen=True)
class Cache:
    """Arrays of one kind, all computed in the same way. Many processes can share it."""

    folder: Path
    recipe: str

    @classmethod
    def named(cls, kind: str, *recipe: object) -> Self:
        """The cache of one kind of array. `recipe` is everything but the item itself that the arrays depend on."""
        return cls(cache_root() / kind, digest(*recipe))

    def _path(self, key: str) -> Path:
        name = digest(self.recipe, key)
        return self.folder / f"{name[:2]}/{name[2:]}"

    def __contains__(self, key: str) -> bool:
        return self._path(key).exists()

    def get(self, key: str) -> NDArray[Any] | None:
        """The array, or None if it is absent or damaged."""
        with suppress(FileNotFoundError):
            data = (path := self._path(key)).read_bytes()
            with suppress(PermissionError):  # a colleague's entry
                os.utime(path)
            if hashlib.sha256(data[32:]).digest() == data[:32]:
                return np.load(io.BytesIO(data[32:]))
        return None

    def put(self, key: str, array: NDArray[Any]) -> None:
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        write_bytes(self._path(key), hashlib.sha256(buffer.getbuffer()).digest() + buffer.getvalue())

    def fetch(self, key: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """The array, computed if need be. A `SampleError` is remembered and raised again."""
        array = self.get(key)
        if array is None:
            try:
                array = compute()
            except SampleError as error:
                array = np.array(str(error))
            self.put(key, array)
        if array.dtype.kind == "U":
            raise SampleError(str(array))
        return array

    def fetch_files(self, key: str, paths: Sequence[Path], write: Callable[[], None]) -> None:
        """Put files at the paths: the kept ones, or else those that `write` puts there."""
        keys = [f"{key} {at}" for at in range(len(paths))]
        kept = [data for each in keys if (data := self.get(each)) is not None]
        if len(kept) == len(paths):
            for path, data in zip(paths, kept, strict=True):
                write_bytes(path, data.tobytes())
            return
        write()
        for each, path in zip(keys, paths, strict=True):
            self.put(each, np.fromfile(path, np.uint8))


def file_digest(path: Path) -> str:
    """A file's SHA-256, read again only if the file has changed."""
    stat = path.stat()
    if time.time_ns() - stat.st_ctime_ns < _SETTLED_NS:
        return sha256(path)
    key = digest(str(path.resolve()), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    return Cache.named("digests").fetch(key, lambda: np.array(sha256(path).encode())).item().decode()


def _entries() -> Iterator[tuple[Path, os.stat_result]]:
    """The cache's entries and abandoned partial writes. Other files in its folder are left out."""
    for pattern, least_age_s in ((_ENTRY, -np.inf), (f".{_ENTRY}.*.partial", _ABANDONED_S)):
        for path in cache_root().glob(f"*/??/{pattern}"):
            with suppress(FileNotFoundError):
                if time.time() - (stat := path.stat()).st_mtime > least_age_s:
                    yield path, stat


def usage() -> dict[str, tuple[int, int]]:
    """The number of entries and of bytes, by kind."""
    kinds: dict[str, tuple[int, int]] = {}
    for path, stat in _entries():
        count, size = kinds.get(path.parts[-3], (0, 0))
        kinds[path.parts[-3]] = count + 1, size + stat.st_size
    return dict(sorted(kinds.items()))


def prune(keep_bytes: int = 0) -> int:
    """Delete all but the entries that were used last. Returns the bytes freed."""
    seen = freed = 0
    for path, stat in sorted(_entries(), key=lambda entry: -entry[1].st_mtime_ns):
        seen += stat.st_size
        if seen > keep_bytes:
            path.unlink(missing_ok=True)
            freed += stat.st_size
    return freed
