"""Any dataset of photos, lifted to 3D with a head model. Colour is real and depth is inferred."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pydantic import model_validator

from morphkit.assets import Requirement
from morphkit.cache import digest
from morphkit.clouds import Cloud
from morphkit.datasets import KINDS
from morphkit.datasets.base import Dataset, Sample
from morphkit.datasets.clouds import CloudDataset
from morphkit.errors import MorphkitError
from morphkit.faces.copies import Thumbnails, thumbnails
from morphkit.faces.detect import FindsFaces, locate
from morphkit.faces.portrait import frame_portrait
from morphkit.faces3d import ict
from morphkit.images import decode_image, read_origin
from morphkit.origin import refuse_morph
from morphkit.settings import build


def _source(photos: Any) -> Dataset:
    if not isinstance(photos, dict) or "kind" not in photos:
        raise ValueError("`photos` must describe a dataset of photos, such as {kind: frll}")
    if misplaced := photos.keys() & {"pairs", "twins"}:
        raise ValueError(f"`{min(misplaced)}` belongs beside `photos`, not under it")
    try:
        return build(KINDS, str(photos["kind"]), {key: value for key, value in photos.items() if key != "kind"})
    except MorphkitError as error:
        raise ValueError(f"photos: {error}") from None


class Lifted(CloudDataset, FindsFaces):
    label: ClassVar[str] = "semi-synthetic: the depth is inferred from photos"

    photos: dict[str, Any]

    @model_validator(mode="before")
    @classmethod
    def _inherit_restriction(cls, values: dict[str, Any]) -> dict[str, Any]:
        restricted = _source(values.get("photos")).restricted
        if restricted and values.get("restricted") is False:
            raise ValueError(
                "its photos are restricted, so the 3D faces made from them are too; if the photos are not, "
                "set `restricted: false` under `photos`"
            )
        return {"restricted": restricted, **values}

    @cached_property
    def source(self) -> Dataset:
        return _source(self.photos)

    @property
    def credit(self) -> str:  # type: ignore[override]
        credits = (self.source.credit, ict.CREDIT if self.head_model == "ict" else "")
        return "; lifted with ".join(filter(None, credits))

    @property
    def curated(self) -> bool:  # type: ignore[override]
        return self.source.curated

    def thumbnails(self, sample: Sample) -> Thumbnails:
        photo = decode_image(self.source.read(sample))
        landmarks = locate(photo, self.landmarks)
        return thumbnails(photo, landmarks, frame_portrait(photo, landmarks).image)

    @property
    def built_on(self) -> Dataset:
        return self.source

    def input_files(self) -> list[Path]:
        return self.source.input_files()

    def samples(self) -> list[Sample]:
        self.head()  # fetched once here, and not by every worker
        return self.source.samples()

    def key(self, sample: Sample) -> str:
        return digest(self.spacing, self.head_model, self.landmarks, self.source.read(sample))

    def face(self, sample: Sample) -> Cloud:
        """The face lifted from a photo.

        Each photo is fitted on its own; a shape shared by a subject's photos would make depth matching trivial.
        """
        from morphkit.faces3d.lift import lift_photo
        from morphkit.faces3d.pose import IN_PLACE
        from morphkit.faces3d.prepare import prepare_face

        data = self.source.read(sample)
        refuse_morph(read_origin(data))
        photo = decode_image(data)
        lifted = lift_photo(photo, self.head(), locate(photo, self.landmarks))
        return prepare_face(lifted, spacing=self.spacing, pose=IN_PLACE).cloud

    def requirements(self) -> list[Requirement]:
        return [*self.source.requirements(), *super().requirements()]
