"""Laying photos out on sheets: the start of a print run."""

import base64
import math
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from morphkit.cache import digest
from morphkit.errors import MorphkitError, first_few
from morphkit.files import sha256, staged_folder, write_json
from morphkit.images import decode_image, errors_about, read_origin
from morphkit.parallel import batched, parallel_map
from morphkit.png import deflate_rows
from morphkit.printscan import Track, untracked
from morphkit.printscan.colour import PaperProfile
from morphkit.printscan.layout import PPI
from morphkit.printscan.manifest import MANIFEST, MAX_SHEETS, SCANS, Manifest, Photo, PrintSettings, read_manifest
from morphkit.printscan.pdf import Packed, SheetWriter, copy_sheets
from morphkit.printscan.photos import folder_photos, keep_from_git
from morphkit.resizing import resized


def _prepare(
    source: Path, settings: PrintSettings, profile: Path | None, job: tuple[int, str, str, str]
) -> tuple[Photo, Packed]:
    slot, name, file, checksum = job
    data = (source / file).read_bytes()
    with errors_about(source / file):
        image, origin = decode_image(data), read_origin(data)
    size = image.shape[1], image.shape[0]
    origin.pop("software", None)
    photo = Photo(name=name, file=file, size=size, sha256=checksum, pixels=digest(image), origin=origin)
    box = settings.layout.box(slot, size)
    width, height = (max(round(side * settings.ppi / PPI), 1) for side in box[2:])
    image = resized(image, (width, height))
    pixels = PaperProfile.read(profile).convert(image) if profile else image
    return photo, Packed(deflate_rows(pixels), pixels.shape, box)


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
    names = sorted(photos, key=lambda name: digest(settings.seed, name))
    if sheets:
        names = names[: sheets * slots]
    count = math.ceil(len(names) / slots)
    if count > MAX_SHEETS:
        raise MorphkitError(
            f"{count:,} sheets are more than the limit of {MAX_SHEETS:,} for a run; split the images between runs"
        )
    paper = PaperProfile.read(profile) if profile else None
    about_profile = f"{profile.name} {sha256(profile)}" if profile else ""
    jobs = [
        (at % slots, name, photos[name].relative_to(source).as_posix(), sha256(photos[name]))
        for at, name in enumerate(names)
    ]
    run_id = base64.b32encode(bytes.fromhex(digest(settings.model_dump(), about_profile, jobs))).decode()[:8]
    work = partial(_prepare, source.absolute(), settings, profile.absolute() if profile else None)
    prepared = batched(track(parallel_map(work, jobs, chunk=2 * slots), "Laying out photos", len(jobs)), slots)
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


def reprint_sheets(run: Path, sheets: Iterable[int], out: Path) -> None:
    """Copy chosen sheets to a new PDF, exactly as they were first printed."""
    manifest, sheets = read_manifest(run), sorted(set(sheets))
    if absent := [sheet for sheet in sheets if not 1 <= sheet <= len(manifest.sheets)]:
        raise MorphkitError(f"{run} has sheets 1 to {len(manifest.sheets)}, not {first_few(absent)}")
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
