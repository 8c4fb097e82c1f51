"""How large a dataset can be."""

from morphkit.datasets.base import Sample
from morphkit.errors import MorphkitError

MAX_COMPARISONS = 20_000_000


def check_size(dataset: str, samples: list[Sample]) -> None:
    usable = [sample for sample in samples if not sample.failure]
    references = max(len({sample.subject for sample in usable}), sum(sample.role == "reference" for sample in usable))
    if references * (len(usable) - references) > MAX_COMPARISONS:
        raise MorphkitError(
            f"{dataset}: {references:,} references against {len(usable) - references:,} probes are past the limit of "
            f"{MAX_COMPARISONS:,} comparisons; use fewer subjects or photos"
        )
