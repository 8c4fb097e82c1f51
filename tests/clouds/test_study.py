import json
import os
import re
import shutil
from dataclasses import replace

import pytest

from morphkit import MorphkitError, init_study, read_scan
from morphkit.clouds import Cloud
from morphkit.clouds.ply import ply_origin, write_ply
from morphkit.datasets.clouds import CloudFolder
from morphkit.datasets.facescape import FaceScape
from morphkit.datasets.heads import Heads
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
    for person, subject in enumerate((1, 2, 3, 4, 5, 360, 361, 362), 1):
        archive = "facescape_trainset_001_100" if subject <= 100 else "facescape_trainset_301_400"
        for photo, name in ((1, "1_neutral"), (3, "2_smile")):
            save_obj(tree / archive / f"{subject}/models_reg/{name}.obj", lifted(person, photo))
    (tree / "facescape_trainset_001_100/3/models_reg/1_neutral.jpg").unlink()
    (tree / "info_list_v2.txt").write_text("1 - 25 10000\n5 - 31 01111\n")
    (tree / "publishable_list_v1.txt").write_text("2, 4\n")
    preset = study.params()
    assert preset["datasets3d"]["facescape"]["pairs"]["count"] == 388 and len(preset["depth_recognizers"]) == 5
    study.set(
        datasets3d={"facescape": {**preset["datasets3d"]["facescape"], "subjects": 5, "spacing": 2}},
        methods3d={"bcpd": {}},
        recognizers={"lbp": {}},
        depth_recognizers={"led3d": {"steps": 2}},
        evaluation={**EVALUATION, "fmr_percent": 20},
    )
    study.repro()
    results, failures = study.results(), (study.folder / "reports/failures.csv").read_text()
    assert {row.system: row.n for row in results.where(metric="gmap_ma_acquired")} == {"led3d": 6, "lbp": 3}
    assert {row.system: row.n for row in results.where(metric="fnmr")} == {"led3d": 4, "lbp": 3}
    assert {row.method: row.value for row in results.where(metric="left_out_of_colour")} == {"": 2, "bcpd": 3}
    assert results.one(system="lbp", metric="ftar").value == 0
    for reason in ("its texture 1_neutral.jpg is missing", "a mosaic over the eyes", "marks its model as not valid"):
        assert reason in failures
    page = (study.folder / "reports/index.html").read_text()
    assert "97.93" in page and "4 scans of 2 subjects who are not evaluated" in page and "pairs mix them" in page
    with_faces = (study.folder / "data/report/with_faces.html").read_text()
    assert "image/jpeg" not in page and "image/jpeg" in with_faces
    assert set(re.findall(r"(?:morph of|and shape:) (\d+) and (\d+)", with_faces)) == {("2", "4")}


@pytest.mark.slow
def test_heads_give_depth_results_and_scans_without_colour_are_scored_on_depth(tmp_path):
    heads = {"kind": "heads", "subjects": 8, "spacing": 2.5, "pairs": {"rule": "sample", "count": 5}}
    study = Study.small(
        tmp_path / "study",
        datasets={},
        datasets3d={"heads_synthetic": heads, "plain": {"kind": "folder", "path": "inputs/plain", "spacing": 2.5}},
        methods3d={"bcpd": {}, "exact": {}},
        recognizers={"lbp": {}},
        depth_recognizers={"lda": {"dimensions": 6, "heads": 16}},
        evaluation={**EVALUATION, "fmr_percent": 20},
        remote="restricted",
    )
    source = Heads(subjects=3, seed=1)
    for sample in source.samples():
        write_ply(
            study.folder / f"inputs/plain/{sample.subject}/{sample.name}.ply", Cloud(source.face(sample).points), {}
        )
    study.repro()
    results = study.results()
    rates = results.where(metric="gmap_ma_acquired")
    assert {(row.dataset, row.method, row.system): row.n for row in rates} == {
        ("heads_synthetic", "bcpd", "lda"): 5,
        ("heads_synthetic", "exact", "lda"): 5,
        ("plain", "bcpd", "lda"): 3,
    }
    for row in rates:
        case = {"dataset": row.dataset, "method": row.method}
        assert results.one(**case, metric="gmap_ma_acquired_at_dimensions_6").value == row.value
    assert {row.dataset for row in results.where(metric="left_out_of_colour")} == {"plain"}
    assert "synthetic" in ply_origin(next(study.folder.glob("data/clouds/heads_synthetic/exact/*.ply")))["data"]
    page = (study.folder / "reports/index.html").read_text()
    assert "synthetic: the heads are drawn from a model" in page and "carry over to real scans" in page
    assert (study.folder / "reports/figures/heads_synthetic-dimensions-lda.pdf").is_file()


def test_facescape_shows_nobody_without_its_list_and_refuses_a_subject_twice(tmp_path):
    for folder in ("a/7", "a/a/400", "__MACOSX/a/7"):
        (tmp_path / folder / "models_reg").mkdir(parents=True)
        for name in ("1_neutral", "2_smile"):
            (tmp_path / folder / f"models_reg/{name}.obj").touch()
    source = FaceScape(path=tmp_path, subjects=2)
    assert [bool(source.colour_fault(each)) for each in source.samples()] == [False, False, True, True]
    assert not FaceScape(path=tmp_path, clear_eyes=[400]).colour_fault(source.samples()[-1])
    assert source.publishable(["7", "400"]) == set()
    (tmp_path / "publishable_list_v1.txt").write_bytes(b"\xef\xbb\xbfVersion 7\r\n122,400\r\n")
    assert source.publishable(["7", "400"]) == {"400"}
    (tmp_path / "b/7/models_reg").mkdir(parents=True)
    with pytest.raises(MorphkitError, match="are the same subject"):
        FaceScape(path=tmp_path, subjects=2).samples()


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
        ({"datasets3d": {"people": {"kind": "heads"}}}, "must contain 'synthetic'"),
        ({"datasets3d": {"a_synthetic": {"kind": "heads"}}, "depth_recognizers": {}}, "needs an entry"),
        ({"datasets3d": {"a_synthetic": {"kind": "heads", "scored_on": ["colour"]}}}, "only on depth"),
        ({"datasets3d": {"orl": LIFTED}}, "has this name too"),
        ({"datasets3d": {"a_semi_synthetic": {**LIFTED, "photos": "orl"}}}, "must describe a dataset"),
        ({"depth_recognizers": {"dlib": {"kind": "led3d"}}}, "has this name too"),
    ],
)
def test_misleading_names_are_refused(tmp_path, monkeypatch, sections, message):
    monkeypatch.chdir(Study.small(tmp_path / "study", **sections).folder)
    with pytest.raises(MorphkitError, match=message):
        validate(load_study())
