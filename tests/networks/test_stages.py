"""The pairs and morphs stages, run in this process."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from morphkit import MorphkitError
from morphkit.faces.detect import find_face, find_landmarks
from morphkit.faces.ffhq import ffhq_crop
from morphkit.images import read_image, read_origin
from morphkit.morph2d.dim import DimMorpher
from morphkit.pipeline.stages import morphs, pairs, portraits, raw
from morphkit.study.image_sets import read_set
from morphkit.tables import read_own_table
from tests.lab.test_cluster import cluster, nodes  # noqa: F401
from tests.networks.trees import encoded, put
from tests.support import Study

IMAGES = Path("data/images/orl/digital")
DATASET = {"kind": "orl", "subjects": 4, "photos": 2}
DIM = {"kind": "dim", "weights": "inputs/last.ckpt", "encode_steps": 2, "decode_steps": 2, "variant": "diffae"}
DIM["restricted"] = False


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, weights):
    study = Study.small(tmp_path_factory.mktemp("stages") / "study", datasets={"orl": DATASET}, methods={"dim": DIM})
    shutil.copy(weights["dim"], study.folder / "inputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(study.folder)
        for stage in (raw, portraits, pairs):
            stage.run("orl")
    return study


@pytest.fixture
def study(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared.folder, tmp_path / "study", symlinks=True))
    return Study(Path.cwd())


@pytest.fixture
def work(monkeypatch):
    """Counts faces inverted and morphs decoded, and interrupts at `stop`."""
    counts = {"_invert": 0, "_decode": 0, "stop": None}

    def counted(name, real):
        def method(self, batch):
            if (name, counts[name]) == counts["stop"]:
                raise KeyboardInterrupt
            counts[name] += len(batch)
            return real(self, batch)

        return method

    monkeypatch.setenv("MORPHKIT_DEVICE", "cpu")
    for name in ("_invert", "_decode"):
        monkeypatch.setattr(DimMorpher, name, counted(name, getattr(DimMorpher, name)))
    return counts


def files(method):
    return {path.name: path.read_bytes() for path in (IMAGES / method).iterdir()}


def test_each_face_is_inverted_once_and_work_resumes(study, work):
    for work["stop"] in (("_invert", 3), ("_decode", 2)):
        with pytest.raises(KeyboardInterrupt):
            morphs.run("orl", "dim")
        assert not (IMAGES / "dim").exists()
    work["stop"] = None
    morphs.run("orl", "dim")
    assert (work["_invert"], work["_decode"]) == (4, 6)
    resumed = files("dim")
    shutil.rmtree(".morphkit/cache")
    morphs.run("orl", "dim")
    assert files("dim") == resumed
    origin = read_origin(IMAGES / "dim/s1+s2.png")
    assert origin["morph"] and origin["contributors"] == ["s1", "s2"] and origin["settings"]["precision"] == "float32"


def test_what_is_redone_after_a_change(study, work):
    morphs.run("orl", "dim")
    study.set(methods={"dim": DIM | {"alpha": 0.3}})
    morphs.run("orl", "dim")
    assert (work["_invert"], work["_decode"]) == (4, 12)
    with Path(DIM["weights"]).open("ab") as file:
        file.write(b"\0")
    morphs.run("orl", "dim")
    assert (work["_invert"], work["_decode"]) == (8, 18)


@pytest.mark.slow
def test_a_ray_cluster_makes_the_same_morphs(study, cluster, monkeypatch):  # noqa: F811
    monkeypatch.setenv("MORPHKIT_WORKERS", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # as on Ray's workers
    study.run("morphkit", "stage", "morphs", "orl", "dim")
    here = files("dim")
    shutil.rmtree(".morphkit/cache")
    monkeypatch.setenv("MORPHKIT_RAY", cluster)
    study.run("morphkit", "stage", "morphs", "orl", "dim")
    assert files("dim") == here


def test_the_estimate_comes_before_the_work(study, work, monkeypatch, capsys):
    monkeypatch.setattr("morphkit.morph2d.dim.seconds_of", lambda _: 1800)
    work["stop"] = ("_invert", 0)
    with pytest.raises(KeyboardInterrupt):
        morphs.run("orl", "dim")
    assert "Inverting 4 faces and decoding 6 morphs will take about 12 hours" in capsys.readouterr().err


def test_others_morphs_are_framed_marked_and_accounted_for(study):
    original = IMAGES / "bona_fide/s2_1.png"
    landmarks = np.load(original.with_suffix(".npy"))
    tight = encoded(ffhq_crop(read_image(original), landmarks, 512), "JPEG")
    for name in ("s1_s2", "s2_1_s3_1_alpha0.5", "s1_2_s3_1", "s3_s3", "s1_s9"):
        put(Path(f"inputs/theirs/{name}.jpg"), tight)
    put(Path("inputs/theirs/s1_s4.jpg"), tight[:2000])
    study.set(methods={"theirs": {"kind": "imported", "paths": {"orl": "inputs/theirs"}}})
    morphs.run("orl", "theirs")
    entries = {entry.name.removesuffix(".jpg"): entry for entry in read_set("orl", "theirs")}
    reasons = {"s1_2_s3_1": "s1_2, which is a probe", "s3_s3": "itself", "s1_s9": "gives 1", "s1_s4": "truncated"}
    assert all(reason in entries.pop(name).failure for name, reason in reasons.items())
    assert len(entries) == 2
    for entry in entries.values():
        origin, image = read_origin(IMAGES / entry.file), read_image(IMAGES / entry.file)
        assert origin["morph"] and origin["contributors"] == [entry.subject, entry.partner]
        assert image.shape == (300, 300, 3) and np.abs(find_landmarks(image, find_face(image)) - landmarks).mean() < 2
    study.set(methods={"theirs": {"kind": "imported", "paths": {"olr": "inputs/theirs"}}})
    with pytest.raises(MorphkitError, match="did you mean 'orl'"):
        morphs.run("orl", "theirs")


def test_pairs_follow_others_morphs_where_they_are_there(study, capsys):
    study.set(datasets={"orl": DATASET | {"pairs": {"morphs": "inputs/theirs"}}})
    pairs.run("orl")
    assert "inputs/theirs is not there, so the pairs come from `rule: all`\nPairs: 6" in capsys.readouterr().err
    for name in ("s3_s1.jpg", "s3_s1.png", "s2_s2.jpg"):
        put(Path("inputs/theirs", name), b"")
    pairs.run("orl")
    assert read_own_table(Path("data/pairs/orl.csv")) == [{"subject_a": "s3", "subject_b": "s1"}]
    said = capsys.readouterr().err
    assert "s2_s2.jpg: it pairs a subject with itself" in said and "1 repeat a pair" in said
