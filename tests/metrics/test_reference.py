"""Other people's scores, with known answers."""

import json

import numpy as np
import pytest

from tests.support import run


def metrics(*arguments):
    return json.loads(run("morphkit", "metrics", *arguments, "--json").stdout)


@pytest.mark.parametrize("source", ["bob/dev-1", "bob/dev-2", "pyeer/exp1", "pyeer/exp2"])
def test_verification(shared, source):
    stem = shared / "reference/scores" / source
    expected = json.loads((stem.parent / "expected.json").read_text())[stem.name]
    files = [f"{stem}.txt"] if "bob" in source else ["--mated", f"{stem}_true.txt", "--non-mated", f"{stem}_false.txt"]
    for percent, point in expected.pop("at_fmr_percent").items():
        found = metrics("verification", *files, "--fmr-percent", percent)
        for name, value in {**expected, **point}.items():
            assert found[name] == pytest.approx(value, abs=1e-9), name


def test_morphs(shared):
    folder = shared / "reference/scores/map"
    expected = json.loads((folder / "expected.json").read_text())
    found = metrics("morphs", folder / "digital", "--thresholds", folder / "FRS_Info.json")
    assert (found["morphs"], found["map_counts"]) == (expected["morphs"], expected["map_counts"])
    assert found["gmap_mamf"] == pytest.approx(expected["gmap_mamf"], abs=1e-9)
    assert "intervals" not in found  # S1 and S2 name no subject
    for system, rates in expected["systems"].items():
        np.testing.assert_allclose([found["systems"][system][name] for name in rates], list(rates.values()), atol=1e-9)


@pytest.mark.parametrize("system", ["dlib", "lbp"])
def test_a_study_exports_the_scores_behind_its_results(small_study, system):
    folder = small_study.folder / "data/results/orl/scores/simulated-digital"
    results = small_study.results().where(enrolled="simulated", probe="digital", system=system)
    polarity = ["--distance"] * (system == "dlib")
    found = metrics("verification", folder / f"verification/{system}.csv", "--fmr-percent", 1, *polarity)
    for name in ("threshold", "fmr", "fnmr", "eer"):
        assert found[name] == pytest.approx(results.one(metric=name).value, abs=1e-7)
    assert found["intervals"]["eer"][0] <= found["eer"] < found["intervals"]["eer"][1]
    for scores in ("map/landmark", "morphs/landmark.csv"):
        found = metrics("morphs", folder / scores, "--thresholds", folder / "thresholds.json")["systems"][system]
        for name in ("minmax_mmpmr", "prodavg_mmpmr", "gmap_ma", "ftar"):
            assert found[name] == pytest.approx(results.one(method="landmark", metric=name).value, abs=1e-7)
