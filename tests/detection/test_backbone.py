"""Needs only torch and timm, so that it runs on a bare GPU server."""

import numpy as np
import pytest

from morphkit.errors import MorphkitError

pytestmark = pytest.mark.slow  # importing timm takes seconds


def random_weights(model, path):
    import timm
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    network = timm.create_model(model).eval()
    save_file(network.state_dict(), path)
    return network


def features_of(model, weights, count=5):
    from morphkit.networks.backbone import load_backbone
    from morphkit.networks.batches import ready, run_batched

    network = ready(load_backbone(model, weights, 3))
    heads = np.random.default_rng(0).integers(256, size=(count, network.side, network.side, 3), dtype=np.uint8)
    return heads, run_batched(network, heads, cpu_batch=2)


@pytest.mark.parametrize("model", ["resnet18.a1_in1k", "vit_tiny_patch16_224"])
def test_features_are_means_of_timms_own_maps(model, tmp_path, monkeypatch):
    import torch
    from torchvision.transforms.functional import normalize, to_tensor

    monkeypatch.setenv("MORPHKIT_DEVICE", "cpu")
    network = random_weights(model, tmp_path / "w.safetensors")
    heads, found = features_of(model, tmp_path / "w.safetensors")
    images = normalize(
        torch.stack([to_tensor(head) for head in heads]), *map(network.pretrained_cfg.get, ("mean", "std"))
    )
    with torch.no_grad():
        last = network.forward_intermediates(images, indices=[2], intermediates_only=True)[0].mean((2, 3)).numpy()
    assert found[:, -2 * last.shape[1] : -last.shape[1]] == pytest.approx(last, abs=1e-4)
    assert np.array_equal(features_of(model, tmp_path / "w.safetensors", 1)[1], found[:1])


def test_other_weights_are_refused(tmp_path):
    random_weights("resnet10t", tmp_path / "w.safetensors")
    with pytest.raises(MorphkitError, match="not safetensors weights of a resnet18"):
        features_of("resnet18", tmp_path / "w.safetensors")
    with pytest.raises(MorphkitError, match="timm has no model 'resnet19'"):
        features_of("resnet19", tmp_path / "w.safetensors")


@pytest.mark.cuda
def test_cuda_agrees_with_the_cpu(tmp_path, monkeypatch):
    random_weights("resnet18", tmp_path / "w.safetensors")
    found = {}
    for device in ("cpu", "cuda"):
        monkeypatch.setenv("MORPHKIT_DEVICE", device)
        found[device] = features_of("resnet18", tmp_path / "w.safetensors")[1]
    assert found["cuda"] == pytest.approx(found["cpu"], abs=1e-5 * np.abs(found["cpu"]).max())
    assert np.array_equal(features_of("resnet18", tmp_path / "w.safetensors", 1)[1], found["cuda"][:1])


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_finetuning_learns_what_tells_the_classes_apart_and_nothing_from_shuffled_labels(device, tmp_path, monkeypatch):
    from morphkit.networks.batches import ready, run_batched
    from morphkit.networks.finetuning import finetune, restored, state_of, untrained

    monkeypatch.setenv("MORPHKIT_DEVICE", device)
    random_weights("resnet18", tmp_path / "w.safetensors")
    rng = np.random.default_rng(0)

    def batch(count, shuffled=False):
        is_blend, noise = np.arange(count) % 2 == 1, rng.integers(256, size=(2, count, 16, 16, 3), dtype=np.uint8)
        images = np.where(is_blend[:, None, None, None], noise[0] // 2 + noise[1] // 2, noise[0])
        return images, rng.permutation(is_blend) if shuffled else is_blend

    def accuracy(labels_shuffled):
        network = untrained("resnet18", tmp_path / "w.safetensors", 2)
        batches = (batch(16, labels_shuffled) for _ in range(50))
        weights, bias = finetune(network, batches, steps=50, rate=3e-2, bfloat16=False)
        images, is_blend = batch(200)
        logits = run_batched(ready(restored("resnet18", 2, state_of(network))), images) @ weights + bias
        return np.mean(np.where(is_blend, logits, -logits) > 1)

    assert accuracy(False) > 0.95 and accuracy(True) < 0.05
    with pytest.raises(MorphkitError, match="not those of a resnet18 with 3 stages"):
        restored("resnet18", 3, state_of(untrained("resnet18", None, 2)))
