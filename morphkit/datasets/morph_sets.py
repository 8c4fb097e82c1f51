"""Morph sets that others made: who is in each morph, from its file name or from a CSV."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from morphkit.datasets.listing import name_finder, named_files
from morphkit.errors import MorphkitError
from morphkit.images import PHOTO_SUFFIXES, is_photo
from morphkit.tables import read_table

_COLUMNS = {
    "morph": ("path", "file", "file_name", "image"),
    "subject_a": ("a", "subject1", "id1", "id_a"),
    "subject_b": ("b", "subject2", "id2", "id_b"),
    "photo_a": ("photo1", "image_a", "image1"),
    "photo_b": ("photo2", "image_b", "image2"),
}
_WORD = re.compile(r"\d{5}(?=d\d)|[^\W_]+(?:\.\d+)?")  # FRGC's 04514d04 is two words; alpha0.5 is one

Words = tuple[str, ...]
Photos = Mapping[str, str]
"""A dataset's photos by name, with the subject of each."""


@dataclass(frozen=True)
class OthersMorph:
    name: str
    path: Path
    subjects: tuple[str, str] = ("", "")
    photos: tuple[str, ...] = ()  # those that it was made from, where known
    failure: str = ""


def _words(text: str) -> Words:
    return tuple(_WORD.findall(unicodedata.normalize("NFC", text).casefold()))


def _without_suffix(name: str) -> str:
    path = PurePosixPath(name.replace("\\", "/").removesuffix(".bz2"))
    return str(path.with_suffix("") if path.suffix.lower() in PHOTO_SUFFIXES else path)


def _unambiguous(found: set[tuple[Words, tuple[str, str]]]) -> dict[Words, tuple[str, str]]:
    counts = Counter(words for words, _ in found)
    return {words: meaning for words, meaning in found if counts[words] == 1}


class _Names:
    """The words that stand for a dataset's subjects and photos. Each maps to (subject, photo), or (subject, "")."""

    def __init__(self, photos: Photos) -> None:
        self.subjects = _unambiguous({(_words(subject), (subject, "")) for subject in photos.values()})
        self.photos = _unambiguous(
            {
                (_words(form), (subject, name))
                for name, subject in photos.items()
                for form in (_without_suffix(name), _without_suffix(name).rpartition("/")[2])
            }
        )
        # In a file name, a photo counts only with its subject's id: a bare 1 or front could be anyone's.
        with_id = {words: it for words, it in self.photos.items() if set(_words(it[0])) < set(words)}
        self._both = with_id | self.subjects

    def in_file_name(self, stem: str) -> list[tuple[str, str]]:
        found = self._scan(_words(stem), self._both)
        return found if len(found) == 2 else self._scan(_words(stem), self.subjects)

    @staticmethod
    def _scan(words: Words, known: Mapping[Words, tuple[str, str]]) -> list[tuple[str, str]]:
        """The subjects and photos that the words name, taking the longest known run from the left each time."""
        found, at = [], 0
        while at < len(words):
            end = next((end for end in range(len(words), at, -1) if words[at:end] in known), None)
            found += [known[words[at:end]]] if end else []
            at = end or at + 1
        return found


def _images(folder: Path) -> dict[str, Path]:
    return {name: path for name, path in named_files(folder).items() if is_photo(path)}


def _by_name(folder: Path, photos: Photos) -> list[OthersMorph]:
    images, names, morphs = _images(folder), _Names(photos), []
    tools = sorted({tool[0] for name in images if (tool := re.search(r"\bmorph_\w+(?=/)", name))})
    if len(tools) > 1:
        raise MorphkitError(f"{folder}: holds the morphs of {len(tools)} tools; name one folder, such as {tools[0]}")
    for name, path in images.items():
        if len(found := names.in_file_name(path.stem)) == 2:
            (a, photo_a), (b, photo_b) = found
            morphs.append(OthersMorph(name, path, (a, b), tuple(filter(None, (photo_a, photo_b)))))
        else:
            morphs.append(
                OthersMorph(name, path, failure=f"its name gives {len(found)} of the dataset's subjects, not 2")
            )
    return morphs


def _by_list(table: Path, photos: Photos) -> list[OthersMorph]:
    images, names, subjects = _images(table.parent), _Names(photos), set(photos.values())
    find = name_finder(images)
    morphs: dict[str, OthersMorph] = {}
    for row in read_table(table, _COLUMNS, ["morph", "subject_a", "subject_b"]):
        where, pair, sources = f"{table}, row {row.line}", (row["subject_a"], row["subject_b"]), []
        name = find(row["morph"])
        if not (name and all(pair)):
            raise MorphkitError(f"{where}: needs a morph and two subjects")
        if name in morphs:
            raise MorphkitError(f"{where}: {name} is listed twice")
        for subject, photo in zip(pair, (row["photo_a"], row["photo_b"]), strict=True):
            if subject not in subjects:
                raise MorphkitError(f"{where}: unknown subject '{subject}' (ids are text, so 001 is not 1)")
            if photo:
                words = _words(_without_suffix(photo))
                owner, source = names.photos.get(_words(subject) + words) or names.photos.get(words) or ("", "")
                if owner != subject:
                    raise MorphkitError(f"{where}: the dataset has no photo '{photo}' of subject '{subject}'")
                sources.append(source)
        failure = "" if name in images else f"listed in row {row.line}, but not found under {table.parent}"
        morphs[name] = OthersMorph(name, images.get(name, Path(name)), pair, tuple(sources), failure)
    return list(morphs.values())


def read_morph_set(path: Path, photos: Photos) -> list[OthersMorph]:
    """The morphs of a CSV, or of a folder with names such as 001_002.jpg or 001_03_002_03_alpha0.5.jpg."""
    morphs = _by_name(path, photos) if path.is_dir() else _by_list(path, photos)
    for at, morph in enumerate(morphs):
        if not morph.failure and morph.subjects[0] == morph.subjects[1]:
            morphs[at] = replace(morph, failure="it pairs a subject with itself")
    if all(morph.failure for morph in morphs):
        example = f" ({morphs[0].name}: {morphs[0].failure})" if morphs else ""
        raise MorphkitError(
            f"{path}: found no morph of two of the dataset's subjects{example}; "
            "put both subjects' ids in each file's name, or list the files in a CSV with the columns morph, "
            "subject_a and subject_b"
        )
    return morphs
