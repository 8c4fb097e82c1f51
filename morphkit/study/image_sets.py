"""The index of an image set: every image that should be there, with the reason if it is not."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from morphkit.study.components import Study
from morphkit.study.layout import BONA_FIDE, DIGITAL, medium_folder
from morphkit.tables import read_own_table, write_table

INDEX = "index.csv"
PENDING = "not scanned yet"


class IndexEntry(NamedTuple):
    name: str  # unique in its set, and the same in every medium
    subject: str
    role: str  # reference, probe or morph
    file: str = ""  # relative to the medium's folder; empty if there is a failure
    failure: str = ""
    partner: str = ""  # a morph's second contributor
    gender: str = ""
    ethnicity: str = ""
    no_colour: str = ""  # why a 3D face is left out of the colour results
    not_shown: str = ""  # why no page may show it

    def failed(self, reason: object) -> "IndexEntry":
        return self._replace(file="", failure=str(reason))


Sets = Mapping[tuple[str, str], list[IndexEntry]]
"""Image sets by medium and name."""


def write_index(folder: Path, entries: Iterable[IndexEntry]) -> None:
    write_table(folder / INDEX, IndexEntry._fields, entries)


def read_index(folder: Path) -> list[IndexEntry]:
    return [IndexEntry(**row) for row in read_own_table(folder / INDEX)]


def read_set(dataset: str, image_set: str = BONA_FIDE, medium: str = DIGITAL) -> list[IndexEntry]:
    return read_index(medium_folder(dataset, medium) / image_set)


def read_sets(study: Study, dataset: str) -> Sets:
    """All of a dataset's image sets. A 3D dataset's are its colour views."""
    media, names = (DIGITAL, *study.media_of(dataset)), (BONA_FIDE, *study.methods_of(dataset))
    return {(medium, name): read_set(dataset, name, medium) for medium in media for name in names}


def files_of(sets: Sets, *, colourless: bool = False) -> list[str]:
    """Each image once, as medium/file. The views of 3D faces without usable colour count only with `colourless`."""
    entries = ((medium, each) for (medium, _), own in sets.items() for each in own)
    return sorted(
        {f"{medium}/{each.file}" for medium, each in entries if each.file and (colourless or not each.no_colour)}
    )


def references(bona_fides: Iterable[IndexEntry]) -> dict[str, IndexEntry]:
    """Each subject's first usable reference: the photo that goes into morphs."""
    found: dict[str, IndexEntry] = {}
    for entry in bona_fides:
        if entry.role == "reference" and entry.file:
            found.setdefault(entry.subject, entry)
    return found


def assign_roles(entries: list[IndexEntry]) -> list[IndexEntry]:
    """Among photos with no role, a subject's first usable one is the reference, if there is none yet."""
    referenced = set(references(entries))
    assigned = []
    for entry in entries:
        if not entry.role and entry.file:
            entry = entry._replace(role="probe" if entry.subject in referenced else "reference")
            referenced.add(entry.subject)
        assigned.append(entry)
    return assigned
