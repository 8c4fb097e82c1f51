"""Phrases that the verdict and the sections' findings share."""

from collections.abc import Iterator, Sequence
from math import ceil

from morphkit.evaluation.questions import MOST_PERCENT
from morphkit.evaluation.results import Result
from morphkit.evaluation.summary import Difference, FalseMatches
from morphkit.metrics.differences import RESOLVED_POINTS, is_clear, subjects_needed
from morphkit.report.blocks import format_value
from morphkit.report.pivot import in_words, listed
from morphkit.report.sections.context import Context

ADJUSTED = (
    "A difference is called clear when its interval does not include zero. Among many differences, some would look "
    "clear by chance. The intervals are widened to prevent that, so they are wider than those in results.csv."
)
NOT_ADJUSTED = (
    "Each interval is for one figure alone, and is not widened for the number of figures. When many figures "
    "are compared, a few may differ just by chance."
)
THRESHOLD_KEPT, THRESHOLD_RESET = "with the threshold unchanged", "with the threshold reset to the same FMR"


def clear(differences: Sequence[Difference]) -> list[Difference]:
    """The differences whose intervals leave out zero, the largest first."""
    found = [each for each in differences if is_clear(each.row.lo, each.row.hi)]
    return sorted(found, key=lambda each: -abs(each.row.value or 0))


def is_rise(row: Result) -> bool:
    return (row.value or 0) > 0


def points(row: Result) -> str:
    """The size of a clear difference, without its sign: "10 points (3 to 15)"."""
    lo, hi = sorted(abs(each or 0) for each in (row.lo, row.hi))
    return in_words(row._replace(value=abs(row.value or 0), lo=lo, hi=hi), " points", digits=0)


def reach(difference: Difference) -> float:
    """The largest difference, either way, that the interval allows."""
    return max(abs(difference.row.lo or 0), abs(difference.row.hi or 0))


def could_miss(differences: Sequence[Difference], *, who: str = "subjects") -> str:
    """A clause on how large these unclear differences could be, and how many subjects would measure them well."""
    most = ceil(max(map(reach, differences)))
    missed = f"a difference of up to {most} point{'s' * (most != 1)} could have been missed"
    needed = [
        count
        for each in differences
        if (count := subjects_needed(each.row.lo or 0, each.row.hi or 0, each.subjects)) > each.subjects
    ]
    if not needed:
        return missed
    return (
        f"{missed}, and measuring to \N{PLUS-MINUS SIGN}{RESOLVED_POINTS} points would take about {max(needed):,} {who}"
    )


def lockout(context: Context, row: Result) -> str:
    """The end of a sentence on a medium: a warning if the digital threshold rejects most genuine users in it."""
    misses = context.results.one(system=row.system, enrolled=row.enrolled, probe=row.probe, metric="fnmr_kept")
    most = misses and (misses.value or 0) > MOST_PERCENT
    return "; the unchanged threshold then also rejects most genuine users" if most else ""


def change_in_words(context: Context, row: Result) -> str:
    """A medium's clear change, and where it was found."""
    case = f"{row.method} morphs on {row.system} (morph: {row.enrolled}; probe: {row.probe})"
    return f"a {'rise' if is_rise(row) else 'fall'} of {points(row)} for {case}{lockout(context, row)}"


def rejections(context: Context) -> Iterator[str]:
    """A sentence on the systems that reject most of their own users, if there are any."""
    rows = context.digital.where(metric="fnmr").among("system", context.summary.rejecting)
    if shares := [f"{row.system} rejects {format_value(row.value or 0, digits=0)}%" for row in rows]:
        who = "it is" if len(shares) == 1 else "they are"
        yield f"{listed(shares)} of genuine users, so rejecting morphs does not show that {who} secure."


def false_matches(context: Context, found: FalseMatches, method: str) -> str:
    """Sentences on the group with most of a system's false matches, and on the morphs of the largest group."""
    attribute, group = found.group
    text = f"Of {found.system}'s {found.total:,} false matches, {found.count:,} are between '{group}' subjects"
    alone = context.by_group.one(
        attribute=attribute, group=found.largest, system=found.system, method=method, metric="prodavg_mmpmr_alone"
    )
    overall = context.digital.one(system=found.system, method=method, metric="prodavg_mmpmr")
    if alone and alone.value is not None and overall and overall.value is not None and found.largest != group:
        text += (
            f". With its threshold set on '{found.largest}' subjects alone, {found.system} accepts "
            f"{in_words(alone, digits=0)} of their {method} morphs, "
            f"against {format_value(overall.value, digits=0)}% overall"
        )
    return f"{text}."
