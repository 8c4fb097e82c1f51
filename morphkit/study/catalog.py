"""The index of an image set: every image that should be there, with the reason if it is not."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from morphkit.study.layout import BONA_FIDE, DIGITAL, medium_folder
from morphkit.tables import read_own_table, write_table

INDEX = "index.csv"
PENDING = "not scanned yet"


class Entry(NamedTuple):
    name: str  # unique in its set, and the same in every medium
    subject: str
    role: str  # reference, probe or morph
    file: str = ""  # relative to the medium's folder; empty if there is a failure
    failure: str = ""
    partner: str = ""  # a morph's second contributor
    gender: str = ""
    ethnicity: str = ""

    def failed(self, reason: object) -> "Entry":
        return self._replace(file="", failure=str(reason))


def write_index(folder: Path, entries: Iterable[Entry]) -> None:
    write_table(folder / INDEX, Entry._fields, entries)


def read_index(folder: Path) -> list[Entry]:
    return [Entry(**row) for row in read_own_table(folder / INDEX)]


def read_set(dataset: str, image_set: str = BONA_FIDE, medium: str = DIGITAL) -> list[Entry]:
    return read_index(medium_folder(dataset, medium) / image_set)


def references(bona_fides: Iterable[Entry]) -> dict[str, Entry]:
    """Each subject's first usable reference: the photo that goes into morphs."""
    found: dict[str, Entry] = {}
    for entry in bona_fides:
        if entry.role == "reference" and entry.file:
            found.setdefault(entry.subject, entry)
    return found


def assign_roles(entries: list[Entry]) -> list[Entry]:
    """Among photos with no role, a subject's first usable one is the reference, if there is none yet."""
    referenced = set(references(entries))
    assigned = []
    for entry in entries:
        if not entry.role and entry.file:
            entry = entry._replace(role="probe" if entry.subject in referenced else "reference")
            referenced.add(entry.subject)
        assigned.append(entry)
    return assigned
