"""Detectors. `python -m benchmarks.detection STUDY` times a finished study's detector stages instead.

No installable morph detector exists to compare with, so the peers are the libraries that a lab would build one from.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import Timing, best_of, new_study, timed_command
from morphkit import PhotoDetector
from morphkit.detection.framing import SIDE_PX
from morphkit.detection.texture import Texture
from morphkit.faces.portrait import make_portrait
from morphkit.metrics.bootstrap import draw_subjects, weights_of
from morphkit.metrics.detection import detection_rates
from morphkit.study.params import load_params
from tests.detection.plain import plain_eer, plain_texture
from tests.support import Study, orl_photo


def stages(study):
    """With an empty cache, but for the templates that earlier stages leave in it."""
    params = load_params(study / "params.yaml")
    with TemporaryDirectory() as cache:
        for kind in ("crops", "templates"):
            (Path(cache) / kind).symlink_to((study / ".morphkit/cache" / kind).absolute())
        for dataset in params.datasets:
            for name in params.detectors:
                command = ("morphkit", "stage", "detection", dataset, name)
                seconds, peak = timed_command(*command, cwd=study, env={"MORPHKIT_CACHE": cache})
                yield Timing(f"stage detection@{dataset}-{name}", seconds, peak_mb=peak)


def _texture():
    portraits = np.stack([make_portrait(orl_photo(subject), SIDE_PX).image for subject in range(1, 21)])
    seconds, ours = best_of(lambda: Texture().features(portraits))
    peer_seconds, theirs = best_of(lambda: np.array([plain_texture(each) for each in portraits]))
    note = f"largest difference {np.abs(ours - theirs).max():.0e}"
    yield Timing("Texture.features, 20 portraits", seconds, "SciPy and scikit-image", peer_seconds, note=note)


def _rates():
    rng, draws = np.random.default_rng(0), draw_subjects(102)
    for morphs in (1230, 50_000):
        good, bad = rng.normal(size=morphs // 2), rng.normal(2, size=morphs)
        owners = rng.integers(102, size=(len(good), 1)), rng.integers(102, size=(len(bad), 2))

        def ours(good=good, bad=bad, owners=owners):
            found = detection_rates(good, bad, bona_fide_owners=owners[0], morph_owners=owners[1], draws=draws)
            return found.figures["d_eer"]

        def theirs(good=good, bad=bad, owners=owners):
            weights = np.concatenate([weights_of(each, draws) for each in owners])
            return [plain_eer(good, bad, column) for column in weights.T]

        (seconds, found), (peer_seconds, expected) = best_of(ours), best_of(theirs, 1)
        note = f"largest difference in D-EER {np.abs(found - expected).max():.0e}"
        yield Timing(f"rates in 1,000 draws, {morphs:,} morphs", seconds, "roc_curve", peer_seconds, note=note)


def measure():
    yield from _texture()
    yield from _rates()
    with TemporaryDirectory() as folder:
        study = Study(new_study(Path(folder, "starter")))
        study.repro("stages/templates/dvc.yaml:templates@orl-dlib")
        yield from stages(study.folder)
        model = study.folder / "data/detectors/orl/texture/digital.safetensors"
        photo = study.folder / "data/images/orl/digital/bona_fide/s1_2.png"
        seconds, peak = timed_command("morphkit", "detect", photo, "--detector", model)
        yield Timing("morphkit detect, texture", seconds, peak_mb=peak)
        detector = PhotoDetector(model)
        yield Timing("PhotoDetector.detect, texture", best_of(lambda: detector.detect(photo))[0])


if __name__ == "__main__":
    for timing in stages(Path(sys.argv[1])):
        print(timing.row(), flush=True)
