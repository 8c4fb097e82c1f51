"""One system's scores in one scenario."""

from dataclasses import dataclass

import numpy as np

from morphkit.metrics.scenario import Comparisons
from morphkit.metrics.tally import oriented
from morphkit.metrics.vulnerability import Attempts
from morphkit.recognition.scores import higher_is_match, score_matrix
from morphkit.study.catalog import Entry
from morphkit.study.evaluation.protocol import Protocol, Scenario
from morphkit.study.store import Store


@dataclass(frozen=True)
class Scores:
    """Turned so that higher is a match, whatever `higher_is_match` says of the system's own."""

    higher_is_match: bool
    bona_fide: Comparisons  # references x probes, row by row
    morphs: dict[str, Attempts]


def score(protocol: Protocol, store: Store, scenario: Scenario) -> Scores:
    enrolled, probe = scenario
    higher = higher_is_match(store.system.metric)
    probes = store.templates(probe, protocol.probes)
    probe_subjects = protocol.numbers([entry.subject for entry in protocol.probes])
    probe_counts = np.bincount(probe_subjects, minlength=len(protocol.subjects))

    def compare(entries: list[Entry], columns: np.ndarray | slice) -> np.ndarray:
        return oriented(score_matrix(store.templates(enrolled, entries), probes[columns], store.system.metric), higher)

    def attempts(morphs: list[Entry]) -> Attempts:
        owners = protocol.numbers([who for entry in morphs for who in (entry.subject, entry.partner)]).reshape(-1, 2)
        scores = np.full((*owners.shape, probe_counts[owners].max()), np.nan)
        for subject in np.unique(owners):
            rows, sides = np.nonzero(owners == subject)
            found = compare([morphs[row] for row in rows], probe_subjects == subject)
            scores[rows, sides, : found.shape[1]] = found
        return Attempts(scores, probe_counts[owners], owners)

    reference_subjects = protocol.numbers([entry.subject for entry in protocol.references])
    subjects = np.stack(np.meshgrid(reference_subjects, probe_subjects, indexing="ij"), -1, dtype=np.int32)
    return Scores(
        higher,
        Comparisons(compare(protocol.references, slice(None)).ravel(), subjects.reshape(-1, 2)),
        {method: attempts(protocol.morphs[method]) for method in protocol.methods_in(scenario)},
    )
