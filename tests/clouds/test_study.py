import json
import os
import shutil
from dataclasses import replace

import pytest

from morphkit import MorphkitError, init_study, read_scan
from morphkit.clouds.ply import ply_origin, write_ply
from morphkit.datasets.clouds import CloudFolder
from morphkit.datasets.facescape import FaceScape
from morphkit.datasets.lifted import Lifted
from morphkit.faces3d.lift import lift_photo
from morphkit.faces3d.sculpted import sculpted_head
from morphkit.images import read_origin
from morphkit.pipeline.depth_training import training_set
from morphkit.pipeline.validation import validate
from morphkit.study.components import load_study
from tests.clouds.heads import save_obj
from tests.support import Study, orl_photo

LIFTED = {"kind": "lifted", "photos": {"kind": "orl", "subjects": 4, "photos": 2}, "spacing": 1.5}
EVALUATION = {"fmr_percent": 10, "draws": 100}


def lifted(subject, photo):
    return lift_photo(orl_photo(subject, photo), sculpted_head())


@pytest.mark.slow
def test_lifted_results_are_labelled_and_repeatable(tmp_path):
    study = Study.small(
        tmp_path / "study",
        datasets={},
        datasets3d={"orl_semi_synthetic": LIFTED},
        methods3d={"bcpd": {}, "slack": {"kind": "bcpd", "lam": 1e12, "omega": 0.999999}},
        recognizers={"lbp": {}},
        depth_recognizers={"geometric": {}},
        evaluation=EVALUATION,
    )
    study.repro()
    results, data = study.results(), study.folder / "data"
    assert results.distinct("dataset") == ["orl_semi_synthetic"]
    headlines = json.loads((study.folder / "reports/metrics.json").read_text())["orl_semi_synthetic"]
    assert {"gmap"} <= set(headlines["depth"]) and "fnmr" in headlines["geometric"]
    first, between = (results.one(method="bcpd", metric=f"depth_{name}_mm").value for name in ("to_first", "between"))
    assert 0.35 < first / between < 0.65
    assert results.one(method="slack", metric="not_made").value == 6
    assert (study.folder / "reports/failures.csv").read_text().count("did not converge") == 6
    page = (study.folder / "reports/index.html").read_text()
    assert "semi-synthetic: the depth is inferred" in page and "Front, side and shape" in page
    views = data / "images/orl_semi_synthetic/digital/bcpd"
    origins = [read_origin(views / name) for name in ("s1+s2.png", "s1+s2.depth.png")]
    for origin in [*origins, ply_origin(data / "clouds/orl_semi_synthetic/bcpd/s1+s2.ply")]:
        assert origin["morph"] and origin["contributors"] == ["s1", "s2"] and "semi-synthetic" in origin["data"]
    before = study.outputs()
    shutil.rmtree(study.folder / ".morphkit/cache")
    for stage in ("scans orl_semi_synthetic", "morphs3d orl_semi_synthetic bcpd"):
        study.run("morphkit", "stage", *stage.split(), env={**os.environ, "MORPHKIT_WORKERS": "1"})
    assert study.outputs() == before


@pytest.mark.slow
def test_a_facescape_tree_runs_through_its_study(tmp_path):
    study = Study(init_study(tmp_path / "study", "facescape"))
    tree = study.folder / "inputs/facescape"
    for subject in range(1, 7):
        for photo, name in ((1, "1_neutral"), (3, "2_smile")):
            save_obj(tree / f"{subject}/models_reg/{name}.obj", lifted(subject, photo))
    (tree / "3/models_reg/1_neutral.jpg").unlink()
    preset = study.params()
    assert preset["datasets3d"]["facescape"]["pairs"]["count"] == 388 and len(preset["depth_recognizers"]) == 5
    study.set(
        datasets3d={"facescape": {**preset["datasets3d"]["facescape"], "subjects": 4}},
        recognizers={"lbp": {}},
        depth_recognizers={"led3d": {"steps": 2}},
        evaluation={**EVALUATION, "fmr_percent": 20},
    )
    study.repro()
    rows = study.results().where(metric="gmap_ma_acquired", system="led3d")
    assert {row.method: row.n for row in rows} == {"projection": 3, "bcpd": 3, "bcpd_literal": 3}
    assert "its texture 1_neutral.jpg is missing" in (study.folder / "reports/failures.csv").read_text()
    page = (study.folder / "reports/index.html").read_text()
    assert "97.93" in page and "4 scans of 2 subjects who are not evaluated" in page and "pairs mix them" in page
    assert "image/jpeg" not in page and "image/jpeg" in (study.folder / "data/report/with_faces.html").read_text()


def test_facescape_keeps_the_papers_share_of_men_and_trains_on_the_rest(tmp_path):
    for subject in range(1, 301):
        (folder := tmp_path / f"{subject}/models_reg").mkdir(parents=True)
        for name in ("1_neutral", "2_smile", "10_dimpler", "3_mouth_stretch")[subject == 2 :]:
            (folder / f"{name}.obj").touch()
    (tmp_path / "info_list_v2.txt").write_text("".join(f"{n} {'mf'[n % 2]} 25 1111\r\n" for n in range(1, 301)))
    source = FaceScape(path=tmp_path, training_scans=3)
    genders = {sample.subject: sample.gender for sample in source.samples()}
    assert len(genders) == 200 and list(genders.values()).count("male") == 112 and "2" not in genders
    training = source.training_samples()
    assert {sample.subject for sample in training} == set(map(str, range(1, 301))) - set(genders)
    assert [sample.name for sample in training[-3:]] == ["300_1_neutral", "300_2_smile", "300_3_mouth_stretch"]
    with pytest.raises(MorphkitError, match="299 subjects have"):
        FaceScape(path=tmp_path, subjects=300).samples()


def test_a_folder_never_trains_on_whom_it_evaluates(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mesh = lifted(1, 1)
    for number, name in enumerate(["test/ann", "test/bob", "train/cat", "train/dan"]):
        write_ply(tmp_path / name / "a.ply", replace(mesh, points=mesh.points + number).sample(2000), {})
    save_obj(tmp_path / "test/ann/b.obj", mesh)
    source = CloudFolder(path=tmp_path / "test", training=tmp_path / "train")
    assert source.restricted and [each.name for each in source.samples()] == ["ann/a.ply", "ann/b.obj", "bob/a.ply"]
    shutil.copy("test/bob/a.ply", "train/cat/a.ply")
    with pytest.raises(MorphkitError, match="a copy of an evaluated one"):
        training_set(source, 1, 0)
    (tmp_path / "train/cat").rename("train/bob")
    with pytest.raises(MorphkitError, match="both trained on and evaluated: bob"):
        training_set(source, 1, 0)
    write_ply(tmp_path / "test/bob/a.ply", read_scan("test/bob/a.ply"), {"morph": True})
    with pytest.raises(MorphkitError, match="it is a morph"):
        source.face(source.samples()[-1])


def test_what_is_lifted_from_restricted_photos_is_restricted():
    assert not Lifted(photos={"kind": "orl"}).restricted
    assert Lifted(photos={"kind": "folder", "path": "inputs/x"}).restricted
    with pytest.raises(ValueError, match="its photos are restricted"):
        Lifted(photos={"kind": "orl", "restricted": True}, restricted=False)


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"datasets3d": {"orl_3d": LIFTED}}, "must contain 'semi_synthetic'"),
        ({"datasets3d": {"orl": LIFTED}}, "has this name too"),
        ({"datasets3d": {"a_semi_synthetic": {**LIFTED, "photos": "orl"}}}, "must describe a dataset"),
        ({"depth_recognizers": {"dlib": {"kind": "led3d"}}}, "has this name too"),
    ],
)
def test_misleading_names_are_refused(tmp_path, monkeypatch, sections, message):
    monkeypatch.chdir(Study.small(tmp_path / "study", **sections).folder)
    with pytest.raises(MorphkitError, match=message):
        validate(load_study())
