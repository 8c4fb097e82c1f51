"""Logs and other files that a user's code writes. If they counted as its inputs, every run would start afresh."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from morphkit.cache import file_digest
from morphkit.files import read_json, write_json
from morphkit.study.layout import LOCAL

_RECORD = LOCAL / "side_files.json"  # for each file: its digest after a stage wrote to it, and from before


def _record() -> dict[str, list[str]]:
    return read_json(_RECORD) if _RECORD.is_file() else {}


def input_digests(files: Iterable[Path]) -> dict[Path, str]:
    """Each file's SHA-256 without what the stages added to it. A file that they made is left out."""
    record, found = _record(), {}
    for file in files:
        left, counted = record.get(str(file), ("", ""))
        found[file] = counted if (now := file_digest(file)) == left else now
    return {file: digest for file, digest in found.items() if digest}


def _starts_with(file: Path, size: int, digest: str) -> bool:
    with file.open("rb") as stream:
        return hashlib.sha256(stream.read(size)).hexdigest() == digest


@contextmanager
def noting_side_files(watched: Callable[[], set[Path]]) -> Iterator[None]:
    """Record each watched file that the block makes or appends to. A replaced file still counts as a changed input."""
    files = watched()
    before, counted = {file: (file.stat().st_size, file_digest(file)) for file in files}, input_digests(files)
    try:
        yield
    finally:
        record = (old := _record()).copy()
        for file in (file for file in watched() if file.suffix != ".py"):
            size, digest = before.get(file, (0, ""))
            if not digest or (file.stat().st_size > size and _starts_with(file, size, digest)):
                record[str(file)] = [file_digest(file), counted.get(file, "")]
        if record != old:
            write_json(_RECORD, record)
