"""Studies of FRLL's size from populations fitted to its scores: do the intervals and the findings hold the truth?"""

import numpy as np
import pytest

from morphkit.metrics.bootstrap import draw_subjects
from morphkit.metrics.definitions import METRICS
from morphkit.metrics.differences import is_clear, simultaneous
from morphkit.metrics.scenario import band_thresholds
from morphkit.metrics.vulnerability import prodavg_rates
from tests.metrics.populations import FMR_PERCENT, SCENARIOS, SUBJECTS, Sample, truth

pytestmark = pytest.mark.slow

MMPMR = METRICS["prodavg_mmpmr"]
CHANGE = MMPMR.difference("_change")
SYSTEMS = ["dlib", "sface"]
LEVEL_STUDIES, DIFFERENCE_STUDIES, DRAWS = 600, 120, 400


def digital_rates(sample, draws, morphs):
    threshold = sample.tally(sample.non_mated, draws).threshold_at(FMR_PERCENT)
    return [prodavg_rates(attempts, [threshold], draws)[0] for attempts in morphs]


@pytest.mark.parametrize("system", SYSTEMS)
def test_levels_cover_the_truth(system):
    true, under, over = truth(system).rates, [], []
    for seed in range(LEVEL_STUDIES):
        sample, draws = Sample(system, seed), draw_subjects(SUBJECTS, draws=DRAWS, seed=seed)
        rates = digital_rates(sample, draws, map(sample.attempts, sample.morphs.values()))
        found = dict(zip(true, (MMPMR.estimate(each, SUBJECTS, len(sample.pairs)) for each in rates), strict=True))
        under.append([found[method].hi < true[method] for method in true])
        over.append([found[method].lo > true[method] for method in true])
    for method, low, high in zip(true, np.mean(under, 0), np.mean(over, 0), strict=True):
        print(f"{system}, {method}: truth {true[method]:.1f}; intervals too low in {low:.1%}, too high in {high:.1%}")
        assert max(low, high) <= 0.045 and low + high <= 0.07
        # On sface, pairs vary far more than subjects do. The draws count that thrice, and cover more than 98%.
        assert low + high >= 0.02 or system == "sface"


def stated(family, families=1):
    """Which of a question's differences the findings would call clear."""
    widened = simultaneous([CHANGE.estimate(each, SUBJECTS) for each in family], list(family), families=families)
    return np.array([is_clear(each.lo, each.hi) for each in widened])


def media_changes(system, sample, draws):
    """Changes by shift (none, or 10 points on enrolment), kind (band, kept or plain), scenario, method and draw."""
    rates, kept = [], None
    for (enrolled, _), (non_mated, morphs) in zip(SCENARIOS, sample.scenarios(), strict=True):
        band = band_thresholds(sample.tally(non_mated, draws), FMR_PERCENT)
        kept = band[2] if kept is None else kept
        shifted = [scores + enrolled * truth(system).shifts[method] for method, scores in morphs.items()]
        rates.append(
            [prodavg_rates(sample.attempts(each), [*band, kept], draws) for each in (*morphs.values(), *shifted)]
        )
    rates = np.reshape(rates, (len(SCENARIOS), 2, -1, 6, DRAWS + 1)).swapaxes(0, 1)
    kinds = np.stack([rates[..., :5, :].mean(-2), rates[..., 5, :], rates[..., 2, :]], axis=1)
    return kinds[:, :, 1:] - kinds[:, :, :1]


def other_differences(system, seed, sample, draws):
    """A true difference between methods; and one of zero each between methods, systems and groups."""
    landmark, spliced, again = map(sample.attempts, [*sample.morphs.values(), sample.new_morphs("spliced")])
    halves = [spliced.select((sample.pairs % 2 == side).all(1)) for side in (0, 1)]
    first, second, third, even, odd = digital_rates(sample, draws, [landmark, spliced, again, *halves])
    twin = Sample(system, seed, twin=1)
    (on_twin,) = digital_rates(twin, draws, [twin.attempts(twin.morphs["spliced"])])
    return second - first, {"methods": third - second, "systems": on_twin - second, "groups": odd - even}


def holds(values, true):
    found = CHANGE.estimate(values, SUBJECTS)
    return found.lo <= true <= found.hi


@pytest.mark.parametrize("system", SYSTEMS)
def test_differences_cover_the_truth_and_findings_are_rarely_false(system):
    true, covered, false, found = truth(system).rates, [], [], []
    for seed in range(LEVEL_STUDIES, LEVEL_STUDIES + DIFFERENCE_STUDIES):
        sample, draws = Sample(system, seed), draw_subjects(SUBJECTS, draws=DRAWS, seed=seed)
        none, shifted = media_changes(system, sample, draws)
        real, zeros = other_differences(system, seed, sample, draws)
        covered.append(
            {
                **{kind: holds(each[0, 1], 0) for kind, each in zip(("band", "kept", "plain"), none, strict=True)},
                "kept, shifted": holds(shifted[1, 1, 1], -10),
                "unequal methods": holds(real, true["spliced"] - true["landmark"]),
                **{name: holds(each, 0) for name, each in zeros.items()},
            }
        )
        others = [stated([each], len(zeros)).any() for each in zeros.values()]
        false.append(stated(none[:2].reshape(-1, DRAWS + 1)).any() or any(others))
        # The enrolled morph against a live probe, among all twelve of the question's changes.
        found.append(stated(shifted[:2].reshape(-1, DRAWS + 1)).reshape(2, 3, -1)[:, 1])
    coverage = {name: np.mean([each[name] for each in covered]) for name in covered[0]}
    at_equal_fmr, at_kept_threshold = np.mean(found, 0)
    print(system, {name: f"{share:.1%}" for name, share in coverage.items()}, f"false findings {np.mean(false):.1%}")
    print(f"10 points are found for each method at equal FMR in {at_equal_fmr}, and kept in {at_kept_threshold}")
    assert min(coverage.values()) >= 0.92 and np.mean(false) <= 0.05
    assert at_equal_fmr.min() >= 0.4 and at_kept_threshold.min() >= 0.95
