"""Past a stated limit, a refusal in one line, within 4 GB."""

import resource
import subprocess
from pathlib import Path

import pytest

from morphkit import MorphkitError, init_study
from morphkit.datasets.base import Sample
from morphkit.datasets.pairs import PairRule
from morphkit.pipeline.limits import check_pairs, check_size
from tests.support import Study, refusal


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30,) * 2)

    done = subprocess.run(["morphkit", *arguments], preexec_fn=cap, capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def test_rows_and_bytes(tmp_path):
    (rows := tmp_path / "rows.csv").write_text("label,score\n" + "1,0.5\n" * 3_000_001)
    assert "limit of 3,000,000 rows" in capped("metrics", "verification", rows)
    with (huge := tmp_path / "huge.txt").open("wb") as file:
        file.truncate(5 * 10**9)
    assert "limit of 300 MB" in capped("metrics", "verification", huge)


def test_pixels(tmp_path):
    (photo := tmp_path / "huge.ppm").write_bytes(b"P6 60000 60000 255\n")
    assert "limit of 120 megapixels" in capped("compare", photo, photo)


def photos(subjects, each):
    return [Sample(str(number // each), "", Path()) for number in range(subjects * each)]


def test_comparisons():
    check_size("big", photos(10_000, 6))
    with pytest.raises(MorphkitError, match="10,000 references against 60,000 probes"):
        check_size("big", photos(10_000, 7))
    with pytest.raises(MorphkitError, match="50,001 subjects"):
        check_size("big", photos(50_001, 1))


@pytest.mark.parametrize(
    ("each", "rule", "words"),
    [
        (2, {}, "big: 499,500 pairs"),
        (2, {"rule": "similar", "count": 500}, "at least 250,000 pairs"),
        (27, {"rule": "sample", "count": 200_000}, "up to 26 probes"),
    ],
)
def test_pairs(each, rule, words):
    check_pairs("big", photos(1000, 26), PairRule(rule="sample", count=200_000))
    with pytest.raises(MorphkitError, match=words):
        check_pairs("big", photos(1000, each), PairRule(**rule))


def test_a_list_of_pairs(tmp_path):
    rule = PairRule(file=tmp_path / "pairs.csv")
    check_pairs("big", photos(3, 2), rule)  # a missing file is for the stage `pairs` to report
    rule.file.write_text("a,b\n" + "0,1\n" * 200_001)
    with pytest.raises(MorphkitError, match="not 200,001"):
        check_pairs("big", photos(3, 2), rule)


@pytest.mark.slow
def test_too_many_pairs_are_refused_before_anything_is_copied(tmp_path):
    study = Study(init_study(tmp_path / "study"))
    study.keep_2d()
    study.set(datasets={"big": {"kind": "folder", "path": "inputs/big", "restricted": False}})
    for subject in range(700):
        (folder := study.folder / "inputs/big" / str(subject)).mkdir(parents=True)
        for name in ("a.jpg", "b.jpg"):
            (folder / name).write_bytes(b"never read")
    assert "244,650 pairs" in refusal("stage", "check", cwd=study.folder)
    assert not list(study.folder.glob(".*/**/a.jpg")) and not (study.folder / "data/raw").exists()
