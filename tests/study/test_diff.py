import json

import pytest

from tests.support import refusal


def diff(study, *revisions):
    return json.loads(study.run("morphkit", "diff", *revisions, "--json").stdout)


@pytest.mark.slow
def test_a_real_change_is_clear_and_paired_on_the_common_subjects(study_copy):
    rate, users = "orl.landmark.dlib.prodavg_mmpmr", "orl.dlib.fnmr"
    assert {each["verdict"] for each in diff(study_copy, "HEAD").values()} == {"unchanged"}
    study_copy.set(methods={"landmark": {"alpha": 0.05}}, media={}, recognizers={"dlib": {}})
    study_copy.repro("results")
    stored = diff(study_copy, "HEAD")
    assert stored[rate]["verdict"] == "clear" and stored[rate]["lo"] < stored[rate]["change"] < stored[rate]["hi"] < 0
    assert stored[rate]["new"] == pytest.approx(study_copy.results().one(metric="prodavg_mmpmr").value)
    assert stored[users]["verdict"] == "unchanged"
    assert stored["orl.landmark.dlib_embeddings.fid"]["verdict"] == "not tested"
    assert stored["orl.unmorphed.dlib.prodavg_mmpmr"]["verdict"] == "removed"

    # An older version stored no draws: its exported scores give the same answer.
    (study_copy.folder / "data/results/orl/headline_draws.json").unlink()
    rescored = diff(study_copy, "HEAD")
    for name in (rate, users, "orl.colour.gmap"):
        assert rescored[name] == pytest.approx(stored[name], abs=1e-4)

    study_copy.repro("results")
    study_copy.commit()
    study_copy.set(datasets={"orl": {"subjects": 7, "photos": 4}})
    study_copy.repro("results")
    study_copy.commit()
    fewer = diff(study_copy, "HEAD~1", "HEAD")[rate]
    assert (fewer["subjects"], fewer["verdict"]) == (7, "unchanged")
    assert "clear" in study_copy.run("morphkit", "diff", "HEAD~2").stdout


@pytest.mark.slow
def test_bad_revisions_get_one_line(small_study, tmp_path):
    assert "nowhere" in refusal("diff", "nowhere", cwd=small_study.folder)
    assert "study's folder" in refusal("diff", "HEAD", cwd=tmp_path)
