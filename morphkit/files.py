"""Writing files so that a crash leaves the old one or the new one, never a part."""

import glob
import hashlib
import json
import re
import secrets
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from morphkit.errors import MorphkitError, first_few

_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir"}


def _partial(path: Path) -> Path:
    if not (folder := path.parent).is_dir():
        folder.mkdir(parents=True, exist_ok=True)
    return folder / f".{path.name[:100]}.{secrets.token_hex(4)}.partial"


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """A temporary name that becomes `path` when the block ends without an error."""
    partial = _partial(path)
    try:
        yield partial
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


@contextmanager
def staged_folder(path: Path) -> Iterator[Path]:
    """An empty folder that replaces `path` when the block ends without an error. For stage outputs only."""
    for leftover in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        shutil.rmtree(leftover, ignore_errors=True)
    partial = _partial(path)
    partial.mkdir()
    try:
        yield partial
        for leftover in list(partial.rglob(".*.partial")):  # of a worker that died and was replaced
            leftover.unlink()
        if path.exists():
            shutil.rmtree(path)
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def write_bytes(path: Path, data: bytes) -> None:
    with staged_file(path) as partial:
        partial.write_bytes(data)


def write_json(path: Path, value: Any, *, indent: int | None = 2) -> None:
    write_bytes(path, (json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False) + "\n").encode())


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def sha256(source: Path | bytes) -> str:
    """The SHA-256 of a file, or of its content if that is already at hand."""
    if isinstance(source, bytes):
        return hashlib.sha256(source).hexdigest()
    with source.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_clutter(name: str) -> bool:
    """Whether a name is one that operating systems leave beside people's files."""
    return name.startswith(".") or name.lower() in _CLUTTER


def list_files(folder: Path) -> list[Path]:
    """The files under a folder without the clutter, in the same order on every machine."""
    found = []
    for path in sorted(folder.iterdir(), key=lambda path: unicodedata.normalize("NFC", path.name)):
        if not is_clutter(path.name):
            found += list_files(path) if path.is_dir() else [path]
    return found


def check_names(files: Iterable[Path]) -> None:
    """Refuse names that are not UTF-8, which neither DVC nor a table can hold."""
    odd = [shown for file in files if (shown := bytes(file).decode(errors="backslashreplace")) != str(file)]
    if odd:
        raise MorphkitError(f"{first_few(odd)}: the name is not UTF-8; rename it")


def safe_name(text: str) -> str:
    """A portable file name. Texts that differ, even by case alone, give different names."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    slug = re.sub(r"[^a-z0-9_-]+", "-", plain.lower()).strip("-")[:60]
    return slug if slug == text else f"{slug}~{hashlib.sha256(text.encode()).hexdigest()[:8]}".lstrip("~")
