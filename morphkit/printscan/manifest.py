"""A print run's record: which photo lies in which slot of which sheet. It is written once."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError

from morphkit.cache import digest
from morphkit.errors import MorphkitError, SampleError
from morphkit.files import read_json
from morphkit.images import decode_image
from morphkit.printscan.layout import LAYOUTS, PPI, Box, Layout
from morphkit.settings import Settings, explain

FORMAT = 1
MANIFEST, SCANS = "manifest.json", "scans"
MAX_SHEETS = 9999
_MAX_CROP_PX = 2400  # two inches at 1200 dpi
_SHEETS_PER_PDF = 200  # at 300 ppi: about a gigabyte
_CODE = re.compile(r"MK([A-Z2-7]{8})-(\d{4})")


def _inside(name: str) -> str:
    if not name or PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
        raise ValueError(f"'{name}' is not a relative path")
    return name


class PrintSettings(Settings):
    page: Literal["letter", "a4"] = "letter"
    photo: Literal["2x2in", "35x45mm"] = "2x2in"
    ppi: int = Field(PPI, ge=150, le=1200)
    seed: int = Field(0, ge=0)
    printer: str = ""
    paper: str = ""
    scanner: str = ""
    label: str = ""

    @property
    def layout(self) -> Layout:
        return LAYOUTS[self.photo]

    @property
    def devices(self) -> str:
        return ", ".join(f"{key} {value}" for key in ("printer", "paper", "scanner") if (value := getattr(self, key)))

    @property
    def sheets_per_pdf(self) -> int:
        return _SHEETS_PER_PDF * PPI**2 // max(self.ppi, PPI) ** 2

    def place(self, sheet: int) -> tuple[str, int]:
        """The PDF that holds a sheet, and the page's index in it."""
        volume, index = divmod(sheet - 1, self.sheets_per_pdf)
        return f"sheets-{volume + 1}.pdf" if volume else "sheets.pdf", index


class Photo(Settings):
    name: Annotated[str, AfterValidator(_inside)]  # its scan is <name>.png
    file: str  # relative to the run's source
    size: tuple[Annotated[int, Field(gt=0)], Annotated[int, Field(gt=0)]]  # width, height
    sha256: str
    pixels: str  # their digest, which outlasts a change of metadata or compression
    origin: dict[str, Any]

    @property
    def crop_size(self) -> tuple[int, int]:
        scale = min(_MAX_CROP_PX / max(self.size), 1)
        return max(round(self.size[0] * scale), 1), max(round(self.size[1] * scale), 1)

    def is_in(self, file: Path, checksum: Callable[[Path], str]) -> bool:
        """Whether a file holds what was printed."""
        try:
            return checksum(file) == self.sha256 or digest(decode_image(file)) == self.pixels
        except SampleError:
            return False


class Manifest(Settings):
    format: int = FORMAT
    id: str
    settings: PrintSettings
    profile: str  # the paper's, by file name and SHA-256; empty for sRGB
    source: str  # the originals' folder, relative to the run's
    sheets: list[list[Photo]]

    def photos(self) -> Iterator[tuple[int, int, Photo]]:
        """Each photo with its sheet, from 1, and its slot, from 0."""
        for sheet, photos in enumerate(self.sheets, 1):
            for slot, photo in enumerate(photos):
                yield sheet, slot, photo

    def boxes(self, sheet: int) -> list[Box]:
        return [self.settings.layout.box(slot, photo.size) for slot, photo in enumerate(self.sheets[sheet - 1])]

    @property
    def medium(self) -> str:
        """What a scan's metadata says."""
        devices = self.settings.devices
        return f"printed and scanned, run {self.id}" + (f" ({devices})" if devices else "")


def sheet_code(run_id: str, sheet: int) -> str:
    return f"MK{run_id}-{sheet:04}"


def parse_code(text: str) -> tuple[str, int] | None:
    match = _CODE.fullmatch(text)
    return (match[1], int(match[2])) if match else None


def read_manifest(run: Path) -> Manifest:
    path = run / MANIFEST
    if not path.is_file():
        raise MorphkitError(f"{run} is not a print run: it has no {MANIFEST}; `morphkit sheets print` makes one")
    try:
        content = read_json(path)
        if isinstance(content, dict) and content.get("format", FORMAT) != FORMAT:
            raise MorphkitError(
                f"{path} has format {content['format']}, but this version reads only format {FORMAT}; upgrade morphkit"
            )
        return Manifest.model_validate(content)
    except ValueError as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise MorphkitError(f"{path} is damaged ({cause}); restore it from a copy") from None
