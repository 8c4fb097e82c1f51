"""Colour FERET and FRGC v2, as their licensors hand them out."""

import bz2
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import ClassVar
from xml.etree import ElementTree

import numpy as np
from pydantic import Field

from morphkit.assets import Requirement
from morphkit.datasets.base import Dataset, Sample
from morphkit.datasets.morph_sets import read_morph_set
from morphkit.errors import MorphkitError, SampleError
from morphkit.files import list_files
from morphkit.tables import read_text

_MAX_UNPACKED_BYTES = 100_000_000
_CONTROLLED = "BEE_DIST/FRGC2.0/signature_sets/experiments/FRGC_Exp_2.0.4_Target.xml"
_IMAGE = r"\.(?:ppm|png|jpe?g|tiff?)(?:\.bz2)?"


class _Licensed(Dataset):
    """A dataset that the user holds under licence.

    A subject's first usable photo is the reference, unless the morphs of `pairs.morphs` name their sources.
    """

    curated: ClassVar[bool] = True
    title: ClassVar[str]
    source: ClassVar[str]
    layout: ClassVar[str]

    path: Path
    photos: int | None = Field(None, ge=2)

    def input_files(self) -> list[Path]:
        return [self.path]

    def _found(self, files: list[Path]) -> list[Sample]:
        """Each subject's photos, the best reference first."""
        raise NotImplementedError

    def _chosen(self, own: list[Sample], sources: set[str]) -> list[Sample]:
        """At most `photos` of a subject's samples, spread over the sessions.

        The photos that morphs were made from, and one probe, are always included.
        """
        named = [replace(sample, role="reference") for sample in own if sample.name in sources]
        if not named and all(sample.role == "probe" for sample in own):
            return [replace(own[0], failure="this subject has no controlled (studio) photo to use as the reference")]
        rest = [sample for sample in own if sample.name not in sources]
        count = min(max((self.photos or len(own)) - len(named), 1), len(rest))
        return named + [rest[at] for at in np.linspace(0, len(rest) - 1, count).round().astype(int)]

    def samples(self) -> list[Sample]:
        if not self.path.is_dir():
            raise MorphkitError(f"{self.path}: no such folder; {self.title} comes from {self.source}")
        found: dict[str, Sample] = {}
        for sample in self._found(list_files(self.path)):
            found.setdefault(sample.name, sample)  # the same photo, packed and unpacked or on two discs
        subjects = defaultdict(list)
        for sample in found.values():
            subjects[sample.subject].append(sample)
        if len(subjects) < 2:
            raise MorphkitError(
                f"{self.path}: photos of {len(subjects)} subjects found; "
                f"{self.title}'s files have paths such as {self.layout}"
            )
        owners = {name: sample.subject for name, sample in found.items()}
        morphs = read_morph_set(self.pairs.morphs, owners) if self.pairs.morphs else []
        sources = {photo for morph in morphs for photo in morph.photos}
        return [sample for subject in sorted(subjects) for sample in self._chosen(subjects[subject], sources)]

    def read(self, sample: Sample) -> bytes:
        if sample.path.suffix.lower() != ".bz2":
            return super().read(sample)
        with bz2.open(sample.path) as file:
            try:
                data = file.read(_MAX_UNPACKED_BYTES + 1)
            except (OSError, EOFError):
                raise SampleError("its bzip2 data is truncated or damaged") from None
        if len(data) > _MAX_UNPACKED_BYTES:
            raise SampleError(f"unpacks to more than the limit of {_MAX_UNPACKED_BYTES // 10**6} MB")
        return data

    def requirements(self) -> list[Requirement]:
        terms = "licensed to you by its makers; not to be passed on"
        return [Requirement(f"{self.title} in {self.path}", self.path.is_dir(), self.source, terms)]


class Feret(_Licensed):
    """Colour FERET's frontal photos, fa and fb."""

    credit: ClassVar[str] = "The FERET database, collected under the FERET program of the US Department of Defense"
    title: ClassVar[str] = "Colour FERET"
    source: ClassVar[str] = "NIST (the Color FERET Database), on request"
    layout: ClassVar[str] = "dvd1/data/images/00001/00001_930831_fa.ppm.bz2"

    path: Path = Path("inputs/feret")

    def _found(self, files: list[Path]) -> list[Sample]:
        about, photos = {}, []
        for path in files:
            folders = {part.lower() for part in path.relative_to(self.path).parts[:-1]}
            if "name_value" in folders and re.fullmatch(r"\d{5}\.txt", path.name.lower()):
                stated = dict(re.findall(r"^(\w+)=(.*?)\s*$", read_text(path).lower(), re.M))
                about[path.stem] = {"gender": stated.get("gender", ""), "ethnicity": stated.get("race", "")}
            name = re.fullmatch(rf"((\d{{5}})_\d{{6}}_f[ab](?:_[a-z])?){_IMAGE}", path.name.lower())
            if name and not folders & {"smaller", "thumbnails"}:
                photos.append(Sample(name[2], name[1], path))
        photos.sort(key=lambda sample: ("_fb" in sample.name, sample.name))
        return [replace(sample, **about.get(sample.subject, {})) for sample in photos]


class Frgc(_Licensed):
    credit: ClassVar[str] = "Face Recognition Grand Challenge v2, Phillips et al. 2005"
    title: ClassVar[str] = "FRGC v2"
    source: ClassVar[str] = "the Computer Vision Research Lab of the University of Notre Dame, on request"
    layout: ClassVar[str] = "nd1/Fall2003/04514d04.JPG"

    path: Path = Path("inputs/frgc")
    photos: int | None = Field(6, ge=2)

    def _lists(self, files: list[Path]) -> list[Path]:
        return [path for path in files if path.name.lower() == PurePosixPath(_CONTROLLED).name.lower()]

    def _controlled(self, files: list[Path]) -> set[str]:
        """The names of the photos that were taken in the studio. That cannot be told from a photo's number."""
        if not (lists := self._lists(files)):
            raise MorphkitError(
                f"{self.path}: references must be controlled photos, and the file that lists them is missing; "
                f"copy {_CONTROLLED} from FRGC into this folder"
            )
        try:
            listed = ElementTree.parse(lists[0]).iterfind(".//{*}presentation")
        except ElementTree.ParseError as error:
            raise MorphkitError(f"{lists[0]}: not XML ({error})") from None
        return {PureWindowsPath(each.get("file-name", "")).stem.lower() for each in listed}

    def _found(self, files: list[Path]) -> list[Sample]:
        """The stills, the controlled ones first. The .ppm files beside them are the textures of range scans."""
        names = [(name, path) for path in files if (name := re.fullmatch(r"((\d{5})d(\d+))\.jpe?g", path.name.lower()))]
        controlled = self._controlled(files) if names else set()
        if names and controlled.isdisjoint(name[1] for name, _ in names):
            raise MorphkitError(
                f"{self._lists(files)[0]}: it lists none of the photos here, so none is known to be controlled"
            )
        names.sort(key=lambda each: (each[0][1] not in controlled, int(each[0][3])))
        return [Sample(name[2], name[1], path, "" if name[1] in controlled else "probe") for name, path in names]

    def requirements(self) -> list[Requirement]:
        present = self.path.is_dir() and bool(self._lists(list_files(self.path)))
        listing = Requirement(
            f"FRGC's list of controlled photos in {self.path}", present, f"FRGC's {_CONTROLLED}", "as FRGC"
        )
        return [*super().requirements(), *([listing] if self.path.is_dir() else [])]
