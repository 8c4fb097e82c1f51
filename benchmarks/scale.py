"""The stage `results` on 10,000 made-up subjects, and `dvc repro` with nothing to do on 1,000."""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import Timing, new_study, time_command, watch
from tests.metrics.made_up import write_study
from tests.support import orl_photo

_RESULTS = "from morphkit.pipeline.stages import results; results.run()"
# The subjects repeat ORL's 40 people, which a plain folder would be refused for.
_DATASET = """from morphkit.datasets.folder import Folder


class Repeated(Folder):
    curated = True
"""


def results(folder, subjects=10_000, pairs=200_000):
    """One system, scenario and method, with 1,000 draws, six demographic groups, `fid_on_embeddings` and exports."""
    with chdir(folder):
        write_study(subjects, pairs)
    run = watch(sys.executable, "-c", _RESULTS, cwd=folder)
    what = f"the stage `results`, {subjects:,} subjects and {pairs:,} pairs"
    return Timing(what, run.seconds, peak_mb=run.peak_mb(), note="made-up templates of 512 numbers, one probe each")


def save_varied(folder, subjects):
    """A reference and a probe for each subject: two of ORL's photos, tinted."""
    photos, rng = [[orl_photo(person, shot) for shot in (1, 3)] for person in range(1, 41)], np.random.default_rng(0)
    for subject in range(subjects):
        (folder / str(subject)).mkdir(parents=True)
        for shot, photo in enumerate(photos[subject % len(photos)]):
            cv2.imwrite(str(folder / f"{subject}/{shot}.jpg"), cv2.multiply(photo, (*rng.uniform(0.8, 1.1, 3), 0)))


def idle(folder, subjects=1000, pairs=1000):
    """An idle run's time depends on the number of files and not on their size, so the files are cheap ones."""
    dataset = {"kind": "repeated:Repeated", "path": "inputs/varied", "restricted": False}
    study = new_study(
        folder / "study",
        only_2d=True,
        datasets={"varied": {**dataset, "pairs": {"rule": "sample", "count": pairs}}},
        portrait={"size": 200},
        methods={"landmark": {}},
        recognizers={"lbp": {}},
        evaluation={},
    )
    save_varied(study / "inputs/varied", subjects)
    (study / "inputs/repeated.py").write_text(_DATASET)
    first, again = watch("dvc", "repro", cwd=study), time_command("", "dvc", "repro", cwd=study)
    files = sum(path.is_file() for name in ("inputs", "data") for path in (study / name).rglob("*"))
    note = f"{files:,} files: 200 px portraits, one method, one medium and `lbp`, first made in {first.seconds:.0f} s"
    what = f"`dvc repro` with nothing to do, {subjects:,} subjects and {pairs:,} pairs"
    return Timing(what, again.cold, again.warm, again.peak_mb, note=note)


def measure():
    for row in (results, idle):
        with tempfile.TemporaryDirectory() as folder:
            yield row(Path(folder))
