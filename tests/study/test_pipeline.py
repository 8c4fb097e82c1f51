import json
import os
import shutil

import numpy as np
import pytest

from morphkit import MorphkitError, load_results
from morphkit.images import read_image, read_origin
from morphkit.study.image_sets import read_index

SCENARIOS = [
    ("digital", "digital"),
    ("simulated", "simulated"),
    ("simulated", "digital"),
    ("digital", "simulated"),
]


def test_every_scenario_has_its_rates(small_study):
    results = small_study.results()
    header = (small_study.folder / "reports/results.csv").read_text().partition("\n")[0]
    assert header == "dataset,method,enrolled,probe,system,metric,value,lo,hi,n"
    for system in ("dlib", "lbp"):
        rows = results.where(system=system, method="landmark", metric="prodavg_mmpmr")
        assert rows.scenarios() == SCENARIOS
        assert all(row.n == 28 and row.lo <= row.value <= row.hi and row.lo < row.hi for row in rows)
        assert all(row.value <= 1 for row in results.where(system=system, metric="fmr"))
    digital = results.where(system="dlib", enrolled="digital", probe="digital")
    assert digital.one(method="landmark", metric="minmax_mmpmr").value > 40
    assert digital.one(method="unmorphed", metric="prodavg_mmpmr").value < 5
    assert digital.one(metric="fnmr").value < 5


@pytest.mark.parametrize("medium", ["digital", "simulated"])
def test_every_morph_says_so(small_study, medium):
    folder = small_study.folder / "data/images/orl" / medium
    entries = read_index(folder / "landmark")
    assert len(entries) == 28
    for entry in entries:
        origin = read_origin(folder / entry.file)
        assert origin["morph"] and origin["contributors"] == [entry.subject, entry.partner]
        assert origin["method"] == "landmark" and origin["settings"]["alpha"] == 0.5
        assert ("simulation" in origin.get("medium", "")) == (medium == "simulated")


def test_the_medium_reaches_bona_fides_too(small_study):
    images = small_study.folder / "data/images/orl"
    digital, simulated = (read_image(images / medium / "bona_fide/s1_2.png") for medium in ("digital", "simulated"))
    assert np.abs(digital.astype(int) - simulated).mean() > 0.5


def test_results_load_as_a_typed_frame(small_study, tmp_path):
    frame = load_results(small_study.folder)
    assert [str(frame[column].dtype) for column in ("value", "lo", "hi", "n")] == ["float64"] * 3 + ["int64"]
    assert set(frame.method) == {"", "landmark", "unmorphed"} and frame.query("metric == 'fmr'").lo.isna().all()
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports/results.csv").write_text(",".join(frame.columns) + "\n001,null,nan,1e3,,eer,0.1,,,5\n")
    assert load_results(tmp_path).iloc[0, :7].tolist() == ["001", "null", "nan", "1e3", "", "eer", 0.1]
    with pytest.raises(MorphkitError, match="run `dvc repro`"):
        load_results(tmp_path / "reports")


def test_a_second_run_does_nothing(small_study):
    assert small_study.repro() == []
    assert json.loads(small_study.run("dvc", "status", "--json").stdout) == {}


def test_git_holds_no_image_and_no_absolute_path(small_study):
    for name in small_study.run("git", "ls-files").stdout.split():
        text = (small_study.folder / name).read_text()
        assert "base64" not in text and str(small_study.folder.parent) not in text and "site-packages" not in text


def test_a_misspelt_key_is_named_before_any_work(study_copy):
    study_copy.set(portrait={"size": 320}, recognizers={"dlib": {"kind": "dlib", "wieghts": "x"}})
    done = study_copy.run("dvc", "repro", ok=False)
    assert "recognizers.dlib: unknown key 'wieghts'; did you mean 'weights'?" in done.stderr
    assert "portraits" not in done.stdout


def test_a_new_recognizer_runs_its_own_stage_and_later_ones(study_copy):
    module = study_copy.folder / "inputs/pixels.py"
    module.write_text(
        "class Pixels:\n"
        "    alignment, metric, uses_torch = 'arcface', 'euclidean', False\n"
        "    def embed(self, crops):\n"
        "        return crops[:, ::8, ::8, 0].reshape(len(crops), -1) / 255\n"
    )
    study_copy.set(recognizers={**study_copy.params()["recognizers"], "pixels": {"kind": "pixels:Pixels"}})
    assert study_copy.repro() == ["check", "templates@orl-pixels", "results", "report"]
    before = study_copy.results().one(system="pixels", metric="threshold").value
    module.write_text(module.read_text().replace("/ 255", "/ 25.5"))
    assert study_copy.repro("results") == ["check", "templates@orl-pixels", "results"]
    assert study_copy.results().one(system="pixels", metric="threshold").value == pytest.approx(10 * before)


@pytest.mark.slow
def test_alpha_on_a_branch_shows_in_the_diffs(study_copy):
    study_copy.run("git", "checkout", "-b", "alpha")
    study_copy.set(methods={"landmark": {"kind": "landmark", "alpha": 0.2}, "unmorphed": {}})
    assert "portraits@orl" not in study_copy.repro()
    diff = json.loads(study_copy.run("dvc", "metrics", "diff", "--json").stdout)["reports/metrics.json"]
    assert diff["orl.landmark.dlib.prodavg_mmpmr"]["diff"] < -10
    assert "orl.dlib.fnmr" not in diff
    plots = json.loads(study_copy.run("dvc", "plots", "diff", "--json").stdout)["data"]
    assert any("orl-dlib-digital-digital-landmark" in name for name in plots)


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 3])
def test_a_forced_rerun_gives_the_same_bytes(study_copy, workers):
    study_copy.repro("--force", "--single-item", "report")  # now with the commit in it
    before = study_copy.outputs()
    shutil.rmtree(study_copy.folder / ".morphkit/cache")
    assert "templates@orl-dlib" in study_copy.repro("--force", env={**os.environ, "MORPHKIT_WORKERS": str(workers)})
    assert study_copy.outputs() == before


@pytest.mark.slow
def test_a_removed_entry_leaves_the_results(study_copy):
    study_copy.set(media={}, methods={"landmark": {}}, recognizers={"lbp": {}}, evaluation={"fmr_percent": 0.1})
    study_copy.repro()
    results = study_copy.results()
    assert results.scenarios() == SCENARIOS[:1]
    assert set(results.distinct("system")) == {"lbp", ""} and "unmorphed" not in results.distinct("method")
    assert results.one(metric="prodavg_mmpmr").value is None
    assert "needs at least 1,000 non-mated scores" in (study_copy.folder / "reports/index.html").read_text()
