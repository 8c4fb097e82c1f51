import numpy as np
import pytest
from ruamel.yaml import YAML

from morphkit.clouds.ply import write_ply
from morphkit.faces3d.depth_maps import read_depth
from morphkit.faces3d.sculpted import sculpted_head
from morphkit.morph3d import bcpd
from morphkit.pipeline.stages import clouds, morphs3d, pairs
from morphkit.registration.bcpd import solve
from morphkit.study.image_sets import read_set
from tests.clouds.heads import random_head, scanned
from tests.support import ROOT


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_batched_registration_gives_a_study_the_same_morphs(tmp_path, monkeypatch, device):
    """With no GPU, torch's CPU stands in for it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MORPHKIT_WORKERS", "1")
    monkeypatch.setattr(bcpd, "solve", lambda problems, options, asked: solve(problems, options, asked and device))
    rng, yaml = np.random.default_rng(0), YAML(typ="safe")
    for subject, count in (("a", 2), ("b", 1), ("c", 2)):
        head = random_head(sculpted_head(), rng)
        for number in range(count):
            write_ply(tmp_path / f"inputs/scans/{subject}/{number}.ply", scanned(head, 4000, rng), {})
    sections = {
        "datasets3d": {"own": {"kind": "folder", "path": "inputs/scans", "spacing": 2.5}},
        "methods3d": {"single": {"kind": "bcpd"}, "batched": {"kind": "bcpd", "device": "cuda"}},
    }
    yaml.dump(yaml.load(ROOT / "params.yaml") | sections, tmp_path / "params.yaml")
    clouds.run("own")
    pairs.run("own")
    for method in sections["methods3d"]:
        morphs3d.run("own", method)
    assert [entry.failure for entry in read_set("own", "batched")] == [
        "b has no usable probe",
        "",
        "b has no usable probe",
    ]
    views = tmp_path / "data/images/own/digital"
    single, batched = (read_depth(views / method / "a+c.depth.png") for method in sections["methods3d"])
    assert np.nanmean(np.abs(single - batched)) < 0.05
