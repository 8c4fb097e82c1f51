"""Finding the material files and textures that a scan names."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

_TEXTURE_FOLDERS = ("textures", "texture", "tex", "images", "maps", "../textures")
_MOST_FOLDERS = 8


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _follow(path: Path, names: Sequence[str]) -> Path | None:
    """The file at the end of the names, whatever their letter case and the form of their accents."""
    with suppress(OSError, ValueError, StopIteration):
        for name in names:
            exact = path / name
            path = (
                exact if exact.exists() else next(p for p in sorted(path.iterdir()) if _plain(p.name) == _plain(name))
            )
        if path.is_file():
            return path
    return None


def _places(name: str) -> Iterator[Sequence[str]]:
    """Where a file of this name may lie, the likeliest first."""
    named = PureWindowsPath(name)
    parts = named.parts[bool(named.anchor) :][-_MOST_FOLDERS:]
    yield from (parts[start:] for start in range(len(parts)))
    yield from ((*folder.split("/"), named.name) for folder in _TEXTURE_FOLDERS)


def beside(file: Path, name: bytes) -> Path:
    """A file that another one names; if there is none, where it should be.

    Exporters leave in a name their own machine's folders, letter case and code page, or a URL's escapes.
    """
    name = name.strip().strip(b'"')
    spellings = dict.fromkeys([own := os.fsdecode(name), unquote(own), name.decode("cp1252", "replace")])
    found = (_follow(file.parent, place) for spelling in spellings for place in _places(spelling))
    return next(filter(None, found), file.parent / PureWindowsPath(name.decode(errors="replace")).name[:60])
