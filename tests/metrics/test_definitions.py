"""The fast metrics against their definitions, written out as loops."""

from fractions import Fraction
from math import floor, prod

import numpy as np
import pytest

from morphkit import MorphkitError, verification
from morphkit.metrics.bootstrap import draw_subjects
from morphkit.metrics.det import det_curve
from morphkit.metrics.detector_errors import detection_rates
from morphkit.metrics.scenario import Comparisons
from morphkit.metrics.tally import Tally, equal_error_rate
from morphkit.metrics.vulnerability import Attempts, attack_potential, failure_rate, morph_rates, without_failures


def plain_eer(mated, non_mated):
    points = [
        (Fraction(sum(s > t for s in non_mated), len(non_mated)), Fraction(sum(s <= t for s in mated), len(mated)))
        for t in sorted({-np.inf, *mated, *non_mated}, reverse=True)
    ]
    return float(50 * sum(min(points, key=lambda point: abs(point[0] - point[1]))))


@pytest.mark.parametrize("seed", range(60))
def test_verification_with_ties_in_both_polarities(seed):
    rng = np.random.default_rng(seed)
    mated, non_mated = (rng.normal(shift, 2, rng.integers(10, 60)).round().tolist() for shift in (rng.uniform(0, 6), 0))
    threshold = sorted(non_mated, reverse=True)[floor(len(non_mated) / 10)]
    for sign in (1, -1):
        scores = sign * np.array([*mated, np.nan]), sign * np.array(non_mated)
        found = verification(*scores, higher_is_match=sign == 1, fmr_percent=10)
        assert (found.threshold, found.failures) == (sign * threshold, 1)
        assert found.fmr == pytest.approx(100 * np.mean(np.array(non_mated) > threshold)) and found.fmr <= 10
        assert found.fnmr == pytest.approx(100 * np.mean(np.array(mated) <= threshold))
        assert found.eer == pytest.approx(plain_eer(mated, non_mated))


@pytest.mark.parametrize("seed", range(24))
def test_sorting_only_the_top_of_many_scores_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    mated = rng.normal(rng.uniform(0, 6), size=500).round(seed % 4)
    non_mated = rng.normal(size=150_000).round(seed % 4)
    non_mated[::97] += (0, 2, -2)[seed % 3]  # a sample that misleads
    non_mated[::1000] = np.nan
    found, whole = verification(mated, non_mated), Tally(non_mated)
    assert (found.eer, found.threshold) == (equal_error_rate(Tally(mated), whole)[0], whole.threshold_at(0.1)[0])
    assert (found.non_mated, found.failures) == (149_850, 150)


def test_edges():
    assert verification([1, 1], [1, 1, 1]).eer == 50
    assert verification([2, 3], [0, 1]).eer == 0
    assert verification([200], np.arange(100), fmr_percent=29).fmr == 29  # 0.29 * 100 < 29 in floats
    small = verification([1], np.zeros(999))
    assert (small.threshold, small.fnmr) == (None, None) and "at least 1,000" in small.note
    assert verification([1], np.zeros(1000)).threshold == 0


@pytest.mark.parametrize("arguments", [([], [1]), ([np.nan], [1]), ([np.inf], [1])])
def test_unusable_scores_are_refused(arguments):
    with pytest.raises(MorphkitError, match="mated"):
        verification(*arguments)


@pytest.mark.parametrize("seed", range(5))
def test_a_draw_equals_its_subjects_repeated(seed):
    rng = np.random.default_rng(seed)
    subjects = np.array([(a, b) for a in range(12) for b in range(12)] * 3)
    scores = (rng.normal(size=len(subjects)) + 2 * (subjects[:, 0] == subjects[:, 1])).round(1)
    draws = draw_subjects(12, draws=20, seed=seed)
    mated, non_mated = Comparisons(scores, subjects).tallies(draws)
    thresholds, eers = non_mated.threshold_at(5), equal_error_rate(mated, non_mated)
    same = subjects[:, 0] == subjects[:, 1]
    for draw, counts in enumerate(draws.T.astype(int)):
        repeated = scores[same].repeat(counts[subjects[same, 0]]), scores[~same].repeat(counts[subjects[~same]].prod(1))
        expected = verification(*repeated, fmr_percent=5)
        found = thresholds[draw], eers[draw], mated.percent_not_above(thresholds)[draw]
        assert found == pytest.approx((expected.threshold, expected.eer, expected.fnmr))


def ragged_morphs(rng, probes):
    scores = np.where(rng.random((*probes.shape, 5)) < 0.1, np.nan, rng.integers(6, size=(*probes.shape, 5)))
    owners = np.where(probes > 0, rng.integers(9, size=probes.shape), -1)
    scores[np.arange(5) >= probes[..., None]] = np.nan
    lists = [
        [row[:count] for row, count in zip(*morph, strict=True) if count] for morph in zip(scores, probes, strict=True)
    ]
    return Attempts(scores, probes, owners), lists


@pytest.mark.parametrize("seed", range(10))
def test_morph_rates_with_failures_and_unequal_probes(seed):
    rng = np.random.default_rng(seed)
    probes = rng.integers(2, 6, (30, 3)) * np.column_stack([np.ones((30, 2), int), rng.random(30) < 0.3])
    systems = [ragged_morphs(rng, probes) for _ in range(3)]
    attempts, morphs = systems[0]
    draws, thresholds = draw_subjects(9, draws=4, seed=seed), np.array([2.0, 1, 2, 3, 2])
    found = morph_rates(attempts, thresholds, draws) | {"ftar": failure_rate(attempts, draws)}
    matrix = attack_potential([each for each, _ in systems], [thresholds] * 3, draws)
    assert matrix.shape == (2, 3, 5)
    for draw, t in enumerate(thresholds):
        weights = [prod(draws[owner, draw] for owner in owners if owner >= 0) for owners in attempts.owners]
        terms = {
            "minmax_mmpmr": [all((row > t).any() for row in morph) for morph in morphs],
            "prodavg_mmpmr": [prod((row > t).mean() for row in morph) for morph in morphs],
            "gmap_ma": [np.mean([all(s > t for s in each) for each in zip(*morph, strict=False)]) for morph in morphs],
            "ftar": [np.mean([np.isnan(each).any() for each in zip(*morph, strict=False)]) for morph in morphs],
        }
        for name, values in terms.items():
            assert found[name][draw] == pytest.approx(100 * np.average(values, weights=weights)), name
        for r, c in np.ndindex(2, 3):
            fooled = np.sum([[all((row > t).sum() > r for row in morph) for morph in lists] for _, lists in systems], 0)
            assert matrix[r, c, draw] == pytest.approx(100 * np.average(fooled > c, weights=weights))
    whole = [[each for each in zip(*morph, strict=False) if not np.isnan(each).any()] for morph in morphs]
    expected = 100 * np.mean([np.mean([min(each) > 2 for each in morph]) for morph in whole if morph])
    assert morph_rates(without_failures(attempts), np.array([2.0]))["gmap_ma"][0] == pytest.approx(expected)


def test_detection_rates():
    bona_fide, morph = np.arange(100) / 100, 0.8 + np.arange(200) / 200
    found = detection_rates(bona_fide, morph)
    assert found.figures["apcer_at_bpcer_5"][0] == pytest.approx(100 * np.mean(morph <= bona_fide[-6]))
    assert found.figures["bpcer_at_apcer_1"][0] == pytest.approx(100 * np.mean(bona_fide >= morph[2]))
    assert found.figures["d_eer"][0] == pytest.approx(plain_eer(morph.tolist(), bona_fide.tolist()))
    assert set(found.notes) == {"apcer_at_bpcer_0p1", "bpcer_at_apcer_0p1"}
    assert np.isnan(found.figures["apcer_at_bpcer_0p1"][0])


def test_det_curve_of_two_gaussians_is_a_line_on_probit_axes():
    from scipy.stats import norm

    rng = np.random.default_rng(0)
    curve = det_curve(Tally(rng.normal(3, size=200_000)), Tally(rng.normal(size=200_000)))
    inner = curve[((curve > 0.5) & (curve < 99.5)).all(1)]
    assert len(inner) > 20 and (np.diff(curve[:, 0]) >= 0).all()
    np.testing.assert_allclose(norm.ppf(inner / 100).sum(1), -3, atol=0.06)
