"""How large and how small a dataset can be."""

from morphkit.datasets.base import Sample
from morphkit.errors import MorphkitError
from morphkit.study.image_sets import IndexEntry, references

MAX_COMPARISONS = 20_000_000


def check_size(dataset: str, samples: list[Sample]) -> None:
    usable = [sample for sample in samples if not sample.failure]
    enrolled = max(len({sample.subject for sample in usable}), sum(sample.role == "reference" for sample in usable))
    if enrolled * (len(usable) - enrolled) > MAX_COMPARISONS:
        raise MorphkitError(
            f"{dataset}: {enrolled:,} references against {len(usable) - enrolled:,} probes are past the limit of "
            f"{MAX_COMPARISONS:,} comparisons; use fewer subjects or photos"
        )


def check_enough(dataset: str, entries: list[IndexEntry], noun: str) -> None:
    if len(references(entries)) < 2 or not any(entry.role == "probe" and entry.file for entry in entries):
        raise MorphkitError(f"{dataset}: needs usable references of two subjects, and a second {noun} as a probe")
