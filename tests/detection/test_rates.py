import numpy as np
import pytest

from morphkit.detection.rates import ClassScores, fold_rates, mean_det_curve
from morphkit.metrics.bootstrap import draw_subjects, weights_of
from morphkit.metrics.detector_errors import detection_rates
from tests.detection.plain import plain_eer


def classes(rng, folds, levels=None):
    def scores(count, shift, of_pairs):
        values = rng.normal(shift, size=count) if levels is None else rng.integers(levels, size=count) + shift
        owners = np.column_stack(
            [rng.integers(30, size=count), rng.integers(30, size=count) if of_pairs else [-1] * count]
        )
        return ClassScores(np.where(rng.random(count) < 0.05, np.nan, values), owners, rng.integers(folds, size=count))

    return scores(500, 0, False), scores(700, 1, True)


@pytest.mark.parametrize("levels", [None, 2, 7])
def test_the_rates_are_the_mean_of_each_folds_own(levels):
    draws, (good, bad) = draw_subjects(30, draws=40), classes(np.random.default_rng(1), 3, levels)
    found, own = fold_rates(good, bad, draws, [1, 5]), []
    for fold in range(3):
        a, b = (each.where(each.folds == fold) for each in (good, bad))
        own.append(detection_rates(a.values, b.values, bona_fide_owners=a.owners, morph_owners=b.owners, draws=draws))
    ours = {"d_eer": found.d_eer, "apcer_at_bpcer_1": found.macer[0], "apcer_at_bpcer_5": found.macer[1]}
    for name, values in {**ours, "bpcer_at_apcer_1": found.bscer[0], "bpcer_at_apcer_5": found.bscer[1]}.items():
        assert values == pytest.approx(np.mean([each.figures[name] for each in own], axis=0))
    assert found.fewest_bona_fides == min(each.bona_fides for each in own)


def test_one_fold_against_scikit_learn():
    draws = draw_subjects(30, draws=5)
    good, bad = (each.where(~np.isnan(each.values)) for each in classes(np.random.default_rng(2), 1))
    weights = np.concatenate([weights_of(each.owners, draws) for each in (good, bad)])
    expected = [plain_eer(good.values, bad.values, column) for column in weights.T]
    assert fold_rates(good, bad, draws).d_eer == pytest.approx(expected)


def test_folds_that_drift_apart_cost_nothing():
    draws, (good, bad) = draw_subjects(30, draws=5), classes(np.random.default_rng(3), 4)
    drifted = [each._replace(values=each.values + 10 * each.folds) for each in (good, bad)]
    assert fold_rates(*drifted, draws).d_eer == pytest.approx(fold_rates(good, bad, draws).d_eer)
    curve = mean_det_curve(*drifted)
    assert curve == pytest.approx(mean_det_curve(good, bad)) and (np.diff(curve[:, 1]) <= 0).all()


def test_a_fold_with_one_class_is_left_out():
    draws, (good, bad) = draw_subjects(30, draws=5), classes(np.random.default_rng(4), 2)
    one = [each.where(each.folds == 0) for each in (good, bad)]
    assert fold_rates(good, one[1], draws).d_eer == pytest.approx(fold_rates(*one, draws).d_eer)
    assert np.isnan(fold_rates(good, bad.where(bad.folds > 5), draws, [5]).macer).all()
