"""One system's scores in one scenario, from its templates or as it gave them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphkit.evaluation.all_pairs import AllPairs, Photos
from morphkit.metrics.scenario import BonaFides, Comparisons
from morphkit.metrics.tally import oriented
from morphkit.metrics.vulnerability import Attempts
from morphkit.recognition.paired_scores import paired_scores
from morphkit.recognition.scores import midway_templates
from morphkit.study.comparisons import Positions, ScoreStore, bona_fide_pairs, mated_pairs, morph_pairs
from morphkit.study.image_sets import IndexEntry, references
from morphkit.study.plan import ComparisonPlan, Scenario
from morphkit.study.templates import TemplateStore

_NUMBERS_AT_ONCE = 1_000_000  # of morphs' templates


@dataclass(frozen=True)
class Scores:
    """One system's scores in one scenario, turned so that higher is a match. `higher_is_match` describes its own."""

    higher_is_match: bool
    bona_fide: BonaFides
    morphs: dict[str, Attempts]  # a system without templates has none for a bound
    pairs: Positions | None = None  # the references and probes of `bona_fide`, if it is a list of comparisons


def _no_attempts(plan: ComparisonPlan, method: str) -> Attempts:
    """A method's attempts, with every score still NaN."""
    counts = np.bincount(plan.numbers([entry.subject for entry in plan.probes]), minlength=len(plan.subjects))
    owners = plan.contributors(method)
    return Attempts(np.full((*owners.shape, counts[owners].max()), np.nan), counts[owners], owners)


def _from_templates(plan: ComparisonPlan, store: TemplateStore, scenario: Scenario) -> Scores:
    (enrolled, probe), comparator, higher = scenario, store.system.metric, store.system.higher_is_match
    assert comparator is not None
    first, probes = (
        Photos(store.templates(medium, entries), plan.numbers([entry.subject for entry in entries]))
        for medium, entries in ((enrolled, plan.references), (probe, plan.probes))
    )
    photos = references(plan.references)

    def morph_templates(method: str, morphs: list[IndexEntry]) -> NDArray[np.floating]:
        if method not in plan.bounds:
            return store.templates(enrolled, morphs)
        a = store.templates(enrolled, [photos[morph.subject] for morph in morphs])
        return midway_templates(a, store.templates(enrolled, [photos[morph.partner] for morph in morphs]), comparator)

    def attempts(method: str) -> Attempts:
        found, step = _no_attempts(plan, method), max(_NUMBERS_AT_ONCE // store.size, 1)
        real = found.real
        for start in range(0, len(found), step):
            part = slice(start, start + step)
            pairs = mated_pairs(found.owners[part], probes.subjects)
            morphs = morph_templates(method, plan.morphs[method][part])
            scores = paired_scores(morphs, probes.templates, pairs, comparator)
            found.scores[part][real[part]] = oriented(scores, higher)
        return found

    bona_fide = AllPairs(first, probes, comparator, np.zeros(len(plan.subjects), np.int64), np.ones((1, 1), bool))
    return Scores(higher, bona_fide, {method: attempts(method) for method in plan.methods_in(scenario)})


def _as_given(plan: ComparisonPlan, store: ScoreStore, scenario: Scenario, seed: int) -> Scores:
    (enrolled, probe), higher = scenario, store.system.higher_is_match
    probes = store.images.numbers(probe, plan.probes)

    def given(numbers: NDArray[np.int64], pairs: Positions) -> NDArray[np.float64]:
        return oriented(store.scores(numbers[pairs[:, 0]], probes[pairs[:, 1]]), higher)

    morphs = {method: _no_attempts(plan, method) for method in plan.methods_in(scenario) if method not in plan.bounds}
    for method, attempts in morphs.items():
        numbers = store.images.numbers(enrolled, plan.morphs[method])
        attempts.scores[attempts.real] = given(numbers, morph_pairs(plan, method))
    pairs = bona_fide_pairs(plan, store.system.non_mated or 0, seed)
    subjects = [plan.numbers([entry.subject for entry in role]) for role in (plan.references, plan.probes)]
    owners = np.column_stack([subjects[0][pairs[:, 0]], subjects[1][pairs[:, 1]]])
    return Scores(
        higher, Comparisons(given(store.images.numbers(enrolled, plan.references), pairs), owners), morphs, pairs
    )


def score(plan: ComparisonPlan, store: TemplateStore | ScoreStore, scenario: Scenario, seed: int) -> Scores:
    """A system's scores. The seed draws the non-mated pairs of one that gives only scores."""
    if isinstance(store, ScoreStore):
        return _as_given(plan, store, scenario, seed)
    return _from_templates(plan, store, scenario)
