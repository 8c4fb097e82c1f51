"""What users stored at format version 1 still opens. The files in format_1/ are never made again.

The detectors were trained on ORL's first twelve subjects, and the study holds the first nine
(The Database of Faces, AT&T Laboratories Cambridge).
"""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from morphkit import detect_photo, init_study
from morphkit.files import list_files
from tests.lab.studies import ambiguous_path, files_in
from tests.sheets.paper import Devices, render
from tests.support import Study, orl_photo, refusal, save_photos

STORED = Path(__file__).parent / "format_1"


@pytest.mark.parametrize(("name", "photos", "score"), [("texture", 1, 0.02093), ("differential", 2, 0.02682)])
def test_a_stored_detector_scores_as_it_did(tmp_path, name, photos, score):
    files = [tmp_path / f"{number}.png" for number in range(1, photos + 1)]
    for number, file in enumerate(files, 1):
        Image.fromarray(orl_photo(20, number)).save(file)
    verdict = detect_photo(files[0], STORED / f"{name}.safetensors", *files[1:])
    assert verdict.score == pytest.approx(score, rel=0.02)
    assert (verdict.trained_on.subjects, verdict.trained_on.morphs) == (12, 66)


@pytest.fixture
def stored(tmp_path):
    """A restricted study with a print run and a detector, as the first release left it."""
    shutil.unpack_archive(STORED / "study.tar.xz", folder := tmp_path / "study")
    study = Study(folder)
    study.run("git", "init", "--quiet", "--initial-branch=main")
    study.commit()
    return study


@pytest.mark.slow
def test_a_stored_study_opens_whole_after_an_upgrade(stored):
    def inputs():
        files = [file for file in list_files(stored.folder / "inputs") if file.suffix != ".dvc"]
        return {file: file.read_bytes() for file in files}

    def detect():
        command = "morphkit detect inputs/photos/subject-s1/3.png --detector texture --json"
        return json.loads(stored.run(*command.split()).stdout)

    results, files, verdict = stored.results().rows, inputs(), detect()
    assert "run `morphkit upgrade`" in stored.run("dvc", "repro", ok=False).stderr
    stored.run("morphkit", "upgrade")
    assert inputs() == files and detect() == verdict and verdict["trained_on"]["morphs"] == 15
    stored.repro()
    values = {row[:6]: (row.value, row.n) for row in stored.results().rows}
    assert all(values[row[:6]] == pytest.approx((row.value, row.n), abs=1e-4) for row in results if row.system == "lbp")

    run_folder, devices = stored.folder / "inputs/prints/inkjet", Devices(seed=1)
    devices.save(devices.scan(render(run_folder / "sheets.pdf", 1)), run_folder / "scans/1.jpg")
    ingested = stored.run("morphkit", "sheets", "ingest", run_folder, "--out", "crops", "--json")
    assert json.loads(ingested.stdout)["found"] == 12


@pytest.mark.slow
def test_an_upgrade_protects_a_stored_study_and_its_old_commits(stored, tmp_path):
    stored.run("dvc", "remote", "add", "--default", "open", tmp_path / "open")
    stored.run("dvc", "remote", "add", "lab", tmp_path / "lab")
    stored.run("dvc", "remote", "add", "restricted", ambiguous_path(stored.folder, tmp_path / "astray"))
    for remote in ("", "lab", "restricted"):
        stored.set(remote=remote)
        stored.commit()
    stored.run("morphkit", "upgrade")
    stored.commit()
    stored.attempt("dvc", "push", "--all-commits")
    assert not any(files_in(tmp_path / name) for name in ("open", "lab", "astray"))
    assert "subject-" not in stored.run("git", "archive", "HEAD").stdout
    assert all(file.stat().st_nlink == 1 for file in files_in(stored.folder / "inputs"))
    save_photos(stored.folder / "inputs/photos", [20])
    stored.run("dvc", "pull", "--force", "inputs/photos.dvc")
    assert len(files_in(stored.folder / "inputs/photos/s20")) == 2
    stored.run("git", "switch", "--detach", "HEAD~")
    assert len(list(stored.folder.glob(".morphkit/set_aside/*/photos/s20/*"))) == 2


def test_an_upgrade_keeps_an_edit_that_no_commit_holds(stored):
    (file := stored.folder / "stages/media/dvc.yaml").write_text(text := file.read_text() + "# Mine.\n")
    stored.run("git", "add", file)
    assert "commit your changes to stages/media/dvc.yaml" in refusal("upgrade", cwd=stored.folder)
    assert file.read_text() == text


@pytest.mark.slow
def test_stored_settings_still_run(tmp_path):
    study = Study(init_study(tmp_path / "study"))
    shutil.copy(STORED / "params.yaml", study.folder)
    study.repro("results")
    assert study.results().one(system="dlib", method="landmark", metric="prodavg_mmpmr").n == 66
