"""Bad files get one line that names them. No code in a file runs, and no network runs half loaded."""

import os
import pickle
import re
import shutil

import numpy as np
import pytest
import torch

from morphkit import MorphkitError, load_recognizer
from morphkit.morph2d.dim import DimMorpher
from morphkit.morph2d.stylegan2 import StyleGan2Morpher
from morphkit.networks.checkpoints import read_checkpoint
from tests.networks.containers import save_lightning, save_nvidia, save_recognizer, small_recognizer_state
from tests.networks.fill import image

CROPS = np.stack([image(f"face{at}", 112) for at in range(5)])
RECOGNIZERS = ["arcface", "elasticface", "adaface", "magface"]
KINDS = [*RECOGNIZERS, "dim", "stylegan2"]


def load(kind, path):
    morphers = {"dim": DimMorpher, "stylegan2": StyleGan2Morpher}
    return (morphers[kind](weights=path) if kind in morphers else load_recognizer(kind, path)).network


def refusal(kind, path):
    with pytest.raises(MorphkitError) as caught:
        load(kind, path)
    message = str(caught.value)
    assert message.startswith(f"{path}: ") and "\n" not in message
    return message


@pytest.mark.parametrize("kind", KINDS)
def test_a_missing_file_says_where_to_get_it(kind, tmp_path):
    assert re.search("no such file.*https://", refusal(kind, tmp_path / "absent.pth"))


@pytest.mark.parametrize("kind", KINDS)
def test_truncated_files_and_saved_web_pages(kind, weights, tmp_path):
    data, path = weights[kind].read_bytes(), tmp_path / "download.pth"
    for content in (b"", data[:100], data[: len(data) // 2], data[:-30], b"<!DOCTYPE html><title>Quota exceeded"):
        path.write_bytes(content)
        assert re.search("expected .*, but it is truncated", refusal(kind, path))
    assert "it is a folder" in refusal(kind, tmp_path)


@pytest.mark.parametrize("kind", KINDS)
def test_another_networks_file(kind, weights):
    for other in set(weights) - {kind} - ({"arcface", "elasticface"} if kind in RECOGNIZERS[:2] else set()):
        message = refusal(kind, weights[other])
        assert "expected" in message and (other in message.split("but")[-1] or {kind, other} - set(RECOGNIZERS))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda state: state.pop("layer2.1.prelu.weight"), "lacks layer2.1.prelu.weight"),
        (
            lambda state: [state.pop(key) for key in list(state) if key.startswith("layer3.1.")],
            "fit none of the depths",
        ),
        (lambda state: state.update({"layer1.0.se.weight": torch.ones(1)}), "also holds layer1.0.se.weight"),
        (lambda state: state.update({"fc.bias": torch.ones(3)}), "fc.bias has the shape (3,), not (64,)"),
        (lambda state: state["bn1.bias"].fill_(torch.nan), "bn1.bias does not hold finite"),
    ],
)
def test_nothing_loads_in_part(change, reason, tmp_path):
    change(state := small_recognizer_state("arcface"))
    assert reason in refusal("arcface", save_recognizer(tmp_path / "backbone.pth", "arcface", state))


@pytest.mark.parametrize(("kind", "entry"), [("dim", "state_dict"), ("stylegan2", "g_ema"), ("adaface", "state_dict")])
def test_any_missing_layer_is_noticed(kind, entry, weights, tmp_path):
    state = dict(read_checkpoint(weights[kind])[entry])
    used = [key for key in state if not re.match(r"x_T|head\.|model\.(?!body|\w+_layer)|.*tracked$", key)]
    for key in np.random.default_rng(0).choice(used, 6):
        layer = key.rpartition(".")[0]
        torch.save(
            {entry: {name: state[name] for name in state if name.rpartition(".")[0] != layer}}, tmp_path / "less"
        )
        assert "expected" in refusal(kind, tmp_path / "less")


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_code_in_a_checkpoint_never_runs(tmp_path):
    trap = MakesAFolder(tmp_path / "ran")
    torch.save({"state_dict": {}, "extra": trap}, tmp_path / "new.pth")
    torch.save({"state_dict": {}, "extra": trap}, tmp_path / "old.pth", _use_new_zipfile_serialization=False)
    (tmp_path / "network.pkl").write_bytes(pickle.dumps((trap, trap, trap)))
    for kind in ("adaface", "dim", "stylegan2"):
        for name in ("new.pth", "old.pth", "network.pkl"):
            message = refusal(kind, tmp_path / name)
    assert re.search(r"would run \w+\.mkdir", message) and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_nvidias_pickle_in_any_protocol_and_cut_short(protocol, tmp_path):
    names = [{"variable": "mapping/Dense0/weight", "key": "w", "shape": (4, 4), "conversion": "transpose"}]
    path = save_nvidia(tmp_path / "network.pkl", {"w": torch.eye(4)}, names, protocol)
    assert "it lacks to_rgb1.conv.weight" in refusal("stylegan2", path)
    path.write_bytes(path.read_bytes()[:-20])
    assert "truncated" in refusal("stylegan2", path)


def test_the_forms_in_which_official_files_circulate(weights, tmp_path):
    def embed(kind, path):
        return load_recognizer(kind, path).embed(CROPS)

    old = {key: value for key, value in small_recognizer_state("arcface").items() if "tracked" not in key}
    torch.save(old, tmp_path / "old.pth", _use_new_zipfile_serialization=False)
    assert np.array_equal(embed("arcface", tmp_path / "old.pth"), embed("arcface", weights["arcface"]))
    state = small_recognizer_state("magface")
    parallel = {key.replace("features.module.", "module.features."): state[key] for key in state}
    save_lightning(tmp_path / "parallel.pth", {**parallel, "module.fc.weight": torch.ones(64, 9)})
    assert np.array_equal(embed("magface", tmp_path / "parallel.pth"), embed("magface", weights["magface"]))


def test_a_loaded_network_does_not_lean_on_its_file(weights, tmp_path):
    recognizer = load_recognizer("arcface", shutil.copy(weights["arcface"], tmp_path))
    before = recognizer.embed(CROPS)
    recognizer.weights.write_bytes(bytes(recognizer.weights.stat().st_size))
    assert np.array_equal(recognizer.embed(CROPS), before)


@pytest.mark.parametrize("kind", RECOGNIZERS)
def test_a_template_does_not_depend_on_its_batch(kind, weights):
    recognizer = load_recognizer(kind, weights[kind])
    assert np.array_equal(recognizer.embed(CROPS)[3:], recognizer.embed(CROPS[3:]))
    assert recognizer.embed(CROPS[:0]).shape == (0, 64)


def test_mirroring_adds_the_raw_vectors(weights):
    plain, mirrored = (load_recognizer("adaface", weights["adaface"], mirror=mirror) for mirror in (False, True))
    total = plain.vectors(CROPS) + plain.vectors(CROPS[:, :, ::-1])
    assert np.allclose(mirrored.embed(CROPS), total / np.linalg.norm(total, axis=1, keepdims=True), atol=1e-6)


def test_an_overflow_is_not_a_failure_to_acquire(tmp_path):
    state = small_recognizer_state("arcface")
    state["conv1.weight"] *= 1e6
    recognizer = load_recognizer(
        "arcface", save_recognizer(tmp_path / "big.pth", "arcface", state), precision="float16"
    )
    with pytest.raises(MorphkitError, match="overflows in float16"):
        recognizer.embed(CROPS[:1])
