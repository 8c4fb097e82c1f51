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
    "A difference is clear when its interval leaves out zero. These intervals allow for their number, so they are "
    "wider than those in results.csv."
)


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
    """What differences that are not clear leave open, and how many subjects would settle them."""
    most = ceil(max(map(reach, differences)))
    missed = f"up to {most} point{'s' * (most != 1)} could have been missed"
    needed = [
        count
        for each in differences
        if (count := subjects_needed(each.row.lo or 0, each.row.hi or 0, each.subjects)) > each.subjects
    ]
    return missed + (f"; about {max(needed):,} {who} would resolve {RESOLVED_POINTS} points" if needed else "")


def lockout(context: Context, row: Result) -> str:
    """A warning to end a sentence on a medium's change, if the digital threshold rejects most users there."""
    misses = context.results.one(system=row.system, enrolled=row.enrolled, probe=row.probe, metric="fnmr_kept")
    most = misses and (misses.value or 0) > MOST_PERCENT
    return "; the digital threshold then rejects most genuine users too" if most else ""


def change_in_words(context: Context, row: Result) -> str:
    """A medium's clear change, and where it was found."""
    case = f"{row.method} on {row.system} ({row.enrolled} enrolment, {row.probe} probe)"
    return f"a {'rise' if is_rise(row) else 'fall'} of {points(row)} for {case}{lockout(context, row)}"


def rejections(context: Context) -> Iterator[str]:
    """A sentence on the systems that reject most of their own users, if there are any."""
    rows = context.digital.where(metric="fnmr").among("system", context.summary.rejecting)
    if shares := [f"{row.system} rejects {format_value(row.value or 0, digits=0)}%" for row in rows]:
        whose = "its morph rate says" if len(shares) == 1 else "their morph rates say"
        yield f"{listed(shares)} of genuine users, so {whose} nothing of security."


def false_matches(context: Context, found: FalseMatches, method: str) -> str:
    """Who supplies a system's false matches, and a method's rate with a threshold from the largest group alone."""
    attribute, group = found.group
    text = f"{found.count:,} of {found.system}'s {found.total:,} false matches are within the group '{group}'"
    alone = context.by_group.one(
        attribute=attribute, group=found.largest, system=found.system, method=method, metric="prodavg_mmpmr_alone"
    )
    if alone and alone.value is not None and found.largest != group:
        text += f"; tested on '{found.largest}' subjects alone, {in_words(alone, digits=0)} of {method} morphs pass it"
    return f"{text}."
