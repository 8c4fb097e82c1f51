"""A study of a folder with everything wrong in it, and its report."""

import re
import shutil

import numpy as np
import pytest
from PIL import Image

from morphkit.tables import read_own_table
from tests.support import Study, orl_photo, run

NAMES = ["<b>x", "=1+1", "Zoë à Köln", "001", "1", "lost"]
FAILURES = {
    "001/0 cut.JPG": "truncated",
    "001/copy.png": "the same file as 001/1.png",
    "001/notes.txt": "not a photo in a format",
    "1/two.png": "2 faces of comparable size",
    "1/wall.png": "no face found",
    "loose.png": "not in a subject's folder",
    "001 + lost": "lost has no usable probe",
}


@pytest.fixture(scope="module")
def study(tmp_path_factory, portraits):
    photos = tmp_path_factory.mktemp("own") / "my photos"
    for number, name in enumerate(NAMES, 1):
        (photos / name).mkdir(parents=True)
        for photo in (1,) if name == "lost" else (1, 3, 5):
            Image.fromarray(orl_photo(number, photo)).save(photos / name / f"{photo}.png")
    Image.fromarray(portraits[3].image).save(cut := photos / "001/0 cut.JPG")
    cut.write_bytes(cut.read_bytes()[:6000])
    Image.fromarray(np.hstack([portraits[0].image, portraits[1].image])).save(photos / "1/two.png")
    Image.new("RGB", (200, 200), "grey").save(photos / "1/wall.png")
    for name in ("001/copy.png", "001/._1.png", "001/Thumbs.db", ".DS_Store", "loose.png"):
        shutil.copy(photos / "001/1.png", photos / name)
    (photos / "001/notes.txt").write_text("Taken on Monday")
    (photos / "subjects.csv").write_text("Subject;Ethnicity\n<b>x;<i>y\n=1+1;<i>y\n")
    run("morphkit", "init", photos.parent / "study", "--photos", photos)
    study = Study(photos.parent / "study")
    (study.folder / "inputs/blank.py").write_text(
        "class Blank:\n    def morph(self, a, b):\n        return 0 * a.image\n"
    )
    study.set(portrait={"size": 300}, media={}, recognizers={"lbp": {}}, evaluation={"fmr_percent": 10})
    study.set(methods={"landmark": {}, "blank": {"kind": "blank:Blank"}})
    study.repro()
    return study


def test_bad_photos_are_listed_and_the_study_goes_on(study):
    reasons = {row["name"]: row["reason"] for row in read_own_table(study.folder / "reports/failures.csv")}
    for name, reason in FAILURES.items():
        assert reason in reasons[name]
    results = study.results()
    assert results.one(metric="unusable_photos")[-4:] == (6, None, None, 22)
    assert results.one(method="landmark", metric="not_made").value == 5
    assert results.one(method="landmark", metric="prodavg_mmpmr").n == 10


def test_the_face_is_sought_in_the_morphs_own_pixels(study):
    blank = study.results().where(method="blank")
    assert (blank.one(metric="ftar").value, blank.one(metric="minmax_mmpmr").value) == (100, 0)


def test_names_stay_text_and_faces_stay_out_of_the_shared_report(study):
    shared, private = (
        (study.folder / name).read_text() for name in ("reports/index.html", "data/report/with_faces.html")
    )
    assert "image/jpeg" not in shared and "image/jpeg" in private
    for page in (shared, private):
        assert "&lt;b&gt;x" in page and "<b>x" not in page and "<i>y" not in page
    tables = [
        *study.folder.glob("reports/*.csv"),
        *study.folder.glob("data/**/*.csv"),
        *study.folder.glob("data/**/*.txt"),
    ]
    assert sum("'=1+1" in table.read_text() for table in tables) > 5
    assert not any(re.search(r'(^|[,\t])"?=', table.read_text(), re.M) for table in tables)
    assert r"\textless{}b\textgreater{}x" in (study.folder / "reports/tables/photos-failures.tex").read_text()


@pytest.mark.slow
def test_a_new_photo_and_a_pair_file_rerun_the_study(study, tmp_path):
    study = Study(shutil.copytree(study.folder, tmp_path / "copy", symlinks=True))
    Image.fromarray(orl_photo(6, 2)).save(study.folder / "inputs/photos/lost/2.png")
    (study.folder / "inputs/pairs.csv").write_text("lost;001\n=1+1;1\n")
    for pairs, counts in (({"file": "inputs/pairs.csv"}, [2]), ({"rule": "similar"}, [3, 4, 5])):
        study.set(datasets={"photos": {"kind": "folder", "path": "inputs/photos", "pairs": pairs}})
        study.repro("results")
        assert study.results().one(method="landmark", metric="prodavg_mmpmr").n in counts
    (study.folder / "inputs/photos/linked").symlink_to(tmp_path)
    assert "links to a folder" in study.run("morphkit", "doctor", ok=False).stderr
