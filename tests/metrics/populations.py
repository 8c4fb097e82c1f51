"""Simulated studies, drawn from populations that have demographic cells, subject effects and pair effects.

A morph is its score against its weaker contributor, with one probe each. Morphs are of all pairs within a cell.
"""

from functools import cache

import numpy as np

from morphkit.metrics.scenario import Comparisons
from morphkit.metrics.vulnerability import Attempts
from tests.metrics.fitted import FRLL

SUBJECTS, FMR_PERCENT = 102, 0.1
SHARES = np.array(list(FRLL["cells"].values())) / sum(FRLL["cells"].values())
SCENARIOS = [(0, 0), (1, 1), (1, 0), (0, 1)]  # whether the enrolled image, and the probe, went through the medium
_MATED = 6.0  # far from every threshold, as on FRLL
_PAIRS_FOR_TRUTH = 2_000_000


class Truth:
    """A system's true threshold and rates, from millions of independent pairs."""

    def __init__(self, system):
        model, rng = FRLL["systems"][system], np.random.default_rng(0)

        def spread(effects):
            return np.sqrt(2 * effects[0] ** 2 + effects[1] ** 2)

        a, b = rng.choice(len(SHARES), (2, _PAIRS_FOR_TRUTH), p=SHARES)
        noise = rng.standard_normal(_PAIRS_FOR_TRUTH)
        non_mated = np.array(model["means"])[a, b] + np.hypot(spread(model["likeness"]), model["noise"]) * noise
        self.threshold = np.quantile(non_mated, 1 - FMR_PERCENT / 100)
        cells = rng.choice(len(SHARES), _PAIRS_FOR_TRUTH, p=SHARES**2 / (SHARES**2).sum())
        morphs = {
            name: np.array(own["means"])[cells]
            + np.hypot(own["slope"] * spread(model["likeness"]), spread(own["rest"])) * noise
            for name, own in model["methods"].items()
        }
        self.rates = {name: 100 * np.mean(scores > self.threshold) for name, scores in morphs.items()}
        # What must be added to a method's scores to lower its rate by 10 points.
        self.shifts = {
            name: self.threshold - np.quantile(scores, 1 - (self.rates[name] - 10) / 100)
            for name, scores in morphs.items()
        }


truth = cache(Truth)


class Sample:
    """One study's subjects, as one system scores them."""

    def __init__(self, system, seed, twin=0):
        """With `twin`, another system that is exactly as vulnerable scores the same subjects."""
        self.model, self.rng = FRLL["systems"][system], np.random.default_rng([seed, twin, *system.encode()])
        self.cells = np.random.default_rng([seed, SUBJECTS]).choice(len(SHARES), SUBJECTS, p=SHARES)
        self.pairs = np.argwhere(np.triu(self.cells[:, None] == self.cells, 1))
        self.likeness = self._effects(*self.model["likeness"], both_ways=True)
        means = np.array(self.model["means"])[self.cells][:, self.cells]
        self.non_mated = means + self.likeness + self._effects(0, self.model["noise"])
        self.morphs = {name: self.new_morphs(name) for name in self.model["methods"]}

    def _effects(self, of_subject, of_pair, *, both_ways=False):
        subjects = self.rng.normal(0, of_subject, (2, SUBJECTS))
        pairs = self.rng.normal(0, of_pair, (SUBJECTS, SUBJECTS))
        if both_ways:
            return subjects[0][:, None] + subjects[0] + np.triu(pairs) + np.triu(pairs, 1).T
        return subjects[0][:, None] + subjects[1] + pairs

    def _of_pairs(self, effects):
        return self._effects(*effects, both_ways=True)[tuple(self.pairs.T)]

    def new_morphs(self, method):
        """The scores of another method that is exactly as strong."""
        own = self.model["methods"][method]
        likeness = own["slope"] * self.likeness[tuple(self.pairs.T)]
        return np.array(own["means"])[self.cells[self.pairs[:, 0]]] + likeness + self._of_pairs(own["rest"])

    def scenarios(self):
        """The non-mated and the morphs' scores in each of `SCENARIOS`, for a medium that changes no true rate.

        Half of each score's move is taken from the digital side and half added, so that the sides stay exchangeable.
        """
        moves = [self._effects(*self.model["medium"]) for _ in range(2)]
        methods = {
            name: [self._of_pairs(own["medium"]) for _ in range(2)] for name, own in self.model["methods"].items()
        }
        for in_medium in SCENARIOS:
            signs = np.array(in_medium) - 0.5
            morphs = {name: self.morphs[name] + signs @ np.array(own) for name, own in methods.items()}
            yield self.non_mated + np.tensordot(signs, moves, 1), morphs

    def tally(self, non_mated, draws):
        who = np.indices(non_mated.shape).reshape(2, -1).T
        return Comparisons(np.where(who[:, 0] == who[:, 1], _MATED, non_mated.ravel()), who).tallies(draws)[1]

    def attempts(self, scores):
        return Attempts(scores[:, None, None].repeat(2, 1), np.ones(self.pairs.shape, int), self.pairs)
