import numpy as np
import pytest

from morphkit import MorphkitError, verification
from morphkit.faces3d.depth_maps import read_depth, write_depth
from morphkit.faces3d.depth_views import simulated_map
from morphkit.faces3d.sculpted import sculpted_head
from morphkit.images import read_origin
from morphkit.recognition.depth import KINDS, Geometric, Led3D
from morphkit.recognition.scores import score_matrix
from morphkit.settings import build
from tests.clouds.heads import FACE, ict_model


def unseen_heads(model, count, seed=99):
    """count x 2 depth maps: neutral and smiling."""
    rng, expressions = np.random.default_rng(seed), np.array([(0, 0), (1, 0)])
    identities = rng.standard_normal((count, len(model.identity)))
    return np.array([[simulated_map(model, own, each, rng) for each in expressions] for own in identities])


def eer(recognizer, maps):
    scores = score_matrix(recognizer.embed(maps[:, 0]), recognizer.embed(maps[:, 1]), recognizer.metric)
    mated = np.eye(len(maps), dtype=bool)
    return verification(scores[mated], scores[~mated], higher_is_match=recognizer.metric == "cosine").eer


def trained(kind, identities, steps, path):
    from morphkit.networks.depth import save_network
    from morphkit.networks.depth_training import train_network

    network, losses = train_network(kind, list(identities), steps=steps, seed=0)
    path.write_bytes(save_network(network))
    return build(KINDS, kind, {"weights": path}), losses


@pytest.fixture(scope="module")
def maps():
    return unseen_heads(sculpted_head(), 20)


def test_the_geometric_matcher_sees_through_a_smile(maps):
    assert eer(Geometric(), maps) < 5


def test_the_geometric_distance_is_in_millimetres_and_ignores_pose(maps):
    depth = maps[0, 0]
    ripple = np.sqrt(2) * np.sin(np.arange(128) / 5)
    plain, tilted, rippled = Geometric().embed(np.array([depth, depth + 3 + 0.01 * np.arange(128), depth + ripple]))
    assert np.linalg.norm(tilted - plain) < 0.1
    assert np.linalg.norm(rippled - plain) == pytest.approx(1, abs=0.25)


def test_a_depth_file_keeps_depth_and_origin(maps, tmp_path):
    write_depth(tmp_path / "a.png", maps[0, 0], {"morph": True})
    np.testing.assert_allclose(read_depth(tmp_path / "a.png"), maps[0, 0], atol=0.003)
    assert read_origin(tmp_path / "a.png")["morph"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "steps"), [("led3d", 10), ("resnet34", 10), ("inception_v3", 3), ("vgg16", 3), ("mobilenet_v2", 3)]
)
def test_every_network_trains(maps, tmp_path, kind, steps):
    """The three deepest need hundreds of steps before their loss falls."""
    import torch

    from morphkit.networks.depth import DepthNetwork

    recognizer, losses = trained(kind, maps[:3], steps, tmp_path / "w.safetensors")
    assert np.isfinite(losses).all() and (steps < 10 or np.mean(losses[-3:]) < 0.8 * losses[0])
    torch.manual_seed(0)
    pairs = zip(DepthNetwork(kind).parameters(), recognizer.network.parameters(), strict=True)
    assert all(0 < (start - end.cpu()).abs().max() < 0.05 for start, end in pairs)
    templates = recognizer.embed(maps[3:5, 0])
    assert np.isfinite(templates).all() and (templates[0] != templates[1]).any()


@pytest.mark.cuda
def test_led3d_tells_unseen_heads_apart(shared, tmp_path):
    model = ict_model(shared, FACE)
    recognizer, _ = trained("led3d", unseen_heads(model, 300, seed=1), 200, tmp_path / "w.safetensors")
    assert eer(recognizer, unseen_heads(model, 100)) < 10


@pytest.mark.slow
def test_own_weights_load_and_wrong_ones_are_named(maps, tmp_path):
    import safetensors.torch
    import torch
    import torchvision

    stock, path = torchvision.models.mobilenet_v2(num_classes=7), tmp_path / "own.pth"
    torch.save({"state_dict": {f"module.{name}": value for name, value in stock.state_dict().items()}}, path)
    loaded = build(KINDS, "mobilenet_v2", {"weights": path}).network.backbone
    assert torch.equal(loaded.features[3].conv[0][0].weight.cpu(), stock.features[3].conv[0][0].weight)
    safetensors.torch.save_file({"a": torch.zeros(1)}, tmp_path / "new.safetensors", {"morphkit_depth_format": "2"})
    (tmp_path / "text.pth").write_text("weights")
    for name, message in [
        ("own.pth", "expected weights of led3d"),
        ("new.safetensors", "newer"),
        ("text.pth", "no PyTorch checkpoint"),
    ]:
        with pytest.raises(MorphkitError, match=message):
            Led3D(weights=tmp_path / name).embed(maps[0])
    with pytest.raises(MorphkitError, match="no public weights"):
        Led3D().embed(maps[0])
