"""Studies and commands with the mesh, where dlib cannot be imported."""

import pytest
from PIL import Image

from morphkit import init_study
from morphkit.assets import Requirement
from morphkit.study.components import load_study
from morphkit.study.crops import Crops
from morphkit.study.params import load_params
from morphkit.study.terms import commercial_use, models_of
from tests.support import Study, orl_photo, run


@pytest.fixture
def photos(tmp_path):
    for subject in range(1, 5):
        (folder := tmp_path / f"photos/s{subject}").mkdir(parents=True)
        for photo in (1, 3):
            Image.fromarray(orl_photo(subject, photo)).save(folder / f"{photo}.png")
    return tmp_path / "photos"


@pytest.fixture
def no_dlib(tmp_path, monkeypatch):
    (folder := tmp_path / "blocked").mkdir()
    (folder / "dlib.py").write_text("raise ImportError('dlib was imported')\n")
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=":")


def test_init_says_when_it_cannot_fetch_the_free_models(photos, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MORPHKIT_DOWNLOADS", str(tmp_path / "empty"))
    monkeypatch.chdir(init_study(tmp_path / "study", photos=photos))
    assert capsys.readouterr().err.count("cannot fetch") == 1
    assert load_params().portrait.landmarks == "dlib" and "sface" not in load_params().recognizers
    assert "bar commercial use: dlib's 68 landmarks (portrait.landmarks)" in commercial_use(models_of(load_study()))


def test_unknown_terms_are_not_called_free():
    sentence = commercial_use({"recognizers.x": [Requirement("a model", True, "", "the vendor's")]})
    assert "is known to bar" in sentence and "Check the terms of a model (recognizers.x)" in sentence


def test_the_finders_share_no_cache():
    dlib, mesh = Crops("arcface", "dlib"), Crops("arcface", "mesh")
    assert dlib.cache.recipe != mesh.cache.recipe and dlib.faces.cache.recipe != mesh.faces.cache.recipe


@pytest.mark.slow
def test_a_study_of_own_photos_needs_no_dlib(mirror, no_dlib, photos, tmp_path):
    for photo in (5, 7):
        (photos / "again").mkdir(exist_ok=True)
        Image.fromarray(orl_photo(2, photo)).rotate(90, expand=True).save(photos / f"again/{photo}.png")
    study = Study(init_study(tmp_path / "study", photos=photos))
    assert "No model in this study bars commercial use" in study.run("morphkit", "doctor").stdout
    for stage in ("raw", "portraits"):
        study.run("morphkit", "stage", stage, "photos")
    assert "'again' and 's2'" in study.run("morphkit", "stage", "pairs", "photos", ok=False).stderr
    (study.folder / "inputs/twins.csv").write_text("s2,again\n")
    dataset = {"kind": "folder", "path": "inputs/photos", "twins": "inputs/twins.csv", "pairs": {"rule": "similar"}}
    study.set(datasets={"photos": dataset}, methods={"seamless": {}}, media={})
    study.run("morphkit", "stage", "pairs", "photos")
    assert "again,s2" in (study.folder / "data/pairs/photos.csv").read_text()
    study.run("morphkit", "stage", "morphs", "photos", "seamless")
    assert "failures" not in study.run("morphkit", "stage", "templates", "photos", "dlib").stderr
    a, b, out = photos / "s1/1.png", photos / "s3/1.png", tmp_path / "morph.png"
    run("morphkit", "morph", a, b, "-o", out, "--method", "seamless", "--landmarks", "mesh")
    assert float(run("morphkit", "compare", out, b, "--recognizer", "sface", "--landmarks", "mesh").stdout[:6]) > 0.4
