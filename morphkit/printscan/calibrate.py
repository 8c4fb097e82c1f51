"""A simulated medium fitted to a print run, and judged on sheets that the fit did not see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from morphkit.errors import MorphkitError
from morphkit.files import sha256
from morphkit.images import Image, decode_image
from morphkit.printscan import Track, untracked
from morphkit.printscan.colour import colour_error
from morphkit.printscan.fitting import Pair, fine_part, fit_medium
from morphkit.printscan.ingest import ScannedRun
from morphkit.printscan.manifest import Photo
from morphkit.printscan.simulate import SimulatedMedium
from morphkit.resizing import resized

_MOST_SHEETS = 9
_MOST_PX = 1200


@dataclass(frozen=True)
class Agreement:
    """How well a medium agrees with the scans of the sheets left out. Levels are of 255."""

    rms: float  # the error in levels, without the medium's own noise
    colour_error: float  # mean CIE76, with the noise averaged away
    noise: float  # in levels; compare with that of the scans
    detail: float  # the fine contrast, in percent of the scans'


@dataclass(frozen=True)
class Calibration:
    run: str
    medium: SimulatedMedium
    fitted_sheets: list[int]
    held_out_sheets: list[int]
    held_out_photos: int
    photo_px: int  # the longer side at which it was fitted
    scan_noise: float  # what the fitted medium leaves unexplained in the scans, in levels
    agreement: dict[str, Agreement]  # of no medium, the default one and the fitted one


def _inner(image: np.ndarray) -> np.ndarray:
    """The photo without its rim, where the paper shows through the blur."""
    rim = min(image.shape[:2]) // 25
    return image[rim : len(image) - rim, rim : image.shape[1] - rim].astype(np.float32)


def _rms(levels: np.ndarray) -> float:
    return float(np.sqrt(np.square(levels).mean()))


def _detail(image: np.ndarray) -> float:
    return float(cv2.Laplacian(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), -1, ksize=5).std()) + 1e-6


def _agreement(medium: SimulatedMedium | None, pairs: Sequence[Pair]) -> tuple[Agreement, float]:
    """How well a medium agrees with the scans, and the noise that it leaves unexplained."""
    rng, figures = np.random.default_rng(0), []
    quiet = medium and medium.model_copy(update={"edge_noise": 0, "ink_texture": 0, "grain": None})
    for original, scanned in pairs:
        clean, noisy = (_inner(each.apply(original, rng) if each else original) for each in (quiet, medium))
        scan = _inner(scanned)
        coarse = [cv2.blur(each, (8, 8))[::8, ::8] for each in (clean, scan)]
        noise, unexplained = _rms(fine_part(noisy - clean)), _rms(fine_part(scan - clean))
        figures.append(
            [_rms(scan - clean), colour_error(*coarse), noise, 100 * _detail(noisy) / _detail(scan), unexplained]
        )
    *agreement, left = np.mean(figures, axis=0).round(2).tolist()
    return Agreement(*agreement), left


def _at_size(image: Image, size: tuple[int, int], longer: int) -> Image:
    width, height = (max(round(side * longer / max(size)), 1) for side in size)
    return resized(image, (width, height))


def calibrate_medium(
    run: Path,
    *,
    originals: Path | None = None,
    cache: Path | None = None,
    checksum: Callable[[Path], str] = sha256,
    track: Track = untracked,
) -> Calibration:
    """Fit the simulator to up to six of a run's scanned sheets, and test it on up to three others."""
    scanned = ScannedRun(run, cache, checksum, track)
    folder = originals or run / scanned.manifest.source
    usable: dict[int, list[tuple[Photo, str, int]]] = {}
    for sheet, slot, photo in scanned.manifest.photos():
        source, file = scanned.source(sheet, slot), folder / photo.file
        if source and not source.slot.problem and file.is_file() and photo.is_in(file, checksum):
            usable.setdefault(sheet, []).append((photo, source.scan, slot))
    if len(scanned.scans) < 2:
        raise MorphkitError(
            f"{run} needs two scanned sheets, one to fit the simulator and one to test it, "
            f"but has {len(scanned.scans)}; scan more"
        )
    if len(usable) < 2:
        raise MorphkitError(
            f"calibration needs the unchanged originals of two scanned sheets in {folder}; "
            "if they have moved, give --originals"
        )
    sheets = [int(part[0]) for part in np.array_split(list(usable), min(len(usable), _MOST_SHEETS))]
    held_out = sheets[1::3]
    fitted = [sheet for sheet in sheets if sheet not in held_out]
    longer = min(int(np.median([max(photo.size) for sheet in sheets for photo, _, _ in usable[sheet]])), _MOST_PX)

    def pairs(chosen: list[int]) -> list[Pair]:
        return [
            (
                _at_size(decode_image(folder / photo.file), photo.size, longer),
                _at_size(decode_image(scanned.png(label, slot)), photo.size, longer),
            )
            for sheet in chosen
            for photo, label, slot in usable[sheet]
        ]

    patches = [found for sheet in fitted if (found := scanned.pages[scanned.scans[sheet][0]].patches)]
    medium, unseen = fit_medium(pairs(fitted), np.mean(patches, axis=0) if patches else None), pairs(held_out)
    media = {"digital": None, "default": SimulatedMedium(), "fitted": medium}
    judged = {name: _agreement(each, unseen) for name, each in media.items()}
    agreement = {name: each[0] for name, each in judged.items()}
    noise = judged["fitted"][1]
    return Calibration(scanned.manifest.id, medium, fitted, held_out, len(unseen), longer, noise, agreement)
