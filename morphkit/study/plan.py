"""Which images of a dataset are compared, and in which scenarios."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import NDArray

from morphkit.files import read_json, write_json
from morphkit.study.image_sets import PENDING, IndexEntry, Sets
from morphkit.study.layout import BONA_FIDE, DIGITAL, measurements

Scenario = tuple[str, str]
"""The enrolled image's medium, and the probe's."""

DIGITAL_SCENARIO: Scenario = (DIGITAL, DIGITAL)


def scenarios_of(medium: str) -> list[Scenario]:
    """A medium's three scenarios: Neddo et al.'s Print-scan, PSD and DPS."""
    return [(medium, medium), (medium, DIGITAL), (DIGITAL, medium)]


class ComparisonPlan:
    """The images that every scenario uses: those that every medium has, since scenarios are compared in pairs.

    A medium with no morph of a method yet is left out of that method. One with so few scans that not even two subjects
    would keep a reference and a probe is left out of everything.
    """

    def __init__(self, sets: Sets, controls: list[str], bounds: list[str]) -> None:
        """Choose the images. `controls` are the methods that make no morph images, and `bounds` are among them."""
        self.sets, self.controls, self.bounds = sets, controls, bounds
        self._present = {key: {entry.name for entry in entries if entry.file} for key, entries in sets.items()}
        self.all_media = [medium for medium, name in sets if name == BONA_FIDE and medium != DIGITAL]
        joined: list[str] = []
        for medium in sorted(self.all_media, key=lambda medium: -len(self._present[medium, BONA_FIDE])):
            joined += [medium] if self._can_compare([*joined, medium]) else []
        self.media = [medium for medium in self.all_media if medium in joined]
        self.scenarios = [DIGITAL_SCENARIO, *(each for medium in self.media for each in scenarios_of(medium))]
        bona_fides = self._common(BONA_FIDE, self.media)
        self.references = [entry for entry in bona_fides if entry.role == "reference"]
        self.probes = [entry for entry in bona_fides if entry.role == "probe"]
        probed = {entry.subject for entry in self.probes}
        self.morphs: dict[str, list[IndexEntry]] = {}
        self._media_with: dict[str, list[str]] = {}
        for method in (name for medium, name in sets if medium == DIGITAL and name != BONA_FIDE):
            self._media_with[method] = [medium for medium in self.media if self._present[medium, method]]
            common = self._common(method, self._media_with[method])
            needed = probed & {entry.subject for entry in self.references} if method in bounds else probed
            self.morphs[method] = [entry for entry in common if {entry.subject, entry.partner} <= needed]
        self.subjects = {entry.subject: entry for entry in bona_fides}
        self._numbers = {subject: number for number, subject in enumerate(self.subjects)}

    def write(self, dataset: str) -> None:
        sets = [[*key, entries] for key, entries in self.sets.items()]
        write_json(
            measurements(dataset, "plan", "plan.json"),
            {"controls": self.controls, "bounds": self.bounds, "sets": sets},
            indent=None,
        )

    @classmethod
    def read(cls, dataset: str) -> Self:
        """The plan that the stage `plan` made."""
        record = read_json(measurements(dataset, "plan", "plan.json"))
        sets = {(medium, name): [IndexEntry(*row) for row in rows] for medium, name, rows in record["sets"]}
        return cls(sets, record["controls"], record["bounds"])

    def _can_compare(self, media: list[str]) -> bool:
        common = self._common(BONA_FIDE, media)
        enrolled, probed = ({each.subject for each in common if each.role == role} for role in ("reference", "probe"))
        return len(enrolled & probed) >= 2 or len(common) == len(self._present[DIGITAL, BONA_FIDE])

    def _common(self, name: str, media: list[str]) -> list[IndexEntry]:
        present = set.intersection(*(self._present[medium, name] for medium in (DIGITAL, *media)))
        return [entry for entry in self.sets[DIGITAL, name] if entry.name in present]

    def numbers(self, subjects: list[str]) -> NDArray[np.int64]:
        return np.array([self._numbers[subject] for subject in subjects], np.int64)

    def contributors(self, method: str) -> NDArray[np.int64]:
        """Morphs x 2: the subject numbers behind each of a method's morphs."""
        subjects = [who for entry in self.morphs[method] for who in (entry.subject, entry.partner)]
        return self.numbers(subjects).reshape(-1, 2)

    def methods_in(self, scenario: Scenario) -> list[str]:
        return [
            method
            for method, morphs in self.morphs.items()
            if morphs and scenario[0] in (DIGITAL, *self._media_with[method])
        ]

    def left_out(self, name: str) -> int:
        """The number of usable digital images that no scenario uses, because a medium lacks them or their probes."""
        used = len(self.references) + len(self.probes) if name == BONA_FIDE else len(self.morphs[name])
        return len(self._present[DIGITAL, name]) - used

    def pending(self, medium: str, name: str) -> int:
        return sum(entry.failure == PENDING for entry in self.sets[medium, name])

    def is_half_scanned(self) -> bool:
        return any(self.pending(medium, name) for medium, name in self.sets if medium in self.media)

    def not_made(self, name: str) -> int:
        return sum(not entry.file for entry in self.sets[DIGITAL, name])

    def total(self, name: str) -> int:
        return len(self.sets[DIGITAL, name])

    def failures(self) -> Iterator[tuple[str, str, IndexEntry]]:
        """Each unusable image with its medium and set, in the first medium that lost it."""
        for (medium, name), entries in self.sets.items():
            for entry in entries:
                if entry.failure not in ("", PENDING) and (
                    medium == DIGITAL or entry.name in self._present[DIGITAL, name]
                ):
                    yield medium, name, entry

    def groups(self) -> Iterator[tuple[str, str, NDArray[np.bool_]]]:
        """Each known gender and ethnicity, with which subjects have it."""
        for attribute in ("gender", "ethnicity"):
            values = np.array([getattr(entry, attribute) for entry in self.subjects.values()])
            for value in sorted(set(values.tolist()) - {""}):
                yield attribute, value, values == value
