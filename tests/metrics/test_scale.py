"""Studies that are too large to keep every score, against ones that keep them all. The limits are set low for it."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import polynomial_kernel

from morphkit.datasets.pairs import PairRule, pairs_by_rule
from morphkit.evaluation import all_pairs, export
from morphkit.evaluation.all_pairs import AllPairs, Photos
from morphkit.evaluation.revisions import Revision
from morphkit.evaluation.summary import Summary
from morphkit.metrics import thinning
from morphkit.metrics.bootstrap import draw_subjects
from morphkit.metrics.fidelity import FeatureSet
from morphkit.metrics.scenario import Comparisons
from morphkit.metrics.tally import equal_error_rate
from morphkit.pipeline.stages import results
from morphkit.scores.lists import read_scores
from morphkit.scores.morph_files import read_morph_scores
from morphkit.study import comparisons
from morphkit.study.layout import measurements
from morphkit.study.plan import DIGITAL_SCENARIO, ComparisonPlan
from morphkit.study.templates import System
from morphkit.tables import text_cell, write_rows
from tests.metrics.made_up import write_study

SUBJECTS, KEPT, ROWS = 300, 10_000, 3000
SCORES = Path("data/results/d/scores/digital-digital")


@pytest.mark.parametrize("seed", range(6))
def test_thinned_scores_against_all_of_them(seed, monkeypatch):
    monkeypatch.setattr(thinning, "BEST_KEPT", 2000)
    monkeypatch.setattr(all_pairs, "_TILE", 37)
    rng, count = np.random.default_rng(seed), 150
    faces, roles = rng.normal(size=(count, 8)), []
    for size in (170, 260):  # some subjects have several photos, and some none
        who = rng.integers(count, size=size)
        templates = (faces[who] + rng.normal(size=(size, 8))).round(3 * (seed % 2)).astype(np.float32)  # with ties
        templates[rng.random(size) < 0.05] = np.nan
        roles.append(Photos(templates, who))
    cells, allowed = rng.integers(3, size=count), np.array([[1, 1, 0], [1, 0, 0], [0, 0, 1]], bool) | (seed < 2)
    scores = -np.linalg.norm(roles[0].templates[:, None].astype(float) - roles[1].templates, axis=2).astype(np.float32)
    who = np.stack(np.meshgrid(roles[0].subjects, roles[1].subjects, indexing="ij"), -1).reshape(-1, 2)
    draws = draw_subjects(count, draws=50, seed=seed)
    mated, every = Comparisons(scores.ravel(), who).within(cells, allowed).tallies(draws)
    own, kept = AllPairs(*roles, "euclidean", cells, allowed).tallies(draws)

    assert len(kept.values) < every.count / 2 and (own.count, own.failures) == (mated.count, mated.failures)
    assert (kept.count, kept.failures, kept.subjects) == (every.count, every.failures, every.subjects)
    assert np.array_equal(kept.total, every.total)
    for percent in (0.1, 1):
        assert np.array_equal(kept.threshold_at(percent), at := every.threshold_at(percent))
        assert np.array_equal(kept.above(at), every.above(at))
    bound = thinning.fmr_error_bound(every.count)
    for percent in (5, 20, 50, 90):
        at = kept.threshold_at(percent)
        assert 0 <= kept.percent_above(at)[0] - every.percent_above(at)[0] <= bound
        assert every.percent_above(at)[0] <= percent
    assert abs(equal_error_rate(own, kept)[0] - equal_error_rate(mated, every)[0]) <= bound + 100 / mated.count


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    """The folders of one study with every score kept, and with few."""
    folders = [tmp_path_factory.mktemp(name) for name in ("whole", "thinned")]
    with pytest.MonkeyPatch.context() as patch:
        for folder in folders:
            patch.chdir(folder)
            evaluation = "draws: 100, also_fmr_percent: [1]"
            write_study(SUBJECTS, 1000, size=32, probes=2, noise=1.2, failing=0.02, evaluation=evaluation)
            results.run()
            patch.setattr(thinning, "BEST_KEPT", KEPT)
            patch.setattr(all_pairs, "_TILE", 100)
            patch.setattr(export, "MAX_ROWS", ROWS)
            patch.setattr(export, "SAMPLE_ROWS", 2000)
    return folders


def test_a_thinned_study_has_the_same_figures(studies):
    for name in ("results.csv", "groups.csv"):
        whole, thinned = (pd.read_csv(folder / "reports" / name) for folder in studies)
        is_bound = thinned["metric"] == "fmr_error_bound"
        exact = [
            each[~each["metric"].isin(["eer", "fmr_error_bound"])].to_csv(index=False) for each in (whole, thinned)
        ]
        assert exact[0] == exact[1] and is_bound.sum() == (name == "results.csv")
    whole, thinned = (pd.read_csv(folder / "reports/results.csv").set_index("metric") for folder in studies)
    assert whole["value"]["eer"] > 100 * KEPT / whole["n"]["fmr"]  # past the scores that are kept exactly
    error = thinned.loc["eer", ["value", "lo", "hi"]] - whole.loc["eer", ["value", "lo", "hi"]]
    assert abs(error["value"]) <= thinned["value"]["fmr_error_bound"] + 100 / whole["n"]["eer"]
    assert error.abs().max() < 0.1 * (whole["hi"]["eer"] - whole["lo"]["eer"])


def test_a_thinned_study_has_the_same_curves(studies):
    whole, thinned = (Summary.read(folder / "data/results/d") for folder in studies)
    assert not whole.thinning_note and "thinned" in thinned.thinning_note
    (one,), (other,) = whole.curves, thinned.curves
    assert sum(one.counts["non-mated"]) == sum(other.counts["non-mated"]) == thinned.most_thinned
    assert one.mmpmr["blend"][:-1] == other.mmpmr["blend"][:-1]  # the last is at an FMR of 10%
    assert [point for point in one.det if point[0] < 5] == [point for point in other.det if point[0] < 5]
    fmr, fnmr = np.transpose(other.det)
    assert np.abs(np.interp(fmr, *np.transpose(one.det)) - fnmr)[fmr > 5].max() < 1


def test_large_exports_are_readable_and_say_what_they_lack(studies):
    whole, thinned = (folder / SCORES for folder in studies)
    assert not (whole.parent / "README.txt").exists() and (whole / "morphs/blend.csv").exists()
    notes = (thinned.parent / "README.txt").read_text()
    assert "made_up-sample.csv" in notes and "map/blend/" in notes
    tables = [file for file in thinned.rglob("*") if file.suffix in (".csv", ".txt")]
    assert sorted(file.name for file in tables) == ["made_up-sample.csv", "made_up.txt"]
    assert all(file.read_text().count("\n") <= ROWS for file in tables)
    sample = thinned / "verification/made_up-sample.csv"
    assert set(sample.read_text().splitlines()) < set((whole / "verification/made_up.csv").read_text().splitlines())
    assert np.bincount(read_scores(sample).positive).tolist() == [2000, 2 * SUBJECTS]
    thresholds = {name: tuple(each) for name, each in json.loads((thinned / "thresholds.json").read_text()).items()}
    short, long = (read_morph_scores(each, thresholds) for each in (thinned / "map/blend", whole / "morphs/blend.csv"))
    np.testing.assert_array_equal(short["made_up"].scores, long["made_up"].scores)


def test_diff_counts_kept_scores_on_fewer_subjects(studies, monkeypatch):
    common, draws, found = [f"s{at}" for at in range(SUBJECTS - 1, 40, -1)], draw_subjects(SUBJECTS - 41, draws=50), []
    for folder in studies:
        monkeypatch.chdir(folder)
        mated, others = Revision().bona_fides("d", "made_up", DIGITAL_SCENARIO, True).among(common).tallies(draws)
        found.append([at := others.threshold_at(0.1), others.total, mated.percent_not_above(at)])
    np.testing.assert_array_equal(*found)


def test_a_closed_system_with_too_many_scores_to_export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(export, "MAX_ROWS", 1000)
    write_study(60, 100, size=8, evaluation="draws: 100, fmr_percent: 1")
    plan = ComparisonPlan.read("d")
    pairs = comparisons.all_pairs(plan, comparisons.ImageList(plan), 2000, 0)
    system, folder = System("command", None, "its own", non_mated=2000), measurements("d", "templates", "made_up")
    comparisons.write_scores(folder, system, pairs, np.random.default_rng(0).random(len(pairs)), {})
    results.run()
    assert np.bincount(read_scores(SCORES / "verification/made_up-sample.csv").positive).tolist() == [937, 60]
    _, others = Revision().bona_fides("d", "made_up", DIGITAL_SCENARIO, True).listed.tallies()
    stated = pd.read_csv("reports/results.csv").set_index("metric").loc["threshold"]
    assert (others.count, others.threshold_at(1)[0]) == pytest.approx((stated["n"], stated["value"]))


@pytest.mark.parametrize("separator", [",", "\t"])
def test_exported_names_are_quoted_as_in_any_table(separator, tmp_path):
    names = ["plain", "a,b", "a\tb", 'say "x"', "two\nlines", "=1+1", "# one", "Zoë"]
    write_rows(tmp_path / "row", [[*map(text_cell, names), 1]], separator=separator)
    assert "".join(export._cell(name, separator) for name in names) + "1\n" == (tmp_path / "row").read_text("utf-8")


@pytest.mark.parametrize("seed", range(3))
def test_kid_from_some_pairs_is_within_its_bound(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(0.1, 1, (1501, 16)).repeat(2, 0)[:2500], rng.normal(size=(1100, 16))
    within = [polynomial_kernel(x)[~np.eye(len(x), dtype=bool)].mean() for x in (a, b)]
    exact = sum(within) - 2 * polynomial_kernel(a, b).mean()
    first, second = (FeatureSet(x.__getitem__, np.arange(len(x)), 700**2, seed) for x in (a, b))
    kid, bound = first.kernel_distance(second)
    assert 0 < abs(kid - exact) < bound < exact / 2


def test_pairing_in_blocks_against_brute_force():
    rng = np.random.default_rng(0)
    genders, places = rng.choice(["f", "m", ""], 600), rng.integers(200, size=600).astype(float)
    places[:5] = np.nan
    subjects = {at: {"gender": gender, "ethnicity": ""} for at, gender in enumerate(genders.tolist())}
    allowed = [(a, b) for a, b in combinations(subjects, 2) if {genders[a], genders[b]} != {"f", "m"}]
    assert pairs_by_rule(PairRule(), subjects, seed=0) == allowed
    drawn = np.sort(np.random.default_rng(1).choice(len(allowed), 500, replace=False))
    assert pairs_by_rule(PairRule(rule="sample", count=500), subjects, seed=1) == [allowed[at] for at in drawn]
    distances, partners = np.abs(places[:, None] - places), {}
    for pair in (pair for pair in allowed if min(pair) >= 5):
        for a, b in (pair, pair[::-1]):
            partners.setdefault(a, []).append((distances[a, b], b))
    nearest = {tuple(sorted((a, b))) for a, own in partners.items() for _, b in sorted(own)[:3]}
    assert pairs_by_rule(PairRule(rule="similar", count=3), subjects, seed=0, likeness=-distances) == sorted(nearest)
