"""What intervals do at the limits, and in families."""

import numpy as np
import pytest
from scipy.stats import beta, norm

from morphkit.metrics.bootstrap import draw_subjects, interval, rate_interval
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.differences import difference, is_clear, simultaneous, subjects_needed
from morphkit.metrics.scenario import Comparisons
from morphkit.metrics.tally import equal_error_rate
from morphkit.metrics.vulnerability import Attempts, morph_rates, prodavg_rates

CHANGE = METRICS["prodavg_mmpmr"].difference("_change")


def test_no_interval_has_no_width():
    none, every = rate_interval(np.zeros(101), 102), rate_interval(np.full(101, 100.0), 102)
    assert (none.lo, every.hi) == (0, 100)
    assert none.hi == pytest.approx(3.55, abs=0.01) == 100 - every.lo
    assert METRICS["eer"].estimate(np.linspace(0, 0.1, 101).round(1)[::-1], 102).hi == none.hi
    change = CHANGE.estimate(np.zeros(101), 102)
    assert change.lo == -change.hi == -none.hi


def test_no_match_among_many_pairs_is_bounded_by_the_look_alikes_that_could_be_missed():
    none = METRICS["fmr"].estimate(np.zeros(101), 69, 4692)
    assert none.hi == pytest.approx(100 * beta.ppf(0.975, 2, 68) ** 2, rel=0.01) and none.hi < 1
    assert METRICS["prodavg_mmpmr"].estimate(np.zeros(101), 102, 51).hi == pytest.approx(100 * beta.ppf(0.975, 1, 51))


@pytest.mark.parametrize("name", ["fmr", "fnmr", "prodavg_mmpmr"])
def test_a_small_rate_is_never_bounded_more_tightly_than_none(name):
    small, none = np.r_[0.03, np.linspace(0.01, 0.05, 100)], np.zeros(101)
    assert METRICS[name].estimate(small, 69, 4692).hi >= METRICS[name].estimate(none, 69, 4692).hi
    assert METRICS[name].estimate(100 - small, 69, 4692).lo <= METRICS[name].estimate(100 - none, 69, 4692).lo


@pytest.mark.parametrize(("shift", "expected"), [(0, 0), (0.5, -0.5), (-0.5, 0.5)])
def test_the_correction_mirrors_the_draws_bias(shift, expected):
    found = interval(np.r_[0, shift + norm.ppf(np.linspace(0, 1, 20_001)[1:-1])], corrected=True)
    assert (found.lo, found.hi) == pytest.approx((expected - 1.96, expected + 1.96), abs=0.02)


@pytest.mark.parametrize(("count", "draws"), [(1, 10_000), (10, 10_000), (60, 200)])
def test_independent_differences_get_sidaks_intervals_and_copies_cost_nothing(count, draws):
    family = np.c_[np.zeros(count), np.random.default_rng(0).normal(size=(count, draws))]
    widened = simultaneous([interval(each) for each in family], list(family))
    assert np.mean([each.hi for each in widened]) == pytest.approx(norm.isf((1 - 0.95 ** (1 / count)) / 2), rel=0.06)
    copies = simultaneous([interval(family[0])] * 5, [family[0]] * 5)
    assert copies[0].hi == pytest.approx(interval(family[0]).hi, rel=0.05)


@pytest.mark.parametrize("count", range(1, 9))
def test_a_difference_that_many_draws_put_at_zero_is_never_clear(count):
    family = list(np.random.default_rng(count).normal(2.3, 2, (count, 1001)).clip(0))
    for values in (family, [-each for each in family]):
        assert not any(is_clear(each.lo, each.hi) for each in simultaneous(list(map(interval, values)), values))


def test_rounding_is_no_difference():
    assert difference(np.array([1.6000001, 2e-7, 3]), np.array([1.6, 1e-7, 1])).tolist() == [0, 1e-7, 2]


def test_half_the_width_takes_four_times_the_subjects():
    assert subjects_needed(-7, 13, 100) == 400


@pytest.mark.parametrize("seed", range(5))
def test_rates_at_several_thresholds_are_those_at_each(seed):
    rng, draws = np.random.default_rng(seed), draw_subjects(12, draws=30, seed=seed)
    probes = np.c_[rng.integers(1, 4, (40, 2)), rng.integers(0, 2, 40)]
    scores = np.where(np.arange(3) < probes[..., None], rng.normal(size=(40, 3, 3)).round(1), np.nan)
    scores[rng.random(scores.shape) < 0.05] = np.nan
    attempts = Attempts(scores, probes, np.where(probes > 0, rng.integers(12, size=(40, 3)), -1))
    thresholds = rng.normal(size=(4, 31)).round(1)
    thresholds[1, 3] = np.nan
    expected = [morph_rates(attempts, each, draws)["prodavg_mmpmr"] for each in thresholds]
    np.testing.assert_allclose(prodavg_rates(attempts, list(thresholds), draws), expected)


@pytest.mark.slow
def test_fnmr_and_eer_cover_the_truth():
    subjects, spread, mated_spread = 100, np.hypot(1, 0.25 * 2**0.5), np.hypot(0.7, 1)
    true = {
        "fnmr": 100 * norm.cdf((norm.isf(0.001) * spread - 4.3) / mated_spread),
        "eer": 100 * norm.cdf(-4.3 / (spread + mated_spread)),
    }
    who, covered = np.indices((subjects, subjects, 2))[:2].reshape(2, -1).T, []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        lamb, goat = rng.normal(size=(2, subjects))
        scores = np.where(who[:, 0] == who[:, 1], 4.3 + 0.7 * goat[who[:, 0]], 0.25 * lamb[who].sum(1))
        draws = draw_subjects(subjects, draws=300, seed=seed + 1000)
        mated, non_mated = Comparisons(scores + rng.normal(size=len(who)), who).tallies(draws)
        figures = {
            "fnmr": mated.percent_not_above(non_mated.threshold_at(0.1)),
            "eer": equal_error_rate(mated, non_mated),
        }
        found = {name: METRICS[name].estimate(each, subjects) for name, each in figures.items()}
        covered.append([found[name].lo <= true[name] <= found[name].hi for name in true])
    print(f"FNMR and EER are covered in {np.mean(covered, 0)}")
    assert np.mean(covered, 0).min() >= 0.92
