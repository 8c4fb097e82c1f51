"""How large and how small a dataset can be."""

from collections import Counter
from contextlib import suppress

from morphkit.datasets.base import Sample
from morphkit.datasets.pairs import PairRule, check_listed, fewest_pairs, pair_rows
from morphkit.errors import MorphkitError
from morphkit.metrics.tally import unresolved
from morphkit.study.components import Study
from morphkit.study.image_sets import IndexEntry, references
from morphkit.study.layout import INPUTS
from morphkit.tables import Row

MAX_SUBJECTS = 50_000
MAX_COMPARISONS = 500_000_000  # references x probes; the scores that are kept exactly then reach an FMR of 0.4%
MAX_MORPH_SCORES = 10_000_000  # of one method; they then fit in a file that `morphkit metrics` reads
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
    """Refuse a dataset with too many subjects or photos."""
    if (subjects := len({sample.subject for sample in samples} - {""})) > MAX_SUBJECTS:
        raise MorphkitError(f"{dataset}: {subjects:,} subjects are past the limit of {MAX_SUBJECTS:,}; use fewer")
    enrolled, probes = (counts.total() for counts in _roles(samples))
    if enrolled * probes > MAX_COMPARISONS:
        raise MorphkitError(
            f"{dataset}: {enrolled:,} references against {probes:,} probes are past the limit of "
            f"{MAX_COMPARISONS:,} comparisons; use fewer subjects or photos"
        )


def check_morph_scores(dataset: str, pairs: int, most_probes: int) -> None:
    """Refuse too many scores for one method. Each morph has room for as many probes as any contributor has."""
    if 2 * pairs * most_probes > MAX_MORPH_SCORES:
        raise MorphkitError(
            f"{dataset}: {pairs:,} pairs with up to {most_probes:,} probes for each subject are past the limit of "
            f"{MAX_MORPH_SCORES:,} scores for a method; use fewer pairs, or fewer photos of the subjects with the most"
        )


def check_pairs(dataset: str, samples: list[Sample], rule: PairRule) -> None:
    """Refuse settings that are sure to give too many pairs, or too many scores of morphs."""
    if rule.morphs:
        return  # which of others' morphs give a pair is known only when they are read
    subjects, probes = {sample.subject: vars(sample) for sample in samples if sample.subject}, _roles(samples)[1]
    if rule.file:
        rows: list[Row] = []
        with suppress(MorphkitError, OSError):  # the stage `pairs` says what is wrong with the file
            rows = pair_rows(rule.file, subjects)
        if rows:
            check_listed(rule.file, len(rows))
            most = max(probes[row[column]] for row in rows for column in ("subject_a", "subject_b"))
            check_morph_scores(dataset, len(rows), most)
        return
    try:
        count = fewest_pairs(rule, subjects)
    except MorphkitError as error:
        raise MorphkitError(f"{dataset}: {error}") from None
    check_morph_scores(dataset, count, max(probes.values(), default=0))


def check_study(study: Study) -> None:
    """Refuse a dataset that is past a limit, from the list of its files alone: nothing has to be copied first.

    One that cannot be listed yet is passed over, and its own stage says why or checks it.
    """
    for dataset in map(study.dataset, study.dataset_names):
        samples: list[Sample] = []
        in_place = all(
            path.exists() and INPUTS in path.parents and ".." not in path.parts for path in dataset.input_files
        )
        if in_place and all(need.present for need in dataset.requirements):
            with suppress(MorphkitError, OSError):
                samples = dataset.model.samples()
        if samples:
            check_size(dataset.name, samples)
            check_pairs(dataset.name, samples, dataset.model.pairs)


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
