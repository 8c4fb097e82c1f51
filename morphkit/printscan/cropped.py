"""Photos that were printed, scanned and cropped elsewhere, brought in by name."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np

from morphkit.errors import MorphkitError, SampleError, first_few
from morphkit.images import Image, decode_image, read_origin, write_image
from morphkit.parallel import parallel_map
from morphkit.printscan import Collected, Track, Wanted
from morphkit.printscan.photos import folder_photos
from morphkit.resizing import resized
from morphkit.settings import Settings

_THUMBNAIL_PX = 128
_SAME_SHAPE = 0.03
_LEAST_LIKENESS = 0.88


def likeness(original: Image, scan: Image) -> float:
    """The correlation of their detail, once a crop that is a few percent off has been aligned."""
    greys = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (original, scan)]
    greys = [resized(grey, (_THUMBNAIL_PX, _THUMBNAIL_PX)).astype(np.float32) for grey in greys]
    affine, rim = np.eye(2, 3, dtype=np.float32), np.zeros((_THUMBNAIL_PX, _THUMBNAIL_PX), np.uint8)
    rim[10:-10, 10:-10] = 1  # a crop's rim may show paper
    correlation = 0.0
    for sigma in (3.0, 1.0):
        bands = [cv2.GaussianBlur(grey, (0, 0), sigma) - cv2.GaussianBlur(grey, (0, 0), 2 * sigma) for grey in greys]
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-3)
        with suppress(cv2.error):  # it did not converge
            correlation = 0.0
            correlation, affine = cv2.findTransformECC(*bands, affine.copy(), cv2.MOTION_AFFINE, stop, rim, 1)
    return correlation


def _bring(check: bool, job: tuple[Wanted, Path]) -> str:
    """Write the scan at its original's size. Returns the reason if it cannot be used."""
    wanted, file = job
    original = decode_image(wanted.original)
    try:
        scan = decode_image(file)
    except SampleError as error:
        return str(error)
    if check and (found := likeness(original, scan)) < _LEAST_LIKENESS:
        return f"not like its original (likeness {found:.2f}): it is another photo, or it is cropped differently"
    scales = np.divide(original.shape[1::-1], scan.shape[1::-1])
    if np.ptp(np.log(scales)) > _SAME_SHAPE:
        scales[:] = scales.min()
    width, height = np.maximum(np.rint(scales * scan.shape[1::-1]), 1).astype(int).tolist()
    origin = {**read_origin(wanted.original), "medium": "printed, scanned and cropped elsewhere"}
    write_image(wanted.target, resized(scan, (width, height)), origin)
    return ""


class CroppedMedium(Settings):
    description: ClassVar[str] = "printed and scanned"

    folder: Path
    check: bool = True  # whether a scan must look like its original
    restricted: bool | None = None  # scans are restricted unless this is false

    def _match(self, wanted: list[Wanted]) -> tuple[dict[Wanted, Path], dict[Path, str]]:
        """Each image's scan, and the files that are no image's, with the reason."""
        owners: dict[str, dict[Wanted, None]] = defaultdict(dict)
        for each in wanted:
            for name in each.names:
                owners[name.casefold()][each] = None
        photos, others = folder_photos(self.folder)
        files: dict[Wanted, Path] = {}
        unused = dict.fromkeys(others, "not an image")
        for name, file in photos.items():
            found = list(owners.get(name.casefold(), ()))
            if len(found) > 1:
                raise MorphkitError(
                    f"{file} could be the scan of {first_few(each.names[0] for each in found)}; "
                    "rename it to one of these full names"
                )
            if not found:
                unused[file] = "no image of the dataset has this name"
            elif (twin := files.setdefault(found[0], file)) != file:
                raise MorphkitError(f"{twin} and {file} are both scans of {found[0].names[0]}; keep one")
        return files, unused

    def collect(self, wanted: Iterable[Wanted], checksum: Callable[[Path], str], track: Track) -> Collected:
        wanted = list(wanted)
        files, unused = self._match(wanted)
        jobs = [(each, file.absolute()) for each, file in files.items()]
        problems = track(parallel_map(partial(_bring, self.check), jobs), "Reading scans", len(jobs))
        lost = {each: problem for each, problem in zip(files, problems, strict=True) if problem}
        quality = {
            "photos": len(wanted),
            "found": len(files) - len(lost),
            "pending": len(wanted) - len(files),
            "lost": [
                {"name": each.names[0], "scan": files[each].relative_to(self.folder).as_posix(), "problem": problem}
                for each, problem in lost.items()
            ],
            "unused": {file.relative_to(self.folder).as_posix(): problem for file, problem in unused.items()},
        }
        return Collected(lost, set(wanted) - set(files), quality)
