"""Laying photos out on sheets: the start of a print run."""

import base64
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from morphkit.cache import digest
from morphkit.errors import MorphkitError, some
from morphkit.files import list_files, sha256, staged_folder, write_bytes, write_json
from morphkit.images import PHOTO_SUFFIXES, Image, decode_image, naming, read_origin
from morphkit.parallel import batched, parallel_map
from morphkit.png import deflate_rows
from morphkit.printscan import Track, untracked
from morphkit.printscan.colour import PaperProfile
from morphkit.printscan.layout import PPI
from morphkit.printscan.manifest import MANIFEST, MAX_SHEETS, SCANS, Manifest, Photo, PrintSettings, read_manifest
from morphkit.printscan.pdf import Packed, SheetWriter, copy_sheets


def folder_photos(folder: Path) -> tuple[dict[str, Path], list[Path]]:
    """The images under a folder, each named by its path without the suffix; and the other files."""
    if not folder.is_dir():
        raise MorphkitError(f"{folder} is not a folder")
    files = list_files(folder)
    runs = {file.parent for file in files if file.name == MANIFEST and file.with_name("sheets.pdf").exists()}
    photos, others, taken = {}, [], dict[str, Path]()
    for file in files:
        if file.suffix.lower() not in PHOTO_SUFFIXES or not runs.isdisjoint(file.parents):
            others.append(file)
            continue
        name = unicodedata.normalize("NFC", file.relative_to(folder).with_suffix("").as_posix())
        if name != name.encode(errors="replace").decode():
            raise MorphkitError(f"{str(file)!a}: its name is not UTF-8; rename it")
        if (twin := taken.setdefault(name.casefold(), file)) != file:
            raise MorphkitError(f"the scans of {twin} and {file} would get the same name; rename one")
        photos[name] = file
    return photos, others


def resized(image: Image, size: tuple[int, int]) -> Image:
    if image.shape[1::-1] == size:
        return image
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_CUBIC)


def _prepare(
    source: Path, settings: PrintSettings, profile: Path | None, job: tuple[int, str, str, str]
) -> tuple[Photo, Packed]:
    slot, name, file, checksum = job
    data = (source / file).read_bytes()
    with naming(source / file):
        image, origin = decode_image(data), read_origin(data)
    size = image.shape[1], image.shape[0]
    origin.pop("software", None)
    photo = Photo(name=name, file=file, size=size, sha256=checksum, pixels=digest(image), origin=origin)
    box = settings.layout.box(slot, size)
    width, height = (max(round(side * settings.ppi / PPI), 1) for side in box[2:])
    image = resized(image, (width, height))
    pixels = PaperProfile.read(profile).convert(image) if profile else image
    return photo, Packed(deflate_rows(pixels), pixels.shape, box)


def keep_from_git(folder: Path) -> None:
    """For a new folder of faces, which may lie in a study's repository."""
    write_bytes(folder / ".gitignore", b"*\n")


def _check_unused(run: Path) -> None:
    if (run / MANIFEST).exists():
        raise MorphkitError(f"{run} is a print run already; choose a new folder, or use `morphkit sheets reprint`")
    if run.exists() and (not run.is_dir() or any(run.iterdir())):
        raise MorphkitError(f"{run} is in use; choose a new or empty folder")


def print_sheets(
    source: Path,
    run: Path,
    settings: PrintSettings | None = None,
    *,
    photos: Mapping[str, Path] | None = None,
    profile: Path | None = None,
    sheets: int | None = None,
    track: Track = untracked,
) -> Manifest:
    """Make a print run of the images under `source`, or of the named `photos` among them.

    The order is shuffled, since a scanner's response depends on a photo's surroundings. `sheets` keeps the first few.
    """
    settings = settings or PrintSettings()
    _check_unused(run)
    photos = folder_photos(source)[0] if photos is None else photos
    if not photos:
        raise MorphkitError(f"{source} holds no image to print")
    slots = settings.layout.slots
    names = sorted(photos, key=lambda name: digest(settings.seed, name))[: sheets and sheets * slots]
    count = -(-len(names) // slots)
    if count > MAX_SHEETS:
        raise MorphkitError(f"{count:,} sheets are past the limit of {MAX_SHEETS:,} for a run; split the images")
    paper = PaperProfile.read(profile) if profile else None
    about_profile = f"{profile.name} {sha256(profile)}" if profile else ""
    jobs = [
        (at % slots, name, photos[name].relative_to(source).as_posix(), sha256(photos[name]))
        for at, name in enumerate(names)
    ]
    run_id = base64.b32encode(bytes.fromhex(digest(settings.model_dump(), about_profile, jobs))).decode()[:8]
    work = partial(_prepare, source.absolute(), settings, profile.absolute() if profile else None)
    prepared = batched(track(parallel_map(work, jobs, chunk=2 * slots), "Photos", len(jobs)), slots)
    printed: list[list[Photo]] = []
    with staged_folder(run.resolve()) as out:
        while len(printed) < count:
            writer = SheetWriter(run_id, settings, paper, count)
            for sheet in islice(prepared, settings.sheets_per_pdf):
                printed.append([photo for photo, _ in sheet])
                has_morphs = any(photo.origin.get("morph") for photo in printed[-1])
                writer.add(len(printed), [packed for _, packed in sheet], has_morphs=has_morphs)
            writer.save(out / settings.place(len(printed))[0])
        back = Path(os.path.relpath(source.resolve(), run.resolve())).as_posix()
        manifest = Manifest(id=run_id, settings=settings, profile=about_profile, source=back, sheets=printed)
        write_json(out / MANIFEST, manifest.model_dump(mode="json"))
        (out / SCANS).mkdir()
        keep_from_git(out)
        _check_unused(run)
    return manifest


def parse_sheets(text: str) -> list[int]:
    """The numbers in a list such as `3, 7-9`."""
    numbers: set[int] = set()
    for part in re.split(r"[,;\s]+", re.sub(r"\s*[-\N{EN DASH}]\s*", "-", text).strip(" ,;")):
        match = re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", part)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise MorphkitError(f"'{text}' is not a list of sheets such as 3,7-9")
        numbers.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(numbers)


def format_sheets(sheets: Iterable[int]) -> str:
    numbers = np.array(sorted(sheets))
    spans = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1) if len(numbers) else []
    return ",".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else f"{span[0]}" for span in spans)


def reprint_sheets(run: Path, sheets: Iterable[int], out: Path) -> None:
    """Copy chosen sheets to a new PDF, exactly as they were first printed."""
    manifest, sheets = read_manifest(run), sorted(set(sheets))
    if absent := [sheet for sheet in sheets if not 1 <= sheet <= len(manifest.sheets)]:
        raise MorphkitError(f"{run} has sheets 1 to {len(manifest.sheets)}, not {some(absent)}")
    if len(sheets) > (most := manifest.settings.sheets_per_pdf):
        raise MorphkitError(f"one PDF holds at most {most} sheets; choose fewer")
    if out.exists():
        raise MorphkitError(f"{out} exists already; choose a new name")
    copy_sheets(run, manifest.settings, sheets, out)


def twins_of(run: Path, run_id: str) -> list[Path]:
    """The runs beside this one whose sheets cannot be told from its own."""
    twins = []
    for other in sorted(run.parent.iterdir()):
        with suppress(MorphkitError, OSError):
            if not other.samefile(run) and read_manifest(other).id == run_id:
                twins.append(other)
    return twins
