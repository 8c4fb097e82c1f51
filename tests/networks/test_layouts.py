"""The other ways in which the recognisers' makers and their users save the same weights."""

from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from morphkit import MorphkitError, load_recognizer
from morphkit.files import sha256
from morphkit.networks.checkpoints import read_checkpoint, tensors_under
from morphkit.settings import options_of
from morphkit.study.stamps import named_paths
from tests.networks.fill import image

CROPS = np.stack([image(f"face{at}", 112) for at in range(2)])
REPOSITORY = "minchul/cvlface_adaface_ir101_ms1mv2"


def cvlface(path, checkpoint, prefix="model.net."):
    state = tensors_under(read_checkpoint(checkpoint), "state_dict", "model.")
    save_file({prefix + key: tensor.clone() for key, tensor in state.items()}, path)
    return path


@pytest.mark.parametrize("prefix", ["net.", "model.net.", "module.net."])
def test_cvlface_takes_rgb_where_the_older_files_take_bgr(weights, tmp_path, prefix):
    templates = load_recognizer("adaface", cvlface(tmp_path / "model.safetensors", weights["adaface"], prefix)).embed(
        CROPS
    )
    older = load_recognizer("adaface", weights["adaface"])
    assert (templates == older.embed(CROPS[..., ::-1])).all() and (templates != older.embed(CROPS)).any()


@pytest.mark.parametrize("kind", ["arcface", "elasticface", "adaface", "magface"])
def test_a_file_saved_from_several_gpus_gives_the_same_templates(weights, tmp_path, kind):
    content = read_checkpoint(weights[kind])
    state = {f"module.{key}": tensor for key, tensor in content.get("state_dict", content).items()}
    torch.save({"state_dict": state} if "state_dict" in content else state, path := tmp_path / "parallel.pth")
    assert (load_recognizer(kind, path).embed(CROPS) == load_recognizer(kind, weights[kind]).embed(CROPS)).all()


def test_cvlface_by_name_comes_from_the_hubs_cache(weights, tmp_path, monkeypatch):
    folder = tmp_path / f"models--{REPOSITORY.replace('/', '--')}"
    for name in ("refs", "snapshots/abc"):
        (folder / name).mkdir(parents=True)
    (folder / "refs/main").write_text("abc")
    file = cvlface(folder / "snapshots/abc/model.safetensors", weights["adaface"])
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)
    by_name = load_recognizer("adaface", Path(REPOSITORY), sha256=sha256(file))
    assert (by_name.embed(CROPS) == load_recognizer("adaface", str(file)).embed(CROPS)).all()
    assert options_of(by_name)["weights"] == REPOSITORY and not list(named_paths(by_name))
    assert options_of(load_recognizer("adaface", file))["weights"] == str(file)
    with pytest.raises(MorphkitError, match="not the expected file; its SHA-256"):
        load_recognizer("adaface", REPOSITORY, sha256="0" * 64).embed(CROPS)
