"""Which pairs of subjects a dataset can evaluate."""

from collections.abc import Callable, Sequence

from morphkit.files import safe_name
from morphkit.study.image_sets import IndexEntry, read_set
from morphkit.study.layout import pairs_file
from morphkit.tables import read_own_table


def pair_problem_finder(bona_fides: Sequence[IndexEntry]) -> Callable[[str, str], str]:
    """A function that says why a morph of two subjects cannot be evaluated, or gives "" if it can."""
    usable = {
        role: {entry.subject for entry in bona_fides if entry.role == role and entry.file}
        for role in ("reference", "probe")
    }
    return lambda *pair: next(
        (f"{who} has no usable {role}" for role in usable for who in pair if who not in usable[role]), ""
    )


def plan_morphs(dataset: str, method: str) -> list[IndexEntry]:
    """One entry per pair; a failure where a contributor lacks a reference or a probe."""
    lacks, entries = pair_problem_finder(read_set(dataset)), []
    for row in read_own_table(pairs_file(dataset)):
        a, b = row["subject_a"], row["subject_b"]
        entry = IndexEntry(f"{a} + {b}", a, "morph", f"{method}/{safe_name(a)}+{safe_name(b)}.png", partner=b)
        entries.append(entry.failed(reason) if (reason := lacks(a, b)) else entry)
    return entries
