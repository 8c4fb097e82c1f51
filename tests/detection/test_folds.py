from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from morphkit import MorphkitError
from morphkit.detection import training
from morphkit.detection.folds import Folds
from morphkit.detection.training import Examples, train
from tests.detection.plain import plain_eer


def every_image(subjects):
    """A bona fide of each subject and a morph of each pair."""
    return np.array(list(combinations_with_replacement(range(subjects), 2)))


def examples_of(features, is_morph, owners, media="digital"):
    return Examples(features.__getitem__, np.isfinite(features).all(1), is_morph, owners, np.full(len(owners), media))


def held_out_scores(examples, chosen, folds):
    """One score for each image."""
    return training.held_out_scores(examples, chosen, folds, folds.tests(examples.owners, np.ones_like(chosen)))


@pytest.mark.parametrize("seed", range(40))
def test_no_subject_is_on_both_sides_and_every_image_is_tested(seed):
    rng = np.random.default_rng(seed)
    groups = int(rng.integers(3, 11))
    strata = rng.choice(["a", "b", "c"], rng.integers(2 * groups, 60))
    folds, owners = Folds(strata, groups, seed), rng.permuted(every_image(len(strata)), axis=1)
    is_morph = owners[:, 0] != owners[:, 1]
    rows, tester = folds.tests(owners, is_morph)
    assert set(tester) == set(range(groups * (groups - 1) // 2))
    assert np.array_equal(np.bincount(rows), np.where(is_morph, 1, groups - 1))
    for fold in range(len(folds)):
        trained, tested = set(owners[folds.training(fold, owners)].flat), set(owners[rows[tester == fold]].flat)
        assert trained and tested and not trained & tested
    for stratum in set(strata):
        assert np.ptp(np.bincount(folds.group[strata == stratum], minlength=groups)) <= 1


def test_fewer_folds_test_every_image_that_one_of_them_has_not_seen():
    folds, owners = Folds([""] * 20, most=2), every_image(20)
    rows, tester = folds.tests(owners, np.ones(len(owners), bool))
    unseen = [~folds.trains(fold)[owners].any(1) for fold in range(2)]
    assert len(folds) == 2 and np.array_equal(rows, np.flatnonzero(unseen[0] | unseen[1]))
    assert np.array(unseen)[tester, rows].all()


def test_a_score_owes_nothing_to_other_images_of_its_subjects():
    rng, owners, folds = np.random.default_rng(0), every_image(15), Folds([""] * 15)
    features, is_morph = rng.normal(size=(len(owners), 6)), owners[:, 0] != owners[:, 1]
    everything = np.ones(len(owners), bool)
    before = held_out_scores(examples_of(features, is_morph, owners), everything, folds)
    for row in (0, 1, 40, 77):
        others = np.isin(owners, owners[row]).any(1) & (np.arange(len(owners)) != row)
        spoilt = examples_of(features + 50 * others[:, None], is_morph | others, owners)
        after = held_out_scores(spoilt, everything, folds)
        assert after[row] == before[row] and (after != before).mean() > 0.5


def test_knowing_the_subjects_is_of_no_use():
    owners = np.repeat(np.arange(40), 10)[:, None].repeat(2, 1)
    examples = examples_of(np.eye(40)[owners[:, 0]], owners[:, 0] % 2 == 0, owners)
    everything, is_morph = examples.usable, examples.is_morph
    seen = train(examples, everything).score(examples.features(everything))
    unseen = held_out_scores(examples, everything, Folds([str(each % 2) for each in range(40)]))
    assert plain_eer(seen[~is_morph], seen[is_morph]) == 0
    assert np.allclose(unseen, 0.5)


def test_the_classifier_is_balanced_logistic_regression():
    rng = np.random.default_rng(1)
    is_morph = np.arange(400) < 300
    features = (rng.normal(size=(400, 5)) + is_morph[:, None]) * [1, 10, 100, 0.1, 0] + 7
    features[5] = np.nan
    examples = examples_of(features, is_morph, np.zeros((400, 2), int))
    kept = features[examples.usable]
    expected = LogisticRegression(C=1e9, class_weight="balanced", solver="newton-cholesky")
    expected.fit(kept[:, :4], is_morph[examples.usable])
    found = train(examples, np.ones(400, bool)).score(kept)
    assert found == pytest.approx(expected.predict_proba(kept[:, :4])[:, 1], abs=0.02)


def test_the_medium_does_not_give_the_class_away():
    printed, is_morph = np.arange(200) < 100, np.r_[np.arange(100) < 90, np.arange(100) < 10]
    examples = examples_of(printed[:, None].astype(float), is_morph, np.zeros((200, 2), int))
    classifier = train(replace(examples, media=np.where(printed, "inkjet", "digital")), examples.usable)
    assert classifier.score(np.array([[0.0], [1.0]])) == pytest.approx(0.5)


def test_too_few_subjects_or_one_class_is_an_error():
    with pytest.raises(MorphkitError, match="5 groups need at least 10 subjects, and there are 9"):
        Folds([""] * 9)
    owners = every_image(10)[:11]  # every morph has subject 0 in it
    examples = examples_of(np.random.default_rng(0).normal(size=(11, 2)), owners[:, 0] != owners[:, 1], owners)
    with pytest.raises(MorphkitError, match=r"fold \d+ has one class only"):
        held_out_scores(examples, examples.usable, Folds([""] * 10))
