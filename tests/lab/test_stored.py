"""What users stored at format version 1 still opens. The files in format_1/ are never made again.

The detectors were trained on ORL's first twelve subjects (The Database of Faces, AT&T Laboratories Cambridge).
"""

import shutil
from pathlib import Path

import pytest
from PIL import Image

from morphkit import detect_photo, init_study
from tests.support import Study, orl_photo

STORED = Path(__file__).parent / "format_1"


@pytest.mark.parametrize(("name", "photos", "score"), [("texture", 1, 0.02093), ("differential", 2, 0.02682)])
def test_a_stored_detector_scores_as_it_did(tmp_path, name, photos, score):
    files = [tmp_path / f"{number}.png" for number in range(1, photos + 1)]
    for number, file in enumerate(files, 1):
        Image.fromarray(orl_photo(20, number)).save(file)
    verdict = detect_photo(files[0], STORED / f"{name}.safetensors", *files[1:])
    assert verdict.score == pytest.approx(score, rel=0.02)
    assert (verdict.trained_on.subjects, verdict.trained_on.morphs) == (12, 66)


@pytest.mark.slow
def test_a_stored_study_runs_after_an_upgrade(tmp_path):
    study = Study(init_study(tmp_path / "study"))
    shutil.copy(STORED / "params.yaml", study.folder)
    shutil.copy(STORED / "pipeline.json", study.folder / "stages")
    study.commit()
    assert "run `morphkit upgrade`" in study.run("dvc", "repro", ok=False).stderr
    study.run("morphkit", "upgrade")
    study.repro("results")
    assert study.results().one(system="dlib", method="landmark", metric="prodavg_mmpmr").n == 66
