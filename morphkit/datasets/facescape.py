"""FaceScape (Yang et al., CVPR 2020), under the protocol of the 3D morphing paper."""

from pathlib import Path
from typing import ClassVar

from pydantic import Field

from morphkit.assets import Requirement
from morphkit.clouds import Unit
from morphkit.datasets.base import Role, Sample
from morphkit.datasets.clouds import CloudDataset
from morphkit.datasets.pairs import PairRule
from morphkit.errors import MorphkitError
from morphkit.tables import read_text

_SCANS: dict[Role, str] = {"reference": "1_neutral", "probe": "2_smile"}
_MALE_SHARE = 112 / 200
_GENDERS = {"m": "male", "male": "male", "f": "female", "female": "female", "-": ""}


class FaceScape(CloudDataset):
    curated: ClassVar[bool] = True
    credit: ClassVar[str] = "FaceScape, Yang et al., CVPR 2020, under its own licence"
    follows_paper: ClassVar[bool] = True

    path: Path
    info: Path | None = None  # lines that start with an id and m, f or -
    subjects: int = Field(200, ge=2)
    training_scans: int = Field(4, ge=1, le=20)  # of each subject who is not evaluated
    pairs: PairRule = PairRule(rule="sample", count=388)
    unit: Unit | None = "mm"

    def _ids(self) -> list[str]:
        ids = [path.parent.name for path in self.path.glob("*/models_reg") if path.parent.name.isdecimal()]
        return sorted(ids, key=int)

    def _genders(self) -> dict[int, str]:
        info = self.info or max(self.path.glob("info_list*.txt"), default=None)
        genders = {}
        for number, line in enumerate(read_text(info).splitlines() if info else [], 1):
            words = line.lower().translate(str.maketrans(',;"', "   ")).split()
            if not (words and words[0].isdecimal()):
                continue
            gender = words[1] if len(words) > 1 else "-"
            if gender not in _GENDERS:
                raise MorphkitError(f"{info}, line {number}: the id must be followed by m, f or -, not '{gender}'")
            genders[int(words[0])] = _GENDERS[gender]
        if info and not genders:
            raise MorphkitError(f"{info}: no line starts with a subject's id and gender")
        return genders

    def _scan(self, subject: str, name: str) -> Path:
        return self.path / subject / "models_reg" / f"{name}.obj"

    def _evaluated(self) -> dict[str, str]:
        """The evaluated subjects and their genders: the lowest ids, whose eyes are not blurred, in the article's sex
        ratio.
        """
        genders = self._genders()
        whole = [each for each in self._ids() if all(self._scan(each, name).is_file() for name in _SCANS.values())]
        if len(whole) < self.subjects:
            raise MorphkitError(
                f"{self.path}: {len(whole)} subjects have ID/models_reg/1_neutral.obj and 2_smile.obj, "
                f"but `subjects` is {self.subjects}"
            )
        gender = {subject: genders.get(int(subject), "") for subject in whole}
        men, women = ([each for each in whole if gender[each] == own] for own in ("male", "female"))
        count = round(_MALE_SHARE * self.subjects)
        order = list(dict.fromkeys([*men[:count], *women[: self.subjects - count], *whole]))
        return {subject: gender[subject] for subject in sorted(order[: self.subjects], key=int)}

    def samples(self) -> list[Sample]:
        return [
            Sample(subject, f"{subject}_{name}", self._scan(subject, name), role, gender)
            for subject, gender in self._evaluated().items()
            for role, name in _SCANS.items()
        ]

    def training_samples(self) -> list[Sample]:
        evaluated, samples = self._evaluated(), []
        for subject in (subject for subject in self._ids() if subject not in evaluated):
            scans = (self.path / subject).glob("models_reg/[0-9]*_*.obj")
            first = sorted(scans, key=lambda path: (path.name.index("_"), path.name))[: self.training_scans]
            samples += [Sample(subject, f"{subject}_{path.stem}", path) for path in first]
        return samples

    def requirements(self) -> list[Requirement]:
        source, terms = "its authors: the TU models (ID/models_reg)", "a signed licence; non-commercial research"
        return [Requirement(f"FaceScape in {self.path}", bool(self._ids()), source, terms), *super().requirements()]
