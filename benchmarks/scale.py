"""FRLL once and ten times over, with subjects made by varying its photos. It needs 15 GB of disk."""

import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import new_study
from benchmarks.studies import repro
from morphkit import read_image
from morphkit.datasets.frll import Frll
from morphkit.parallel import parallel_map


def vary(folder, copies, sample):
    photo = cv2.resize(read_image(sample.path), (800, 800), interpolation=cv2.INTER_AREA)[..., ::-1]
    for copy in range(copies):
        rng = np.random.default_rng([copy, int(sample.subject)])
        varied = cv2.resize(photo[:, :: (-1) ** copy], None, fx=rng.uniform(0.88, 1.12), fy=1)
        varied = cv2.multiply(varied, (*rng.uniform(0.8, 1.1, 3).tolist(), 0))
        (target := folder / f"{sample.subject}-{copy}").mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(target / f"{sample.role}.jpg"), varied)


def measure():
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            pairs = {"rule": "sample", "count": 1200 * copies}
            datasets = {"varied": {"kind": "folder", "path": "inputs/varied", "restricted": False, "pairs": pairs}}
            study = new_study(Path(folder, "study"), only_2d=True, datasets=datasets)
            list(parallel_map(partial(vary, study / "inputs/varied", copies), Frll(subjects=100).samples()))
            what = f"{100 * copies:,} subjects and {pairs['count']:,} morphs"
            yield from repro(what, study, by_stage=False, again=False)
