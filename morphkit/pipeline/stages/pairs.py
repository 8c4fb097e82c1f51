"""Choose the pairs of subjects to morph."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.datasets.morph_sets import read_morph_set
from morphkit.datasets.pairs import Pair, pairs_by_rule, read_pairs
from morphkit.errors import MorphkitError, first_few
from morphkit.pipeline.limits import check_morph_scores
from morphkit.pipeline.repeats import refuse_repeated_people
from morphkit.study.components import Study, load_study
from morphkit.study.image_sets import IndexEntry, read_set, references
from morphkit.study.layout import medium_folder, pairs_file
from morphkit.study.progress import say
from morphkit.tables import write_table


class _Similarities:
    """How alike each two subjects' references are; NaN for a subject without one."""

    def __init__(self, study: Study, dataset: str, subjects: list[str], usable: dict[str, IndexEntry]) -> None:
        from morphkit.study.likeness import Likeness

        rows = [row for row, subject in enumerate(subjects) if subject in usable]
        files = [medium_folder(dataset) / usable[subjects[row]].file for row in rows]
        self._templates = np.full((len(subjects), 128), np.nan)
        for row, template in zip(rows, Likeness(study).templates(files), strict=True):
            if not isinstance(template, str):
                self._templates[row] = template

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        from morphkit.recognition.scores import score_matrix

        return -score_matrix(self._templates[rows], self._templates, "euclidean")


def _pairs_of_morphs(path: Path, bona_fides: list[IndexEntry]) -> list[Pair]:
    morphs = read_morph_set(path, {entry.name: entry.subject for entry in bona_fides if entry.subject})
    pairs = [morph.subjects for morph in morphs if not morph.failure]
    say(f"Pairs are those of the {len(morphs):,} morphs in {path}")
    if skipped := [f"{morph.name}: {morph.failure}" for morph in morphs if morph.failure]:
        say(f"  {len(skipped):,} of those morphs give no pair: {first_few(skipped)}")
    if repeats := len(pairs) - len(set(pairs)):
        say(f"  {repeats:,} repeat a pair, which is listed once")
    return list(dict.fromkeys(pairs))


def run(dataset: str) -> None:
    study = load_study()
    component = study.dataset(dataset)
    source, bona_fides = component.model, read_set(dataset)
    rule = source.pairs
    if not source.curated:
        refuse_repeated_people(study, dataset, bona_fides)
    subjects = {entry.subject: entry._asdict() for entry in bona_fides if entry.subject}
    if (wanted := component.settings.get("pairs", {}).get("morphs")) and not rule.morphs:
        say(f"{wanted} is not there, so the pairs come from `rule: {rule.rule}`")
    if rule.morphs:
        pairs = _pairs_of_morphs(rule.morphs, bona_fides)
    elif rule.file:
        pairs = read_pairs(rule.file, subjects)
    else:
        similar = rule.rule == "similar"
        likeness = _Similarities(study, dataset, list(subjects), references(bona_fides)) if similar else None
        pairs = pairs_by_rule(rule, subjects, seed=study.params.seed, likeness=likeness)
    if not pairs:
        raise MorphkitError(
            f"{dataset}: no two subjects share {' and '.join(rule.same)}; set pairs.same to [] to pair anyone"
        )
    probes = Counter(entry.subject for entry in bona_fides if entry.role == "probe" and entry.file)
    check_morph_scores(dataset, len(pairs), max(probes[subject] for pair in pairs for subject in pair))
    write_table(pairs_file(dataset), ["subject_a", "subject_b"], pairs)
    short = not rule.morphs and len(pairs) < (rule.count or 0)
    fewer = f", all that the rule allows of the {rule.count:,} asked for" if short else ""
    say(f"Pairs: {len(pairs):,}{fewer}")
