"""The classifier on top of a detector's features, and its scores on subjects that it has not seen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.detection import Fitted
from morphkit.detection.familiarity import Familiarity
from morphkit.detection.folds import Folds, Tests
from morphkit.errors import MorphkitError

MOST_PER_CLASS = 10_000
_INVERSE_PENALTY = 5000  # fixed, so that no test fold has a say in the model; shared among the features
_LEAST_SPREAD = 1e-6  # of its mean; a feature that varies less is rounding noise
_SURE_LOGIT = 20  # a score within 3e-9 of 0 or 1
_SCORED_AT_ONCE = 4096


class OneClassError(MorphkitError):
    """The training data lacks either morphs or bona fides."""


@dataclass(frozen=True)
class Classifier:
    weights: NDArray[np.float64]
    bias: float

    def score(self, features: NDArray[Any]) -> NDArray[np.float64]:
        logits = (features * self.weights).sum(1) + self.bias  # row by row: the same in any batch
        # Far from the training, scores would all round to 0 or to 1, and lose the order that error rates need.
        usual = logits.clip(-_SURE_LOGIT, _SURE_LOGIT)
        return np.exp(-np.logaddexp(0, -usual - np.arcsinh(logits - usual)))


@dataclass(frozen=True)
class Examples:
    features: Callable[[NDArray[np.int64]], NDArray[Any]]  # of the given rows
    usable: NDArray[np.bool_]  # whether a row has features
    is_morph: NDArray[np.bool_]
    owners: NDArray[np.int64]  # as for `Folds`
    media: NDArray[np.str_]


def _balanced(examples: Examples, chosen: NDArray[np.bool_], media: list[str]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Rows and their weights. Both classes weigh the same in each medium, so the medium gives nothing away."""
    rows, weights = [], []
    for medium in media:
        for is_morph, name in ((False, "bona fide"), (True, "morph")):
            own = np.flatnonzero(chosen & (examples.media == medium) & (examples.is_morph == is_morph))
            if not len(own):
                raise OneClassError(f"one class only: no {name} to train on in {medium}")
            own = np.sort(np.random.default_rng(0).permutation(own)[: MOST_PER_CLASS // len(media)])
            rows.append(own)
            weights.append(np.full(len(own), 0.5 / len(media) / len(own)))
    return np.concatenate(rows), np.concatenate(weights)


def train(examples: Examples, chosen: NDArray[np.bool_], among: NDArray[np.bool_] | bool = True) -> Classifier:
    """Logistic regression on standardised features of the `chosen` rows; of those `among` some, for a fold."""
    from sklearn.linear_model import LogisticRegression

    media = np.unique(examples.media[chosen]).tolist()
    rows, weights = _balanced(examples, chosen & among & examples.usable, media)
    features = np.array(examples.features(rows), np.float64)
    mean = weights @ features
    features -= mean
    spread = np.sqrt(weights @ features**2)
    spread[spread <= _LEAST_SPREAD * np.abs(mean)] = np.inf
    features /= spread
    model = LogisticRegression(C=_INVERSE_PENALTY / features.shape[1], max_iter=1000)
    model.fit(features, examples.is_morph[rows], weights)
    scaled = model.coef_[0] / spread
    return Classifier(scaled, float(model.intercept_[0] - scaled @ mean))


def fit_to_all(examples: Examples, chosen: NDArray[np.bool_]) -> Fitted:
    """The classifier to deploy, and what it is familiar with."""
    rows, _ = _balanced(examples, chosen & examples.usable, np.unique(examples.media[chosen]).tolist())
    return Fitted(train(examples, chosen), Familiarity.of(examples.features(rows)))


def held_out_scores(examples: Examples, chosen: NDArray[np.bool_], folds: Folds, tests: Tests) -> NDArray[np.float64]:
    """The score in each test, from its fold's classifier of the `chosen` rows. NaN where there are no features."""
    scores = np.full(len(tests.rows), np.nan)
    for fold in range(len(folds)):
        try:
            classifier = train(examples, chosen, folds.training(fold, examples.owners))
        except OneClassError as error:
            raise OneClassError(f"fold {fold + 1} has {error}") from None
        own = np.flatnonzero((tests.folds == fold) & examples.usable[tests.rows])
        for start in range(0, len(own), _SCORED_AT_ONCE):
            part = own[start : start + _SCORED_AT_ONCE]
            scores[part] = classifier.score(examples.features(tests.rows[part]))
    return scores
