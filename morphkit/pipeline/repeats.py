"""Photos and people that a dataset holds twice. Either would bend every rate without a sign."""

from collections.abc import Iterable, Sequence

import numpy as np

from morphkit.datasets.pairs import read_pairs
from morphkit.errors import MorphkitError, first_few
from morphkit.faces.copies import Thumbnails, find_copies
from morphkit.study.components import Study
from morphkit.study.image_sets import IndexEntry
from morphkit.study.layout import medium_folder


def without_copies(
    dataset: str, entries: Sequence[IndexEntry], copies: Iterable[tuple[int, int]], how: str, *, refuse: bool = True
) -> list[IndexEntry]:
    """The entries, with each copy as a failure. A reference is the one kept; `refuse` stops at a copy of another's."""
    kept, shared = list(entries), dict[frozenset[str], str]()
    for pair in copies:
        first, second = sorted(pair, key=lambda at: (entries[at].role != "reference", at))
        a, b = entries[first], entries[second]
        if refuse and a.subject != b.subject:
            shared.setdefault(
                frozenset([a.subject, b.subject]), f"'{a.subject}' and '{b.subject}' ({b.name} is {how} {a.name})"
            )
        elif not kept[second].failure:
            kept[second] = b.failed(f"{how} {a.name}")
    if shared:
        raise MorphkitError(
            f"{dataset}: these subjects share a photo, and so are one person: {first_few(shared.values())}. "
            "Give the person one id, or remove the copy"
        )
    return kept


def without_resaved(
    dataset: str, entries: Sequence[IndexEntry], thumbnails: Sequence[Thumbnails | None]
) -> list[IndexEntry]:
    """As `without_copies`, for the entries whose thumbnails show the same shot."""
    usable = {at: each for at, each in enumerate(thumbnails) if each and not entries[at].failure}
    positions = list(usable)
    copies = ((positions[a], positions[b]) for a, b in find_copies(list(usable.values())))
    return without_copies(dataset, entries, copies, "a copy of")


def refuse_repeated_people(study: Study, dataset: str, bona_fides: Sequence[IndexEntry]) -> None:
    """Stop if two subjects match as one person's own photos do, unless they are declared twins."""
    from morphkit.recognition.identities import same_people
    from morphkit.study.likeness import Likeness

    source, likeness = study.dataset(dataset).model, Likeness(study)
    twins = read_pairs(source.twins, {entry.subject for entry in bona_fides}) if source.twins else []
    usable, templates = (
        [entry for entry in bona_fides if entry.file and not entry.no_colour],
        dict[str, list[np.ndarray]](),
    )
    files = [medium_folder(dataset) / entry.file for entry in usable]
    for entry, template in zip(usable, likeness.templates(files), strict=True):
        if not isinstance(template, str):
            templates.setdefault(entry.subject, []).append(template)
    subjects, declared = list(templates), set(map(frozenset, twins))
    found = (
        [
            (subjects[a], subjects[b])
            for a, b in same_people([np.stack(own) for own in templates.values()], likeness.limits)
        ]
        if templates
        else []
    )
    if names := [f"'{a}' and '{b}'" for a, b in found if frozenset([a, b]) not in declared]:
        raise MorphkitError(
            f"{dataset}: these subjects match as well as one person's own photos do: {first_few(names, most=20)}. "
            "Give each person one id; or, if they are twins, list them in inputs/twins.csv and give the "
            "dataset `twins: inputs/twins.csv`"
        )
