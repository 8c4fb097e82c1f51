import numpy as np
import pytest
import torch

from morphkit import MorphkitError
from morphkit.morph2d.dim import DimMorpher
from morphkit.morph2d.stylegan2 import StyleGan2Morpher
from morphkit.networks import pointwise
from tests.networks.fill import image

pytestmark = pytest.mark.cuda
CROPS = [image(f"face{at}", 32) for at in range(5)]


def morphers(weights, **options):
    return [
        DimMorpher(weights=weights["dim"], variant="diffae", encode_steps=10, decode_steps=5, **options),
        StyleGan2Morpher(weights=weights["stylegan2"], vgg_weights=weights["vgg16"], steps=10, **options),
    ]


def test_mixed_precision_is_the_default_and_close_to_float32(weights):
    mixed, exact = morphers(weights)[0], morphers(weights, precision="float32")[0]
    assert mixed.recorded()["precision"] == "float16"
    a, b = (np.stack(list(morpher.invert(CROPS))) for morpher in (mixed, exact))
    assert 0 < np.linalg.norm(a - b) / np.linalg.norm(b) < 0.02


def test_stylegan2_in_mixed_precision_is_close_to_float32(weights):
    generator = morphers(weights)[1].network
    w, noise = torch.randn(3, 16, device="cuda"), generator.random_noise(0)
    mixed, exact = generator(w, noise, torch.bfloat16), generator(w, noise)
    assert 0 < (mixed - exact).norm() / exact.norm() < 0.03


def test_without_triton_the_result_is_the_same(weights, monkeypatch):
    morpher = morphers(weights)[0]
    assert pointwise._compiles(torch.device("cuda", 0))
    fused = np.stack(list(morpher.invert(CROPS)))
    monkeypatch.setattr(pointwise, "_compiles", lambda _: False)
    assert 0 < np.linalg.norm(np.stack(list(morpher.invert(CROPS))) - fused) / np.linalg.norm(fused) < 0.02


def test_resumed_work_gives_the_same_bits(weights):
    for morpher in morphers(weights, batch=4):
        whole = list(morpher.invert(CROPS))
        assert np.array_equal(whole[3:], list(morpher.invert(CROPS[3:], of=len(CROPS))))
        pairs = [(whole[0], latent) for latent in whole]
        assert np.array_equal(list(morpher.generate(pairs))[3:], list(morpher.generate(pairs[3:], of=len(pairs))))


@pytest.fixture
def limit_memory():
    def limit(more_bytes):
        torch.cuda.empty_cache()
        total = torch.cuda.get_device_properties(0).total_memory
        torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + more_bytes) / total)

    yield limit
    torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.parametrize("which", [0, 1])
def test_the_batch_is_halved_when_memory_runs_out(weights, limit_memory, caplog, which):
    morpher = morphers(weights, batch=256, precision="float32")[which]
    expected = np.stack(list(morpher.invert(CROPS[:2])))
    limit_memory(120e6)
    found = np.stack(list(morpher.invert(CROPS[:2] * 128)))
    assert "going on with batches of 128" in caplog.text
    assert len(found) == 256 and np.linalg.norm(found[-2:] - expected) < 0.05 * np.linalg.norm(expected)


def test_no_memory_at_all_is_one_line(weights, limit_memory):
    morpher = morphers(weights)[0]
    assert morpher.crop_px == 32
    limit_memory(0)
    with pytest.raises(MorphkitError, match="too little free memory"):
        list(morpher.invert([image("face", 2048)]))
