"""The files under a folder by name, as a CSV beside them would list them."""

import unicodedata
from collections.abc import Callable, Collection
from pathlib import Path

from morphkit.files import check_names, list_files


def named_files(folder: Path) -> dict[str, Path]:
    """A folder's files by relative path, with accents composed as they are in a table's cells."""
    check_names(files := list_files(folder))
    return {unicodedata.normalize("NFC", path.relative_to(folder).as_posix()): path for path in files}


def name_finder(names: Collection[str]) -> Callable[[str], str]:
    """A function that finds which of `names` a path means, however it was typed."""
    caseless = {name.casefold(): name for name in names}

    def find(typed: str) -> str:
        name = typed.replace("\\", "/").removeprefix("./")
        return name if name in names else caseless.get(name.casefold(), name)

    return find
