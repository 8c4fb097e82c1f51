"""A detector on plain folders of photos: each file's score, and error rates if the folders are of known classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from morphkit.errors import MorphkitError
from morphkit.files import list_files
from morphkit.metrics.bootstrap import Estimate, draw_subjects
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.det import det_curve
from morphkit.metrics.detector_errors import detection_rates
from morphkit.metrics.tally import Tally
from morphkit.study.photo_detector import PhotoDetector, Photos, Verdict
from morphkit.study.progress import track

MAX_TESTED = 100_000  # images in a test; each takes 4 kB of draws
UNFAMILIAR = "unlike any image that the detector was trained on"


class FileScore(NamedTuple):
    path: Path
    score: float | None
    failure: str = ""
    unfamiliar: bool = False


def _live_photos(folder: Path, files: Sequence[Path], live: Path) -> list[list[Path]]:
    """For each file, the live photos that have its path under their own folder, apart from the suffix."""
    if not live.is_dir():
        raise MorphkitError(f"{live}: for a folder of photos, --live is a folder with a live photo of each name")
    by_name: dict[Path, list[Path]] = {}
    for path in list_files(live):
        by_name.setdefault(path.relative_to(live).with_suffix(""), []).append(path)
    return [by_name.get(file.relative_to(folder).with_suffix(""), []) for file in files]


def _row(file: Path, found: Verdict | tuple[Path, str]) -> FileScore:
    if isinstance(found, Verdict):
        return FileScore(file, found.score, UNFAMILIAR if found.score is None else "", found.unfamiliar)
    return FileScore(file, None, found[1] if found[0] == file else f"live photo: {found[1]}")


def score_folder(
    detector: PhotoDetector, folder: Path, live: Path | None = None, *, without: Sequence[Path] = ()
) -> list[FileScore]:
    """A row for every file under a folder, apart from those in `without`."""
    detector.check_live(live is not None)
    if not folder.is_dir():
        raise MorphkitError(f"{folder}: no such folder")
    ignored = {path.absolute() for path in without}
    if not (files := [file for file in list_files(folder) if file.absolute() not in ignored]):
        raise MorphkitError(f"{folder}: holds no files")
    rows: dict[Path, FileScore] = {}
    jobs: list[Photos] = []
    for file, lives in zip(files, _live_photos(folder, files, live) if live else [[]] * len(files), strict=True):
        if live and len(lives) != 1:
            rows[file] = FileScore(file, None, f"{len(lives) or 'no'} live photos of this name")
        else:
            jobs.append((file, *lives))
    for job, found in zip(jobs, track(detector.detect_each(jobs), folder.name, len(jobs)), strict=True):
        rows[job[0]] = _row(job[0], found)
    return [rows[file] for file in files]


@dataclass(frozen=True)
class FolderTest:
    estimates: dict[str, Estimate]  # by metric
    notes: dict[str, str]  # why a metric is empty
    det: list[list[float]]  # BSCER and MACER


def rate_folders(bona_fides: Sequence[FileScore], morphs: Sequence[FileScore], threshold: float) -> FolderTest:
    """The error rates of the files that have a score. Nobody's identity is known, so each is drawn on its own."""
    good, bad = (np.array([row.score for row in rows if row.score is not None]) for rows in (bona_fides, morphs))
    for scores, rows, name in ((good, bona_fides, "bona fide"), (bad, morphs, "morph")):
        if not len(scores):
            raise MorphkitError(f"no {name} could be scored ({rows[0].path}: {rows[0].failure})")
    if len(good) + len(bad) > MAX_TESTED:
        raise MorphkitError(f"a test takes at most {MAX_TESTED:,} images; give the scores to `morphkit metrics`")
    draws = np.concatenate([draw_subjects(len(good)), draw_subjects(len(bad), seed=1)])
    owners = np.split(np.arange(len(draws))[:, None], [len(good)])
    errors = detection_rates(good, bad, bona_fide_owners=owners[0], morph_owners=owners[1], draws=draws)
    alarm = np.full(draws.shape[1], threshold)
    figures = errors.figures | {
        "apcer": Tally(bad, owners[1], draws).percent_not_above(alarm),
        "bpcer_unwarped": Tally(good, owners[0], draws).percent_above(alarm),
    }
    counts = {name: len(good if METRICS[name].of_bona_fides else bad) for name in figures}
    counts["d_eer"] = min(len(good), len(bad))
    estimates = {name: METRICS[name].estimate(values, counts[name]) for name, values in figures.items()}
    return FolderTest(estimates, errors.notes, det_curve(Tally(bad), Tally(good)).tolist())
