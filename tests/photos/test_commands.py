import json
import sys

import numpy as np
import pytest

from morphkit import compare_photos, morph_photos, read_image
from morphkit.images import read_origin, write_image
from tests.support import refusal, run


@pytest.fixture
def photos(tmp_path, portraits):
    for name, image in {
        "a": portraits[0].image,
        "b": portraits[1].image,
        "wall": np.zeros((99, 99, 3), np.uint8),
    }.items():
        write_image(tmp_path / f"{name}.png", image, {})
    return tmp_path


def test_a_morph_lies_between_its_contributors(photos):
    run("morphkit", "morph", "a.png", "b.png", "-o", "new/m.png", "--alpha", 0.45, cwd=photos)
    origin = read_origin(photos / "new/m.png")
    assert (origin["morph"], origin["contributors"], origin["settings"]["alpha"]) == (True, ["a.png", "b.png"], 0.45)
    same = morph_photos(photos / "a.png", photos / "b.png", photos / "m.png", alpha=0.45)
    assert (same == read_image(photos / "new/m.png")).all()
    apart = json.loads(run("morphkit", "compare", "a.png", "b.png", "--json", cwd=photos).stdout)
    assert apart["higher_is_match"] is False
    assert all(
        0.1 < compare_photos(photos / "m.png", photos / name).score < apart["score"] for name in ("a.png", "b.png")
    )


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("morph a.png wall.png -o m.png", "wall.png: no face found"),
        ("morph a.png b.png -o a.png", "would overwrite"),
        ("morph a.png b.png -o m.bmp", "can record an image's origin"),
        ("morph a.png b.png -o m.png --alpha 2", "alpha"),
        ("morph a.png b.png -o m.png --method landmrk", "did you mean 'landmark'"),
        ("compare a.png absent.png", "absent.png: No such file"),
        ("init .", "not empty"),
        ("init new --study frl", "did you mean 'frll'"),
        ("init new --photos .", "give each subject a sub-folder"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(photos, command, cause):
    before = {path: path.read_bytes() for path in photos.iterdir()}
    assert cause in refusal(*command.split(), cwd=photos)
    assert {path: path.read_bytes() for path in photos.iterdir()} == before


def test_help_imports_nothing_heavy():
    done = run(sys.executable, "-X", "importtime", "-m", "morphkit", "--help")
    assert "compare" in done.stdout and not any(name in done.stderr for name in ("torch", "numpy", "pydantic"))
