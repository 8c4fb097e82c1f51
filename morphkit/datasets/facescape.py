"""FaceScape (Yang et al., CVPR 2020), under the protocol of Singh and Ramachandra."""

import re
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple

from pydantic import Field

from morphkit.assets import Requirement
from morphkit.clouds import Unit
from morphkit.datasets.base import Role, Sample
from morphkit.datasets.clouds import CloudDataset
from morphkit.datasets.pairs import PairRule
from morphkit.errors import MorphkitError
from morphkit.files import is_clutter
from morphkit.tables import read_text

_SCANS: dict[Role, str] = {"reference": "1_neutral", "probe": "2_smile"}
_MALE_SHARE = 112 / 200
_GENDERS = {"m": "male", "male": "male", "f": "female", "female": "female", "-": ""}
_MOSAIC_IDS = range(360, 848)
_DEPTHS = ("", "*/", "*/*/")  # an archive unpacks to a folder, which some programs put inside another


class _Info(NamedTuple):
    gender: str = ""
    valid: bool = True


def _read_info(path: Path) -> dict[int, _Info]:
    """Each id's row of the info list: id, gender, age and five binary digits, the first of them for a valid model."""
    found = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        words = line.lower().translate(str.maketrans(',;"', "   ")).split()
        if not (words and words[0].isdecimal()):
            continue
        gender = words[1] if len(words) > 1 else "-"
        if gender not in _GENDERS:
            raise MorphkitError(f"{path}, line {number}: the id must be followed by m, f or -, not '{gender}'")
        found[int(words[0])] = _Info(_GENDERS[gender], valid=not "".join(words[3:]).startswith("0"))
    if not found:
        raise MorphkitError(f"{path}: no line starts with a subject's id and gender")
    return found


def _read_ids(path: Path) -> set[int]:
    """The ids in a list. Lines with words in them, such as headings, are passed over."""
    lines = (line for line in read_text(path).splitlines() if not any(map(str.isalpha, line)))
    return {int(number) for line in lines for number in re.findall(r"\d+", line)}


class FaceScape(CloudDataset):
    curated: ClassVar[bool] = True
    credit: ClassVar[str] = "FaceScape, Yang et al., CVPR 2020, under its own licence"
    follows_paper: ClassVar[bool] = True

    path: Path
    info: Path | None = None  # lines that start with an id and m, f or -
    publishable_list: Path | None = None  # the ids whose faces may be shown
    clear_eyes: tuple[int, ...] = ()  # ids from 360 whose textures have no mosaic
    subjects: int = Field(200, ge=2)
    training_scans: int = Field(4, ge=1, le=20)  # of each subject who is not evaluated
    pairs: PairRule = PairRule(rule="sample", count=388)
    unit: Unit | None = "mm"

    def _find(self, pattern: str) -> list[Path]:
        found = (path for depth in _DEPTHS for path in sorted(self.path.glob(depth + pattern)))
        return [path for path in found if not any(map(is_clutter, path.relative_to(self.path).parts))]

    def _newest(self, pattern: str) -> Path | None:
        return max(self._find(pattern), key=lambda path: path.name, default=None)

    @cached_property
    def _folders(self) -> dict[str, Path]:
        """Each subject's folder of models, in order of id."""
        found: dict[str, Path] = {}
        for folder in (path for path in self._find("*/models_reg") if path.parent.name.isdecimal()):
            if (first := found.setdefault(folder.parent.name, folder)) != folder:
                raise MorphkitError(f"{first.parent} and {folder.parent} are the same subject; remove one")
        return dict(sorted(found.items(), key=lambda item: int(item[0])))

    @cached_property
    def _infos(self) -> dict[str, _Info]:
        path = self.info or self._newest("info_list*.txt")
        rows = _read_info(path) if path else {}
        return {subject: rows.get(int(subject), _Info()) for subject in self._folders}

    def _valid_ids(self) -> list[str]:
        return [subject for subject, info in self._infos.items() if info.valid]

    def _scan(self, subject: str, name: str) -> Path:
        return self._folders[subject] / f"{name}.obj"

    def _evaluated(self) -> dict[str, str]:
        """The evaluated subjects and their genders: the lowest valid ids, in the article's sex ratio."""
        whole = [
            each for each in self._valid_ids() if all(self._scan(each, name).is_file() for name in _SCANS.values())
        ]
        if len(whole) < self.subjects:
            raise MorphkitError(
                f"{self.path}: only {len(whole)} subjects have valid scans (ID/models_reg/1_neutral.obj and "
                f"2_smile.obj), but `subjects` is {self.subjects}; add scans, or lower that setting"
            )
        gender = {subject: self._infos[subject].gender for subject in whole}
        men, women = ([each for each in whole if gender[each] == own] for own in ("male", "female"))
        count = round(_MALE_SHARE * self.subjects)
        order = list(dict.fromkeys([*men[:count], *women[: self.subjects - count], *whole]))
        return {subject: gender[subject] for subject in sorted(order[: self.subjects], key=int)}

    def samples(self) -> list[Sample]:
        """The evaluated scans. The invalid models that were skipped are included, as failures."""
        evaluated = self._evaluated()
        last = max(map(int, evaluated))
        scans = [
            Sample(subject, f"{subject}_{name}", self._scan(subject, name), role, gender)
            for subject, gender in evaluated.items()
            for role, name in _SCANS.items()
        ]
        invalid = (subject for subject, info in self._infos.items() if not info.valid and int(subject) < last)
        return scans + [
            Sample("", subject, self._folders[subject], failure="the info list marks its model as not valid")
            for subject in invalid
        ]

    def colour_fault(self, sample: Sample) -> str:
        spoilt = int(sample.subject) in _MOSAIC_IDS and int(sample.subject) not in self.clear_eyes
        return "its texture may have a mosaic over the eyes" if spoilt else ""

    def publishable(self, subjects: list[str]) -> set[str]:
        """The subjects on the publishable list; without that list, nobody."""
        path = self.publishable_list or self._newest("publishable_list*.txt")
        ids = _read_ids(path) if path else set()
        return {subject for subject in subjects if subject and int(subject) in ids}

    def training_samples(self) -> list[Sample]:
        evaluated, samples = self._evaluated(), []
        for subject in (subject for subject in self._valid_ids() if subject not in evaluated):
            scans = self._folders[subject].glob("[0-9]*_*.obj")
            first = sorted(scans, key=lambda path: (path.name.index("_"), path.name))[: self.training_scans]
            samples += [Sample(subject, f"{subject}_{path.stem}", path) for path in first]
        return samples

    def requirements(self) -> list[Requirement]:
        source, terms = "its authors: the TU models (ID/models_reg)", "a signed licence; non-commercial research"
        return [Requirement(f"FaceScape in {self.path}", bool(self._folders), source, terms), *super().requirements()]
