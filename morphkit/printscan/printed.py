"""A print run's photos, delivered to a study or to a folder."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import ClassVar

from morphkit.cache import digest
from morphkit.errors import MorphkitError, SampleError, first_few
from morphkit.files import sha256, write_bytes, write_json
from morphkit.images import decode_image, errors_about, read_origin
from morphkit.printscan import QUALITY, Collected, Quality, Track, Wanted, untracked
from morphkit.printscan.ingest import ScannedRun
from morphkit.printscan.manifest import SCANS, Manifest, Photo, read_manifest
from morphkit.printscan.photos import keep_from_git
from morphkit.printscan.quality import CHANGED, assess
from morphkit.settings import Settings


def _places(
    manifest: Manifest, wanted: Iterable[Wanted], checksum: Callable[[Path], str]
) -> dict[Wanted, tuple[int, int, Photo] | None]:
    """Where each image was printed: by its name, else by its file, else by its pixels."""
    by_name = {photo.name: (sheet, slot, photo) for sheet, slot, photo in manifest.photos()}
    by_file = {photo.sha256: (sheet, slot, photo) for sheet, slot, photo in manifest.photos()}
    places = {}
    for each in wanted:
        # A bare name could be another method's morph, so only the content vouches for it.
        named = (by_name[name] for name in each.names if "/" in name and name in by_name)
        places[each] = next(named, None) or by_file.get(checksum(each.original))
    # Only prints that are left over are sought by pixels, so a run of part of a study decodes nothing.
    taken = {place[:2] for place in places.values() if place}
    # A scan inherits what its print said, so an unmarked print cannot stand for a morph.
    by_pixels = {
        (photo.pixels, photo.origin.get("morph")): (sheet, slot, photo)
        for sheet, slot, photo in manifest.photos()
        if (sheet, slot) not in taken
    }
    for each, place in places.items():
        if by_pixels and not place:
            data = each.original.read_bytes()
            with errors_about(each.original):
                places[each] = by_pixels.get((digest(decode_image(data)), read_origin(data).get("morph")))
    return places


class PrintedMedium(Settings):
    description: ClassVar[str] = "printed and scanned"

    run: Path
    restricted: bool | None = None  # scans are restricted unless this is false

    def collect(self, wanted: Iterable[Wanted], checksum: Callable[[Path], str], track: Track) -> Collected:
        run = ScannedRun(self.run, None, checksum, track)
        lost, pending, changed = {}, set(), {}
        for each, place in _places(run.manifest, wanted, checksum).items():
            if not place:
                lost[each] = "not in the print run"
                continue
            sheet, slot, photo = place
            if not photo.is_in(each.original, checksum):
                lost[each] = changed[photo.name] = CHANGED
            elif not (source := run.source(sheet, slot)):
                pending.add(each)
            elif source.slot.problem:
                lost[each] = f"sheet {sheet}, {source.scan}: {source.slot.problem}"
            else:
                write_bytes(each.target, run.png(source.scan, slot))
        return Collected(lost, pending, assess(run, changed))


def _is_scan_of(run_medium: str, file: Path) -> bool:
    try:
        return read_origin(file).get("medium") == run_medium
    except SampleError:
        return False


def ingest_scans(
    run: Path,
    out: Path,
    *,
    originals: Path | None = None,
    cache: Path | None = None,
    checksum: Callable[[Path], str] = sha256,
    track: Track = untracked,
) -> Quality:
    """Write `out`/<name>.png for each photo in the run's scans, and return the run's quality.

    `originals` is where the printed folder is now. The cache, which spares a rerun the old scans, is `out`/.cache.
    """
    manifest = read_manifest(run)
    if out.resolve().is_relative_to((run / SCANS).resolve()):
        raise MorphkitError(f"{out} is among the scans; choose an output folder outside {run / SCANS}")
    if originals and not originals.is_dir():
        raise MorphkitError(f"{originals} is not a folder; give the folder of the images that were printed")
    targets = {photo.name: out / f"{photo.name}.png" for _, _, photo in manifest.photos()}
    if others := [file for file in targets.values() if file.exists() and not _is_scan_of(manifest.medium, file)]:
        raise MorphkitError(
            f"{first_few(others)} would be overwritten, and did not come from this run; choose another output folder"
        )
    if not out.exists():
        keep_from_git(out)
    scanned = ScannedRun(run, cache or out / ".cache", checksum, track)
    changed, unchecked, earlier = {}, [], []
    for sheet, slot, photo in manifest.photos():
        original, target = (originals or run / manifest.source) / photo.file, targets[photo.name]
        if not original.is_file():
            unchecked.append(photo.name)
        elif not photo.is_in(original, checksum):
            changed[photo.name] = CHANGED
        source = scanned.source(sheet, slot)
        if source and not source.slot.problem and photo.name not in changed:
            data = scanned.png(source.scan, slot)
            if not (target.exists() and target.read_bytes() == data):
                write_bytes(target, data)
        elif target.exists():
            earlier.append(photo.name)
    quality = {**assess(scanned, changed), "originals_not_found": unchecked, "left_from_before": earlier}
    write_json(out / QUALITY, quality)
    return {**quality, "new_pages": scanned.new_pages}
