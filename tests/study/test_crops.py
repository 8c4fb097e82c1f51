import shutil
from pathlib import Path

import numpy as np
import pytest

from morphkit.errors import SampleError
from morphkit.files import sha256
from morphkit.pipeline.stages import media
from morphkit.study import crops
from morphkit.study.components import load_study
from tests.support import tiny_study


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tiny_study(tmp_path / "study", recognizers={"lbp": {}, "arcface": {}}).folder)
    return crops.ImageWriter(load_study())


def test_a_crop_made_while_writing_is_the_files_own(write, portraits, tmp_path, monkeypatch):
    searches, find_face = [], crops.find_face
    monkeypatch.setattr(
        crops, "find_face", lambda image, finder, alone: searches.append(1) or find_face(image, alone=alone)
    )
    write(file := tmp_path / "face.png", portraits[0].image, {})
    kept = {each.alignment: each.cache.get(sha256(file)) for each in write.crops}
    assert len(searches) == 1 and list(kept) == ["arcface", "dlib"]
    monkeypatch.setenv("MORPHKIT_CACHE", str(tmp_path / "empty"))
    for alignment, crop in kept.items():
        assert np.array_equal(crops.Crops(alignment, "dlib").load(file, sha256(file)), crop)
    assert len(searches) == 2


def test_an_image_without_a_face_is_written_and_fails_to_acquire(write, tmp_path):
    write(file := tmp_path / "wall.png", np.full((300, 300, 3), 200, np.uint8), {})
    with pytest.raises(SampleError, match="no face found"):
        crops.Crops("dlib", "dlib").load(file, sha256(file))


def test_a_medium_must_return_a_colour_image(study_copy):
    (study_copy.folder / "inputs/grey.py").write_text(
        "class Grey:\n    def apply(self, image, rng):\n        return image[..., 0]\n"
    )
    study_copy.set(media={"simulated_grey": {"kind": "grey:Grey"}})
    message = study_copy.run("morphkit", "stage", "media", "orl", "simulated_grey", ok=False).stderr
    assert message == "morphkit: simulated_grey must return a uint8 image of H x W x 3, not uint8 (300, 300)\n"


def test_a_medium_makes_only_the_images_that_it_has_not_made_before(study_copy, monkeypatch):
    monkeypatch.chdir(study_copy.folder)
    monkeypatch.setenv("MORPHKIT_WORKERS", "1")
    before, made, apply = study_copy.outputs(), [], media._Apply._apply
    monkeypatch.setattr(media._Apply, "_apply", lambda self, file, data: made.append(file) or apply(self, file, data))
    media.run("orl", "simulated")
    assert not made and study_copy.outputs() == before
    first, second, *_ = sorted(Path("data/images/orl/digital/landmark").glob("*.png"))
    shutil.copy(second, first)
    media.run("orl", "simulated")
    assert made == [f"landmark/{first.name}"]
    study_copy.set(seed=1)
    media.run("orl", "simulated")
    assert len(made) == 1 + len(list(Path("data/images/orl/simulated").rglob("*.png")))
