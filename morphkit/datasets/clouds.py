"""Datasets of 3D faces: what they all provide, and a user's folder of scans."""

from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from morphkit.assets import Requirement
from morphkit.cache import digest
from morphkit.clouds import CLOUD_SUFFIXES, SPACING_MM, Cloud, Unit
from morphkit.clouds.read import cloud_files, cloud_origin, decode_cloud
from morphkit.datasets.base import Dataset, Sample
from morphkit.datasets.folder import Folder
from morphkit.faces.copies import Thumbnails
from morphkit.faces3d import ict
from morphkit.faces3d.head_model import HeadModel
from morphkit.faces3d.sculpted import sculpted_head
from morphkit.files import sha256
from morphkit.images import PHOTO_SUFFIXES
from morphkit.origin import refuse_morph

KINDS = {
    "folder": "morphkit.datasets.clouds:CloudFolder",
    "facescape": "morphkit.datasets.facescape:FaceScape",
    "heads": "morphkit.datasets.heads:Heads",
    "lifted": "morphkit.datasets.lifted:Lifted",
}

Group = Literal["colour", "depth"]


class CloudDataset(Dataset):
    follows_paper: ClassVar[bool] = False  # its results are shown beside Singh and Ramachandra's

    spacing: float = Field(SPACING_MM, ge=0.3, le=3)
    unit: Unit | None = None
    head_model: Literal["sculpted", "ict"] = "sculpted"
    scored_on: tuple[Group, ...] = Field(("colour", "depth"), min_length=1)

    def head(self) -> HeadModel:
        return ict.ict_head() if self.head_model == "ict" else sculpted_head()

    def training_samples(self) -> list[Sample]:
        """Scans of other people than those of `samples`. With none, depth networks train on model heads."""
        return []

    def key(self, sample: Sample) -> str:
        """A digest of everything that `face` depends on, except the code."""
        return digest(self.spacing, self.unit, self.colour_fault(sample), *map(sha256, cloud_files(sample.path)))

    def face(self, sample: Sample) -> Cloud:
        from morphkit.faces3d.prepare import prepare_face  # stages that only read the settings need no numba

        refuse_morph(cloud_origin(sample.path))
        cloud = prepare_face(decode_cloud(sample.path), spacing=self.spacing, unit=self.unit).cloud
        return Cloud(cloud.points) if self.colour_fault(sample) else cloud

    def colour_fault(self, sample: Sample) -> str:
        """Why a scan's colour is spoilt; empty if it is not. `face` drops such colour."""
        return ""

    def publishable(self, subjects: list[str]) -> set[str]:
        """Those of the subjects whose faces a report may show."""
        return set(subjects)

    def thumbnails(self, sample: Sample) -> Thumbnails | None:
        """The thumbnails of the photo that the face is made from, if there is one."""
        return None

    def requirements(self) -> list[Requirement]:
        return [ict.requirement()] if self.head_model == "ict" else []


INTERFACES = (CloudDataset,)


class _CloudFiles(Folder):
    noun: ClassVar[str] = "scan"
    suffixes: ClassVar[frozenset[str]] = CLOUD_SUFFIXES
    companions: ClassVar[frozenset[str]] = PHOTO_SUFFIXES | {".mtl"}


class CloudFolder(CloudDataset):
    """A user's 3D faces, laid out as a folder of photos is. `training` is another such folder, of other people."""

    path: Path
    training: Path | None = None

    def input_files(self) -> list[Path]:
        return [_CloudFiles(path=path).folder for path in (self.path, self.training) if path]

    def samples(self) -> list[Sample]:
        return _CloudFiles(path=self.path).samples()

    def training_samples(self) -> list[Sample]:
        return _CloudFiles(path=self.training).samples() if self.training else []

    def requirements(self) -> list[Requirement]:
        own = (Requirement(f"scans in {path}", path.exists(), "your own", "your own") for path in self.input_files())
        return [*own, *super().requirements()]
