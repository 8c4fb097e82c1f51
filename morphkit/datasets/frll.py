"""The Face Research Lab London Set: 102 subjects, a neutral reference and a smiling probe each."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from morphkit.assets import Download, Requirement
from morphkit.datasets.base import Dataset, Role, Sample
from morphkit.tables import read_own_table

_REPOSITORY = "debruine/webmorphR.stim/fa8b78fda2d659bb74ce62fcd99c4407551d2a77"
_TABLE = "data-raw/london_info.csv"
_PHOTOS: dict[Role, str] = {
    "reference": "inst/neutral_front/{}_03.jpg",
    "probe": "inst/smiling_front/{}_08.jpg",
}


def _downloads() -> dict[str, Download]:
    lines = Path(__file__).with_suffix(".sha256").read_text().splitlines()
    return {path: Download(f"{_REPOSITORY}/{path}", sha256) for sha256, path in map(str.split, lines)}


class Frll(Dataset):
    curated: ClassVar[bool] = True
    credit: ClassVar[str] = (
        "Face Research Lab London Set, DeBruine and Jones 2017, doi:10.6084/m9.figshare.5047666.v5, CC BY 4.0"
    )

    restricted: bool = False
    subjects: int = Field(102, ge=2, le=102)

    def samples(self) -> list[Sample]:
        downloads = _downloads()
        samples, wanted = [], []
        for row in read_own_table(downloads[_TABLE].fetch())[: self.subjects]:
            for role, pattern in _PHOTOS.items():
                wanted.append(photo := downloads[pattern.format(row["face_id"])])
                about = row["face_gender"], row["face_eth"]
                samples.append(Sample(row["face_id"], photo.local.stem, photo.local, role, *about))
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(Download.fetch, wanted))
        return samples

    def requirements(self) -> list[Requirement]:
        downloads = _downloads()
        present = all(download.local.is_file() for download in downloads.values())
        source = downloads[_TABLE].url.removesuffix(_TABLE)
        return [Requirement("FRLL photos", present, source, "CC BY 4.0", automatic=True)]
