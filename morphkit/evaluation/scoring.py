"""One system's scores in one scenario, from its templates or as it gave them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphkit.metrics.scenario import Comparisons
from morphkit.metrics.tally import oriented
from morphkit.metrics.vulnerability import Attempts
from morphkit.recognition.scores import midway_templates, score_matrix
from morphkit.study.comparisons import Positions, ScoreStore, bona_fide_pairs, morph_pairs
from morphkit.study.image_sets import references
from morphkit.study.plan import ComparisonPlan, Scenario
from morphkit.study.templates import TemplateStore


@dataclass(frozen=True)
class Scores:
    """One system's scores in one scenario, turned so that higher is a match. `higher_is_match` describes its own."""

    higher_is_match: bool
    bona_fide: Comparisons
    morphs: dict[str, Attempts]  # a system without templates has none for a bound
    pairs: Positions | None = None  # the references and probes of `bona_fide`; None for all of them, row by row


def _no_attempts(plan: ComparisonPlan, method: str) -> Attempts:
    """A method's attempts, with every score still NaN."""
    counts = np.bincount(plan.numbers([entry.subject for entry in plan.probes]), minlength=len(plan.subjects))
    subjects = [who for entry in plan.morphs[method] for who in (entry.subject, entry.partner)]
    owners = plan.numbers(subjects).reshape(-1, 2)
    return Attempts(np.full((*owners.shape, counts[owners].max()), np.nan), counts[owners], owners)


def _from_templates(plan: ComparisonPlan, store: TemplateStore, scenario: Scenario) -> Scores:
    (enrolled, probe), comparator, higher = scenario, store.system.metric, store.system.higher_is_match
    assert comparator is not None
    probes, probe_subjects = store.templates(probe, plan.probes), plan.numbers([each.subject for each in plan.probes])
    photos = references(plan.references)

    def morph_templates(method: str, rows: NDArray[np.int64]) -> NDArray[np.floating]:
        morphs = [plan.morphs[method][row] for row in rows]
        if method not in plan.bounds:
            return store.templates(enrolled, morphs)
        first = store.templates(enrolled, [photos[morph.subject] for morph in morphs])
        return midway_templates(
            first, store.templates(enrolled, [photos[morph.partner] for morph in morphs]), comparator
        )

    def attempts(method: str) -> Attempts:
        found = _no_attempts(plan, method)
        for subject in np.unique(found.owners):
            rows, sides = np.nonzero(found.owners == subject)
            scores = score_matrix(morph_templates(method, rows), probes[probe_subjects == subject], comparator)
            found.scores[rows, sides, : scores.shape[1]] = oriented(scores, higher)
        return found

    reference_subjects = plan.numbers([entry.subject for entry in plan.references])
    subjects = np.stack(np.meshgrid(reference_subjects, probe_subjects, indexing="ij"), -1, dtype=np.int32)
    scores = oriented(score_matrix(store.templates(enrolled, plan.references), probes, comparator), higher)
    bona_fide = Comparisons(scores.ravel(), subjects.reshape(-1, 2))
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
