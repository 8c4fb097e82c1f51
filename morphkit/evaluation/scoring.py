"""One system's scores in one scenario."""

from dataclasses import dataclass

import numpy as np

from morphkit.metrics.scenario import Comparisons
from morphkit.metrics.tally import oriented
from morphkit.metrics.vulnerability import Attempts
from morphkit.recognition.scores import higher_is_match, score_matrix
from morphkit.study.image_sets import IndexEntry
from morphkit.study.plan import ComparisonPlan, Scenario
from morphkit.study.templates import TemplateStore


@dataclass(frozen=True)
class Scores:
    """One system's scores in one scenario, turned so that higher is a match. `higher_is_match` describes its own."""

    higher_is_match: bool
    bona_fide: Comparisons  # references x probes, row by row
    morphs: dict[str, Attempts]


def score(plan: ComparisonPlan, store: TemplateStore, scenario: Scenario) -> Scores:
    enrolled, probe = scenario
    comparator = store.system.metric
    assert comparator is not None
    higher = higher_is_match(comparator)
    probes = store.templates(probe, plan.probes)
    probe_subjects = plan.numbers([entry.subject for entry in plan.probes])
    probe_counts = np.bincount(probe_subjects, minlength=len(plan.subjects))

    def compare(entries: list[IndexEntry], columns: np.ndarray | slice) -> np.ndarray:
        return oriented(score_matrix(store.templates(enrolled, entries), probes[columns], comparator), higher)

    def attempts(morphs: list[IndexEntry]) -> Attempts:
        owners = plan.numbers([who for entry in morphs for who in (entry.subject, entry.partner)]).reshape(-1, 2)
        scores = np.full((*owners.shape, probe_counts[owners].max()), np.nan)
        for subject in np.unique(owners):
            rows, sides = np.nonzero(owners == subject)
            found = compare([morphs[row] for row in rows], probe_subjects == subject)
            scores[rows, sides, : found.shape[1]] = found
        return Attempts(scores, probe_counts[owners], owners)

    reference_subjects = plan.numbers([entry.subject for entry in plan.references])
    subjects = np.stack(np.meshgrid(reference_subjects, probe_subjects, indexing="ij"), -1, dtype=np.int32)
    return Scores(
        higher,
        Comparisons(compare(plan.references, slice(None)).ravel(), subjects.reshape(-1, 2)),
        {method: attempts(plan.morphs[method]) for method in plan.methods_in(scenario)},
    )
