"""Which pairs of subjects a dataset can evaluate."""

from collections.abc import Callable, Sequence

from morphkit.files import safe_name
from morphkit.study.catalog import Entry, read_set
from morphkit.study.layout import pairs_file
from morphkit.tables import read_own_table


def lacking(bona_fides: Sequence[Entry]) -> Callable[[str, str], str]:
    """For two subjects, why a morph of them cannot be evaluated; empty if it can."""
    usable = {
        role: {entry.subject for entry in bona_fides if entry.role == role and entry.file}
        for role in ("reference", "probe")
    }
    return lambda *pair: next(
        (f"{who} has no usable {role}" for role in usable for who in pair if who not in usable[role]), ""
    )


def plan_morphs(dataset: str, method: str) -> list[Entry]:
    """One entry per pair; a failure where a contributor lacks a reference or a probe."""
    lacks, entries = lacking(read_set(dataset)), []
    for row in read_own_table(pairs_file(dataset)):
        a, b = row["subject_a"], row["subject_b"]
        entry = Entry(f"{a} + {b}", a, "morph", f"{method}/{safe_name(a)}+{safe_name(b)}.png", partner=b)
        entries.append(entry.failed(reason) if (reason := lacks(a, b)) else entry)
    return entries
