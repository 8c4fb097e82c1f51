"""The generative paths work, not only run."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from morphkit import MorphkitError
from morphkit.device import default_device
from morphkit.faces.ffhq import ffhq_crop
from morphkit.morph2d.dim import DimMorpher, slerp
from morphkit.morph2d.stylegan2 import StyleGan2Morpher
from morphkit.networks.duration import announcing, on_the_cpu
from morphkit.networks.perceptual import load_perceptual
from morphkit.networks.projection import learning_rate, noise_penalty
from morphkit.networks.shrinking import Batches
from morphkit.networks.stylegan2 import upsample_by_phases, upsample_in_two_steps
from tests.networks.training import SIDE, trained_diffae


def apart(a, b):
    """In grey levels."""
    return np.sqrt(np.mean((a.astype(float) - b) ** 2))


def assert_between(morph, a, b):
    assert 0.3 * apart(a, b) < min(apart(morph, a), apart(morph, b))
    assert max(apart(morph, a), apart(morph, b)) < 0.8 * apart(a, b)


@pytest.fixture(scope="module")
def trained(portraits, tmp_path_factory):
    faces = np.stack([ffhq_crop(portrait.image, portrait.landmarks, SIDE) for portrait in portraits])
    return trained_diffae(tmp_path_factory.mktemp("trained") / "last.ckpt", faces), faces


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["dim", "fast_dim", "fast_dim_ode", "diffae"])
def test_dim_rebuilds_faces_and_morphs_between_them(trained, variant):
    weights, faces = trained
    morpher = DimMorpher(weights=weights, variant=variant, batch=3, precision="float32")
    a, b = morpher.invert(faces[:2])
    rebuilt_a, rebuilt_b, morph = morpher.generate([(a, a), (b, b), (a, b)])
    print(variant, [apart(*pair) for pair in [faces[:2], (rebuilt_a, faces[0]), (morph, faces[0]), (morph, faces[1])]])
    assert max(apart(rebuilt_a, faces[0]), apart(rebuilt_b, faces[1])) < 0.25 * apart(*faces[:2])
    assert_between(morph, *faces[:2])
    if variant == "dim":
        swapped = np.concatenate([b[: morpher.network.code], a[morpher.network.code :]])
        [other] = morpher.generate([(swapped, swapped)])
        assert apart(other, rebuilt_a) > 0.5, "the identity code has no effect"
        assert apart(other, faces[1]) < apart(rebuilt_a, faces[1])


@pytest.mark.slow
def test_projection_recovers_generated_images_and_morphs_between_them(weights):
    """On a GPU, in mixed precision."""
    files = {"weights": weights["stylegan2"], "vgg_weights": weights["vgg16"]}
    morpher = StyleGan2Morpher(**files, steps=150, stretch=False, batch=2)
    z = torch.tensor(np.random.default_rng(0).normal(size=(2, 16)), dtype=torch.float32, device=default_device())
    true, start = morpher.network.mapping(z).cpu().numpy(), morpher.projector.mean.cpu().numpy()
    *targets, first_guess = morpher.generate([(w, w) for w in (*true, start)])
    a, b = morpher.invert(targets)
    *rebuilt, morph = morpher.generate([(a, a), (b, b), (a, b)])
    for w, found, target, image in zip(true, (a, b), targets, rebuilt, strict=True):
        print(apart(image, target), apart(first_guess, target), np.linalg.norm(found - w), np.linalg.norm(start - w))
        assert apart(image, target) < 0.15 * apart(first_guess, target)
        assert np.linalg.norm(found - w) < 0.3 * np.linalg.norm(start - w)
    assert_between(morph, *targets)


def test_stylegan2_stretches_each_image_to_its_own_range(weights):
    w = np.ones(16, np.float32)
    [stretched], [clamped] = (
        StyleGan2Morpher(weights=weights["stylegan2"], stretch=stretch).generate([(w, w)]) for stretch in (True, False)
    )
    assert (stretched.min(), stretched.max()) == (0, 255) and np.ptp(clamped) < 200
    assert np.corrcoef(stretched.ravel(), clamped.ravel())[0, 1] > 0.99


def test_both_ways_of_upsampling_agree():
    x, kernel, taps = torch.randn(2, 5, 7, 6), torch.randn(4, 5, 3, 3), torch.tensor([1.0, 3, 3, 1])
    blur = torch.outer(taps, taps) / 16
    assert torch.allclose(upsample_by_phases(x, kernel, blur), upsample_in_two_steps(x, kernel, blur), atol=1e-4)


def test_the_loss_is_the_librarys(weights, monkeypatch):
    import lpips
    import torchvision

    with torch.device("meta"):
        vgg = torchvision.models.vgg16()
    vgg.load_state_dict(torch.load(weights["vgg16"]), strict=False, assign=True)
    ours = load_perceptual(weights["vgg16"])
    monkeypatch.setattr(torchvision.models, "vgg16", lambda **_: vgg)
    a, b = torch.rand(2, 2, 3, 32, 32, generator=torch.Generator().manual_seed(0)) * 2 - 1
    expected = lpips.LPIPS(net="vgg", verbose=False)(a, b).flatten()
    assert torch.allclose(ours(ours.features(a), ours.features(b)), expected, rtol=1e-4)


def test_the_noise_penalty_follows_its_definition():
    random = np.random.default_rng(0)
    noises = [random.normal(size=(2, 1, side, side)) for side in (4, 8, 8, 16, 16, 32, 32)]
    expected = np.zeros(2)
    for noise in noises:
        while True:
            expected += sum((noise * np.roll(noise, 1, axis)).mean((1, 2, 3)) ** 2 for axis in (2, 3))
            if (side := noise.shape[-1]) <= 8:
                break
            noise = noise.reshape(2, 1, side // 2, 2, side // 2, 2).mean((3, 5))
    assert noise_penalty([torch.tensor(noise) for noise in noises]).numpy() == pytest.approx(expected)


def test_the_learning_rate_ramps_up_and_down():
    assert [learning_rate(at) for at in (0, 0.025, 0.05, 0.75, 0.875, 1)] == pytest.approx([0, 0.05, 0.1, 0.1, 0.05, 0])


def test_slerp_turns_by_its_share_of_the_angle():
    a, b = np.array([1, 0], np.float32), np.array([np.cos(1.2), np.sin(1.2)], np.float32)
    assert slerp(a, b, 0.25) == pytest.approx([np.cos(0.3), np.sin(0.3)], abs=1e-6)
    assert slerp(b, b, 0.3) == pytest.approx(b)


def test_batches_are_filled_up_and_halved_when_memory_runs_out(caplog):
    sizes = []

    def work(batch):
        sizes.append(len(batch))
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return 10 * np.array(batch)

    batches = Batches(8)
    assert list(batches.map(work, range(5), of=20)) == [0, 10, 20, 30, 40]
    assert list(batches.map(work, [5], of=20)) == [50]
    assert sizes == [8, 4, 2, 2, 2, 2] and "batches of 2" in caplog.text


def test_an_overflow_stops_the_work(weights):
    morpher = DimMorpher(weights=weights["dim"], decode_steps=2)
    latent = np.ones(32 + 3 * 32 * 32, np.float32)
    morpher.network.out["2"].bias.fill_(torch.inf)
    with pytest.raises(MorphkitError, match="overflows in float"):
        list(morpher.generate([(latent, latent)]))


def test_long_work_on_a_cpu_gets_an_estimate(weights, monkeypatch):
    monkeypatch.setenv("MORPHKIT_DEVICE", "cpu")
    stylegan2 = StyleGan2Morpher(weights=weights["stylegan2"], vgg_weights=weights["vgg16"])
    for morpher in (DimMorpher(weights=weights["dim"]), stylegan2):
        assert "10,000 faces and decoding 50,000 morphs will take about" in morpher.estimate(10_000, 50_000)
        assert morpher.estimate(0, 1) is None
    assert "about 3 hours" in on_the_cpu("It", 11_000) and "about 12 days" in on_the_cpu("It", 1e6)


@pytest.mark.parametrize(
    ("seconds", "expected"), [([60, 0, 0, 0], []), ([0, 20, 10, 10], ["It will take about 3 hours"])]
)
def test_slow_batches_are_announced_once(seconds, expected, monkeypatch):
    clock, said = [0], []
    monkeypatch.setattr("morphkit.networks.duration.time", SimpleNamespace(perf_counter=lambda: sum(clock)))
    assert len(list(announcing(map(clock.append, seconds), 1000, "It", said.append))) == 4
    assert [sentence.partition(" on this")[0] for sentence in said] == expected
