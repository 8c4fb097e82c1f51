"""How large and how small a dataset can be."""

from collections import Counter

from morphkit.datasets.base import Sample
from morphkit.errors import MorphkitError
from morphkit.metrics.tally import unresolved
from morphkit.study.image_sets import IndexEntry, references

MAX_COMPARISONS = 20_000_000
_USUAL_FMR_PERCENTS = (0.1, 1, 5, 10, 25, 50)


def _roles(samples: list[Sample]) -> tuple[Counter[str], Counter[str]]:
    """Each subject's number of references and of probes, if all of its photos turn out to be usable."""
    usable = [sample for sample in samples if not sample.failure]
    named = Counter(sample.subject for sample in usable if sample.role == "reference")
    enrolled = named | Counter({sample.subject for sample in usable if not sample.role})
    return enrolled, Counter(sample.subject for sample in usable) - enrolled


def non_mated_pairs(samples: list[Sample]) -> int:
    """The number of comparisons of a reference with another subject's probe."""
    enrolled, probes = _roles(samples)
    return sum(count * (probes.total() - probes[subject]) for subject, count in enrolled.items())


def lowest_fmr(non_mated: int) -> float:
    """The lowest usual FMR, in percent, that so many non-mated scores resolve."""
    return next((percent for percent in _USUAL_FMR_PERCENTS if percent * non_mated >= 100), _USUAL_FMR_PERCENTS[-1])


def check_size(dataset: str, samples: list[Sample]) -> None:
    enrolled, probes = (counts.total() for counts in _roles(samples))
    if enrolled * probes > MAX_COMPARISONS:
        raise MorphkitError(
            f"{dataset}: {enrolled:,} references against {probes:,} probes are past the limit of "
            f"{MAX_COMPARISONS:,} comparisons; use fewer subjects or photos"
        )


def check_resolution(dataset: str, samples: list[Sample], fmr_percent: float | None) -> None:
    """Refuse a dataset in which no two subjects can be morphed and tested, or which is too small for the FMR."""
    enrolled, probes = _roles(samples)
    if len(enrolled.keys() & probes.keys()) < 2:
        raise MorphkitError(f"{dataset}: needs two subjects who each have a reference and a second photo as a probe")
    if fmr_percent and fmr_percent * (count := non_mated_pairs(samples)) < 100:
        raise MorphkitError(
            f"{dataset}: an FMR of {unresolved(fmr_percent, count, 'non-mated scores')}; add subjects, or set "
            f"evaluation.fmr_percent to {lowest_fmr(count):g}"
        )


def check_enough(dataset: str, entries: list[IndexEntry], noun: str) -> None:
    if len(references(entries)) < 2 or not any(entry.role == "probe" and entry.file for entry in entries):
        raise MorphkitError(f"{dataset}: needs usable references of two subjects, and a second {noun} as a probe")
