"""Detectors. None can be installed to compare with, so the peers are libraries that a lab would build one from."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import best_of, time_command, time_function
from benchmarks.photos import enlarged
from morphkit import PhotoDetector
from morphkit.datasets.frll import Frll
from morphkit.detection.framing import SIDE_PX
from morphkit.detection.rates import ClassScores, fold_rates
from morphkit.detection.texture import TextureDetector
from morphkit.faces.portrait import make_portrait
from morphkit.metrics.bootstrap import draw_subjects, weights_of
from morphkit.metrics.detector_errors import detection_rates
from tests.detection.plain import plain_eer, plain_texture
from tests.support import Study, orl_photo


def texture():
    portraits = np.stack([make_portrait(orl_photo(subject), SIDE_PX).image for subject in range(1, 21)])
    timing = time_function(
        "`texture`'s features, each", partial(TextureDetector().features, portraits), items=len(portraits)
    )
    seconds, theirs = best_of(lambda: np.array([plain_texture(each) for each in portraits]))
    note = f"largest difference {np.abs(timing.result - theirs).max():.0e}"
    return timing.beside("SciPy and scikit-image", seconds / len(portraits), note)


def rates(morphs):
    rng, draws = np.random.default_rng(0), draw_subjects(102)
    good, bad = rng.normal(size=morphs // 2), rng.normal(2, size=morphs)
    owners = rng.integers(102, size=(len(good), 1)), rng.integers(102, size=(len(bad), 2))
    ours = partial(detection_rates, good, bad, bona_fide_owners=owners[0], morph_owners=owners[1], draws=draws)

    def theirs():
        weights = np.concatenate([weights_of(each, draws) for each in owners])
        return [plain_eer(good, bad, column) for column in weights.T]

    timing = time_function(f"Error rates in 1,000 draws, {morphs:,} morphs", ours)
    seconds, expected = best_of(theirs, 1)
    note = f"largest difference in D-EER {np.abs(timing.result.figures['d_eer'] - expected).max():.0e}"
    return timing.beside("scikit-learn's `roc_curve`", seconds, note)


def one_photo(folder):
    detectors = {"texture": {}, "resnet18": {"kind": "timm"}, "differential": {"recognizer": "dlib"}}
    datasets = {"orl": {"subjects": 12, "photos": 2}}
    study = Study.small(folder / "study", datasets=datasets, media={}, detectors=detectors, detection={"groups": 3})
    study.repro("stages/detection/dvc.yaml")
    small = Frll().samples()[0].path
    for photo, size in ((small, "2 megapixels"), (enlarged(small, folder), "24 megapixels")):
        for name in detectors:
            model = study.folder / f"data/detectors/orl/{name}/digital.safetensors"
            live = [photo] if name == "differential" else []
            work = partial(PhotoDetector(model).detect, photo, *live)
            yield time_function(f"`PhotoDetector.detect`, `{name}`, {size}", work)
            command = "morphkit", "detect", photo, "--detector", model, *(f"--live={each}" for each in live)
            yield time_command(f"`morphkit detect`, `{name}`, {size}", *command, repeats=1)


def fold_means():
    rng, draws = np.random.default_rng(0), draw_subjects(102)
    good, bad = (
        ClassScores(rng.normal(shift, size=1230), rng.integers(102, size=(1230, 2)), rng.integers(10, size=1230))
        for shift in (0, 2)
    )

    def theirs():
        folds = [(good.where(good.folds == fold), bad.where(bad.folds == fold)) for fold in range(10)]
        weights = [np.concatenate([weights_of(each.owners, draws) for each in fold]) for fold in folds]
        rates = [
            [plain_eer(a.values, b.values, draw) for draw in own.T] for (a, b), own in zip(folds, weights, strict=True)
        ]
        return np.mean(rates, axis=0)

    timing = time_function("The mean D-EER of 10 folds in 1,000 draws", partial(fold_rates, good, bad, draws))
    seconds, expected = best_of(theirs, 1)
    note = f"largest difference {np.abs(timing.result.d_eer - expected).max():.0e}"
    return timing.beside("scikit-learn's `roc_curve`", seconds, note)


def one_folder(folder):
    """A network scores at the same speed however long it was trained."""
    datasets, detectors = {"orl": {"subjects": 12, "photos": 2}}, {"finetuned": {"steps": 5}}
    sections = {"portrait": {"size": 600}, "media": {}, "detection": {"groups": 3}}
    study = Study.small(folder / "network", datasets=datasets, detectors=detectors, **sections)
    study.repro("stages/detection/dvc.yaml")
    detector = PhotoDetector(study.folder / "data/detectors/orl/finetuned/digital.safetensors")
    jobs = [(file,) for file in (study.folder / "data/images/orl/digital/landmark").glob("*.png")] * 8
    return time_function(
        "A folder's portraits with `finetuned`, each", lambda: list(detector.detect_each(jobs)), items=len(jobs)
    )


def measure():
    yield texture()
    yield from map(rates, (1230, 50_000))
    yield fold_means()
    with TemporaryDirectory() as folder:
        yield one_folder(Path(folder))
        yield from one_photo(Path(folder))
