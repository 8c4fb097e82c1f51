import json

import numpy as np
import pytest
from scipy import linalg

from morphkit import MorphkitError, frechet_distance
from morphkit.metrics.fidelity import kernel_distance
from tests.support import refusal, run


def features(seed, count, size):
    rng = np.random.default_rng(seed)
    return np.maximum(rng.normal(size=(count, size)) @ rng.normal(size=(size, size)) / size**0.5 + seed / 10, 0)


@pytest.mark.parametrize(("count_a", "count_b"), [(500, 300), (102, 400), (40, 30)])
def test_frechet_distance_is_pytorch_fids_formula(count_a, count_b):
    a, b = features(1, count_a, 128), features(2, count_b, 128)
    one, other = np.cov(a, rowvar=False), np.cov(b, rowvar=False)
    expected = ((a.mean(0) - b.mean(0)) ** 2).sum() + np.trace(one + other - 2 * linalg.sqrtm(one @ other).real)
    assert frechet_distance(a, b) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("rank", [0, 5, 39])
def test_constant_and_tied_features(rank):
    rng = np.random.default_rng(rank)
    a = rng.normal(size=(500, rank)) @ rng.normal(size=(rank, 40))
    a[:, 7] = 0
    # Scaling a set by 3 about its mean leaves (3 - 1)² times its total variance.
    assert frechet_distance(a, 3 * a - 2 * a.mean(0)) == pytest.approx(4 * a.var(0, ddof=1).sum(), rel=1e-10)


def test_a_shift_of_fewer_images_than_features():
    a = features(0, 102, 2048)
    assert frechet_distance(a, a) == pytest.approx(0, abs=1e-8)
    assert frechet_distance(a, a + 0.5) == pytest.approx(2048 / 4)
    with pytest.raises(MorphkitError, match="at least two"):
        frechet_distance(a, a[:1])


def test_kernel_distance_is_the_unbiased_mmd():
    from sklearn.metrics.pairwise import polynomial_kernel

    a, b = features(1, 1100, 16), features(2, 50, 16)
    within = [polynomial_kernel(x)[~np.eye(len(x), dtype=bool)].mean() for x in (a, b)]
    assert kernel_distance(a, b) == pytest.approx(sum(within) - 2 * polynomial_kernel(a, b).mean())


def test_the_default_extractor_is_never_swapped(small_study):
    folder = small_study.folder / "data/images/orl/digital"
    assert "pt_inception-2015-12-05" in refusal("metrics", "fid", folder / "landmark", folder / "bona_fide")


@pytest.mark.slow
def test_timm_extractor_is_timms_network(small_study, portraits):
    import timm
    import torch

    from morphkit.recognition.extractors import TimmInception

    extractor = TimmInception(precision="float32")
    try:
        [weights] = extractor.weight_files()
    except MorphkitError as error:
        pytest.skip(str(error))
    network = timm.create_model("inception_v3", checkpoint_path=None, num_classes=0).eval()
    assert not network.load_state_dict(timm.models.load_state_dict(str(weights)), strict=False).missing_keys
    image = torch.tensor(portraits[0].image).permute(2, 0, 1)[None] / 255
    with torch.no_grad():
        expected = network(2 * torch.nn.functional.interpolate(image, 299, mode="bilinear") - 1)
    np.testing.assert_allclose(extractor.embed(extractor.prepare(portraits[0].image)[None]), expected, atol=2e-4)
    fast = TimmInception(precision="bfloat16").embed(extractor.prepare(portraits[0].image)[None])
    assert 0 < np.linalg.norm(fast - expected.numpy()) < 0.03 * expected.norm()
    folders = [small_study.folder / "data/images/orl/digital" / name for name in ("landmark", "bona_fide")]
    found = json.loads(run("morphkit", "metrics", "fid", *folders, "--extractor", "timm_inception", "--json").stdout)
    assert found["images"] == [28, 32] and found["extractor"] == "timm_inception" and 0 < found["fid"] < 1000
