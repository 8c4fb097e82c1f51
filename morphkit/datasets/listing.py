"""The files under a folder by name, as a CSV beside them would list them."""

import unicodedata
from collections.abc import Callable, Collection
from pathlib import Path

from morphkit.files import list_files


def named_files(folder: Path) -> dict[str, Path]:
    """By relative path, with accents composed as they are in a table's cells."""
    return {unicodedata.normalize("NFC", path.relative_to(folder).as_posix()): path for path in list_files(folder)}


def name_finder(names: Collection[str]) -> Callable[[str], str]:
    """From a path as typed, perhaps on Windows, to the one of `names` that it means, if any."""
    caseless = {name.casefold(): name for name in names}

    def find(typed: str) -> str:
        name = typed.replace("\\", "/").removeprefix("./")
        return name if name in names else caseless.get(name.casefold(), name)

    return find
