"""Folders of photos, on their way to the printer or back from the scanner."""

import unicodedata
from pathlib import Path

from morphkit.errors import MorphkitError
from morphkit.files import check_names, list_files, write_bytes
from morphkit.images import PHOTO_SUFFIXES, is_photo
from morphkit.printscan.manifest import MANIFEST


def folder_photos(folder: Path) -> tuple[dict[str, Path], list[Path]]:
    """The images under a folder, each named by its path without the suffix; and the other files."""
    if not folder.is_dir():
        raise MorphkitError(f"{folder} is not a folder")
    files = list_files(folder)
    runs = {file.parent for file in files if file.name == MANIFEST and file.with_name("sheets.pdf").exists()}
    photos, others, taken = {}, [], dict[str, Path]()
    for file in files:
        if not is_photo(file) or not runs.isdisjoint(file.parents):
            others.append(file)
            continue
        check_names([own := file.relative_to(folder)])
        name = unicodedata.normalize(
            "NFC", (own.with_suffix("") if own.suffix.lower() in PHOTO_SUFFIXES else own).as_posix()
        )
        if (twin := taken.setdefault(name.casefold(), file)) != file:
            raise MorphkitError(f"the scans of {twin} and {file} would get the same name; rename one")
        photos[name] = file
    return photos, others


def keep_from_git(folder: Path) -> None:
    """Make git ignore a new folder of faces, which may lie in any repository."""
    write_bytes(folder / ".gitignore", b"*\n")
