import json
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from morphkit import MorphkitError, register, register_pairs
from morphkit.faces3d.sculpted import sculpted_head
from tests.clouds.heads import Pair, ict_model

CASES = ["one_step", "ten_steps", "defaults", "outliers", "kappa", "similarity"]


@pytest.fixture(scope="module")
def pair():
    return Pair.of(sculpted_head(), 0, 3000)


@pytest.mark.parametrize("case", [*CASES, pytest.param("face_2000", marks=pytest.mark.slow)])
def test_the_exact_form_meets_the_authors_program(shared, case):
    golden = np.load(shared / f"reference/bcpd/{case}.npz")
    found = register(golden["source"], golden["target"], exact=True, **json.loads(str(golden["params"])))
    assert found.updates == golden["updates"]
    assert np.abs(found.moved - golden["moved"]).max() < 1e-5
    assert np.abs(found.matched - golden["x_hat"]).max() < 1e-5
    for name, own in (("s", found.scale), ("R", found.rotation), ("t", found.translation), ("sigma", found.sigma)):
        np.testing.assert_allclose(own, golden[name], atol=1e-6)


@pytest.mark.parametrize(("count", "pairs"), [(5000, 16), pytest.param(26_000, 16, marks=pytest.mark.slow)])
def test_the_default_finds_true_matches(shared, count, pairs):
    errors = []
    for seed in range(1000, 1000 + pairs):
        pair = Pair.of(ict_model(shared), seed, count)
        found = register(pair.source, pair.target)
        assert found.converged
        errors.append(pair.errors(found.moved))
    to_match, to_surface = np.mean(errors, axis=0)
    assert to_match < 4.0 and to_surface < 0.7


@pytest.mark.slow
def test_a_million_points_take_little_memory(shared):
    errors = []
    for seed in range(2000, 2004):
        pair = Pair.of(ict_model(shared), seed, 1_000_000)
        tracemalloc.start()
        moved = register(pair.source, pair.target).moved
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 100e6
        errors.append(pair.errors(moved))
    assert (np.mean(errors, axis=0) < (4.0, 0.7)).all()


def test_a_known_similarity_is_recovered(pair):
    turn = Rotation.from_euler("xyz", (15, -20, 10), degrees=True)
    target = 0.002 * turn.apply(pair.source) + (1, 2, 3)
    found = register(pair.source, target, transform="sr")
    assert found.converged and found.scale == pytest.approx(0.002, rel=1e-3)
    np.testing.assert_allclose(found.rotation, turn.as_matrix(), atol=0.01)
    np.testing.assert_allclose(found.moved, found.scale * pair.source @ found.rotation.T + found.translation)
    assert np.abs(register(pair.source, target).moved - target).mean() < 0.002 * 0.3


def test_a_cloud_registers_to_itself(pair):
    found = register(pair.source, pair.source)
    assert found.converged and np.abs(found.moved - pair.source).mean() < 0.2


def test_the_outlier_term_ignores_strays(pair):
    rng = np.random.default_rng(0)
    target = np.vstack([pair.target, rng.uniform(pair.target.min(0), pair.target.max(0), (1000, 3))])
    without, with_term = (register(pair.source, target, omega=omega) for omega in (0, 0.2))
    assert with_term.inliers == pytest.approx(0.75, abs=0.05)
    assert pair.errors(with_term.moved)[0] < pair.errors(without.moved)[0]
    assert with_term.converged and not without.converged


def test_a_fit_that_stops_early_or_stalls_says_so(pair):
    assert not register(pair.source, pair.target, max_iter=3).converged
    assert not register(pair.source, np.random.default_rng(0).normal(0, 50, (3000, 3))).converged


def test_the_fit_moves_other_points_too(pair):
    found = register(pair.source[:2000], pair.target)
    assert pair.errors(found.move(pair.source))[1] < 0.7
    np.testing.assert_allclose(found.move(pair.source[:5]), found.moved[:5], atol=0.01)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_batches_agree_with_single_pairs(device):
    """With only a few hundred points, rounding alone can slide a fit along the surface by a millimetre."""
    pairs = [Pair.of(sculpted_head(), seed, count) for seed, count in enumerate([3000, 2000, 3000])]
    batch = register_pairs([(each.source, each.target) for each in pairs], device=device)
    for each, found in zip(pairs, batch, strict=True):
        assert np.linalg.norm(found.moved - register(each.source, each.target).moved, axis=1).mean() < 0.3
    small = pairs[1].source[:200], pairs[1].target[:250]
    [exact] = register_pairs([small], device=device, exact=True, kappa=2)
    np.testing.assert_allclose(exact.moved, register(*small, exact=True, kappa=2).moved, atol=1e-6)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda points: points[:0], {}, "N x 3"),
        (lambda points: points[:, :2], {}, "N x 3"),
        (lambda points: points * (1, 1, 0), {}, "flat"),
        (lambda points: points * 0, {}, "single point"),
        (lambda points: np.vstack([points, [np.nan] * 3]), {}, "not finite"),
        (lambda points: np.tile(points, (4, 1)), {"exact": True}, "limit of 10,000"),
        (lambda points: points, {"omega": 1}, "omega"),
        (lambda points: points, {"lambda_": 1}, "unknown option"),
    ],
)
def test_bad_input_is_refused(pair, change, options, message):
    with pytest.raises(MorphkitError, match=message):
        register(change(pair.source), pair.target, **options)
