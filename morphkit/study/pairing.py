"""Which pairs of subjects a dataset can evaluate."""

from collections.abc import Callable, Sequence

from morphkit.study.catalog import Entry


def lacking(bona_fides: Sequence[Entry]) -> Callable[[str, str], str]:
    """For two subjects, why a morph of them cannot be evaluated; empty if it can."""
    usable = {
        role: {entry.subject for entry in bona_fides if entry.role == role and entry.file}
        for role in ("reference", "probe")
    }
    return lambda *pair: next(
        (f"{who} has no usable {role}" for role in usable for who in pair if who not in usable[role]), ""
    )
