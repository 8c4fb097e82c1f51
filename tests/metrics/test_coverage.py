"""Simulated studies with subject effects: do the intervals hold the truth, and are they no wider than need be?"""

import numpy as np
import pytest
from scipy.stats import norm

from morphkit.metrics.bootstrap import draw_subjects, rate_interval
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.scenario import Comparisons
from morphkit.metrics.tally import equal_error_rate
from morphkit.metrics.vulnerability import Attempts, morph_rates

CHANGE = METRICS["prodavg_mmpmr"].difference("_change")
SUBJECT_EFFECT, MORPH_EFFECT, MEDIUM_NOISE = 0.25, 0.5, 0.3


def morph_scores(rng, effects):
    """Morphs x 2 contributors x 2 probes, given the contributors' effects."""
    return 3.4 + MORPH_EFFECT * effects[..., None] + rng.normal(0, 0.6, (*effects.shape, 2))


def truth(fmr_percent):
    rng = np.random.default_rng(0)
    spread = np.sqrt(1 + 2 * SUBJECT_EFFECT**2 + MEDIUM_NOISE**2)
    threshold = norm.isf(fmr_percent / 100) * spread
    scores = morph_scores(rng, rng.normal(size=(10**6, 2)))
    hits = scores + rng.normal(0, MEDIUM_NOISE, scores.shape) > threshold
    mated_spread = np.sqrt(0.7**2 + 1 + MEDIUM_NOISE**2)
    return {
        "prodavg_mmpmr": 100 * hits.mean(2).prod(1).mean(),
        "minmax_mmpmr": 100 * hits.any(2).all(1).mean(),
        "fnmr": 100 * norm.cdf((threshold - 4.3) / mated_spread),
        "eer": 100 * norm.cdf(-4.3 / (spread + mated_spread)),
    }


def simulate(seed, subjects, morphs, fmr_percent):
    """The intervals of one study in one medium, and of the change to a second medium just like it."""
    rng = np.random.default_rng(seed)
    lamb, goat, morphable = rng.normal(size=(3, subjects))
    who = np.array(np.meshgrid(*[range(subjects)] * 2, range(2))[:2]).reshape(2, -1).T
    scores = np.where(who[:, 0] == who[:, 1], 4.3 + 0.7 * goat[who[:, 0]], SUBJECT_EFFECT * lamb[who].sum(1))
    scores += rng.normal(size=len(who))
    pairs = rng.permutation(np.column_stack(np.triu_indices(subjects, 1)))[:morphs]
    attacks, draws = morph_scores(rng, morphable[pairs]), draw_subjects(subjects, draws=400, seed=seed)
    media = []
    for _ in range(2):
        mated, non_mated = Comparisons(scores + rng.normal(0, MEDIUM_NOISE, len(who)), who).tallies(draws)
        threshold = non_mated.threshold_at(fmr_percent)
        attempts = Attempts(attacks + rng.normal(0, MEDIUM_NOISE, attacks.shape), np.full(pairs.shape, 2), pairs)
        media.append(morph_rates(attempts, threshold, draws) | {"fnmr": mated.percent_not_above(threshold)})
    first, second = media
    second["eer"] = equal_error_rate(mated, non_mated)
    change = CHANGE.estimate(second["prodavg_mmpmr"] - first["prodavg_mmpmr"], subjects)
    return {name: METRICS[name].estimate(figure, subjects) for name, figure in second.items()} | {"change": change}


@pytest.mark.slow
@pytest.mark.parametrize(("subjects", "morphs", "fmr_percent"), [(100, 1200, 0.1), (40, 200, 1)])
def test_intervals_cover_the_truth(subjects, morphs, fmr_percent):
    studies = [simulate(seed, subjects, morphs, fmr_percent) for seed in range(300)]
    for name, true in {**truth(fmr_percent), "change": 0}.items():
        values, lo, hi = np.array([(study[name].value, study[name].lo, study[name].hi) for study in studies]).T
        coverage, width = np.mean((lo <= true) & (true <= hi)), np.mean(hi - lo) / (2 * 1.96 * values.std())
        print(f"{name}: truth {true:.1f}, covered in {coverage:.1%}, {width:.2f} times the width needed")
        assert coverage >= 0.92 and width <= 2, name


def test_no_interval_has_no_width():
    none, every = rate_interval(np.zeros(101), 102), rate_interval(np.full(101, 100.0), 102)
    assert (none.lo, every.hi) == (0, 100)
    assert none.hi == pytest.approx(3.55, abs=0.01) == 100 - every.lo
    assert METRICS["eer"].estimate(np.linspace(0, 0.1, 101).round(1)[::-1], 102).hi == none.hi
    change = CHANGE.estimate(np.zeros(101), 102)
    assert change.lo == -change.hi == -none.hi
