import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from morphkit import MorphkitError, PhotoDetector
from morphkit.cli import app
from morphkit.detection.familiarity import Familiarity
from morphkit.images import write_image
from morphkit.tables import read_own_table
from tests.detection.plain import plain_eer
from tests.detection.test_detectors import TEXTURE_FEATURES, trained_file
from tests.support import run, save_photos

ELSEWHERE = Familiarity.of(np.random.default_rng(0).normal(0, 1e-3, (40, TEXTURE_FEATURES)))
OWN = """
class Brightness:
    def score(self, portraits):
        return portraits.mean((1, 2, 3)) / 255
class Pair:
    differential = True
    def score(self, portraits, lives):
        return abs(portraits / 255 - lives / 255).mean((1, 2, 3))
"""


@pytest.fixture(autouse=True)
def _folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder_detectors.py").write_text(OWN)
    save_photos(Path("a"), [1, 2, 3])
    trained_file(Path("d.safetensors"))


def detect(*arguments):
    return CliRunner().invoke(app, ["detect", *arguments], catch_exceptions=False).stdout


def test_every_file_is_a_row_with_its_score_or_its_reason():
    Path("a/=cut.png").write_bytes(Path("a/s1/1.png").read_bytes()[:200])
    Path("a/notes.txt").write_text("taken on Monday")
    write_image(Path("a/wall.png"), np.zeros((600, 600, 3), np.uint8), {})
    for _ in range(2):  # the second run finds its own output in the folder
        assert "6 of 9 files scored" in detect("a", "--detector", "d.safetensors", "--out", "a/scores.csv")
    rows = {row.pop("path"): row for row in read_own_table(Path("a/scores.csv"))}
    assert rows["a/wall.png"] == {"score": "", "failure": "no face found"}
    assert "not an image" in rows["a/notes.txt"]["failure"] and "damaged" in rows["a/=cut.png"]["failure"]
    assert float(rows["a/s2/3.png"]["score"]) == PhotoDetector("d.safetensors").detect("a/s2/3.png").score


def test_a_module_in_the_current_folder_is_found():
    assert "1 is a morph" in run("morphkit", "detect", "a/s1/1.png", "--detector", "folder_detectors:Brightness").stdout


def test_live_photos_are_matched_by_name():
    save_photos(Path("live"), [1, 2])
    Path("live/s1/1.png").rename("live/s1/1.PNG")
    Path("live/s2/3.png").write_text("")
    detect("a", "--detector", "folder_detectors:Pair", "--live", "live", "--out", "scores.csv")
    rows = read_own_table(Path("scores.csv"))
    assert [row["score"] for row in rows] == ["0.0"] * 3 + [""] * 3
    assert rows[3]["failure"].startswith("live photo: ") and rows[4]["failure"] == "no live photos of this name"


def test_an_unfamiliar_image_gets_no_score_unless_one_is_asked_for():
    trained_file(Path("d.safetensors"), familiarity=ELSEWHERE)
    assert detect("a/s1/1.png", "--detector", "d.safetensors").startswith("No score: the image is unlike")
    assert json.loads(detect("a/s1/1.png", "--detector", "d.safetensors", "--json"))["score"] is None
    found = PhotoDetector("d.safetensors", score_unfamiliar=True).detect("a/s1/1.png")
    assert found.unfamiliar and 0 < found.score < 1
    with pytest.raises(MorphkitError, match="no file got a score"):
        detect("a", "--detector", "d.safetensors", "--out", "scores.csv")
    assert all("unlike any image" in row["failure"] for row in read_own_table(Path("scores.csv")))


def test_two_folders_are_a_test_set():
    save_photos(Path("b"), [4, 6, 7, 10])
    trained_file(Path("d.safetensors"), familiarity=ELSEWHERE)
    command = "--detector", "d.safetensors", "--bona-fide", "a", "--morph", "b"
    found = json.loads(detect(*command, "--out", "scores.csv", "--plot", "det.pdf", "--json"))
    rows = read_own_table(Path("scores.csv"))
    good, bad = ([float(row["score"]) for row in rows if row["label"] == label] for label in ("bona fide", "morph"))
    assert found["d_eer"] == pytest.approx(plain_eer(good, bad)) and found["morphs"]["unfamiliar"] == 8
    assert found["apcer"] == pytest.approx(100 * np.mean(np.array(bad) <= 0.5))
    assert found["intervals"]["d_eer"][0] <= found["d_eer"] < found["intervals"]["d_eer"][1]
    assert found["apcer_at_bpcer_1"] is None and Path("det.pdf").read_bytes().startswith(b"%PDF")
    assert "D-EER" in detect(*command)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a"], "needs --out"),
        (["a", "--out", "a/s1/1.png"], "must end in .csv"),
        (["a/s1/1.png", "--out", "s.csv"], "--out is only for a folder"),
        (["--morph", "a"], "both --bona-fide and --morph"),
        (["--morph", "a", "--bona-fide", "a/s1"], "neither inside the other"),
        (["--morph", "a", "--bona-fide", "c"], "c: no such folder"),
        (["a", "--out", "s.csv", "--live", "a"], "takes no live photo"),
    ],
)
def test_mistakes_are_named(arguments, cause):
    with pytest.raises(MorphkitError, match=cause):
        detect("--detector", "d.safetensors", *arguments)
