"""A dataset's verdict: which system is most at risk, from which morphs, and whether a medium matters."""

from collections.abc import Iterator

from morphkit.evaluation.results import Result
from morphkit.evaluation.summary import Difference
from morphkit.report.blocks import format_value
from morphkit.report.pivot import in_words, listed
from morphkit.report.sections.context import Context
from morphkit.report.wording import (
    THRESHOLD_KEPT,
    THRESHOLD_RESET,
    change_in_words,
    clear,
    could_miss,
    false_matches,
    is_rise,
    lockout,
    points,
    rejections,
)
from morphkit.study.layout import DIGITAL

MOST_WORDS = 120
_NOTABLE_FTAR_PERCENT = 5


def most_at_risk(context: Context) -> Result | None:
    """The highest digital rate of any method on any system. None if no system accepts most of its users."""
    rows = context.digital.where(metric=context.summary.headline).among("method", context.methods)
    judged = context.summary.judged
    known = [row for row in rows if row.value is not None and judged]
    return max(known, key=lambda row: (row.value, row.system in judged), default=None)


def _risk(context: Context, top: Result) -> str:
    rate, point = in_words(top, digits=0), context.operating_point(top.system)
    if not top.value:
        return f"No morph passes as both people: on {top.system} {point}, the rate is {rate}."
    if len(context.summary.systems) == 1:
        return f"{top.system} accepts {rate} of {top.method} morphs as both people, {point}."
    return f"{top.system} is most at risk: it accepts {rate} of {top.method} morphs as both people, {point}."


def _rivals(differences: list[Difference], leader: str, names: list[str]) -> tuple[list[str], list[str]]:
    """The rivals that the leader clearly beats, and those that it does not.

    `names` has, for each difference, the method or system that it compares with its base.
    """
    beaten, close = list[str](), list[str]()
    for each, name in zip(differences, names, strict=True):
        if leader in (name, each.base):
            (beaten if clear([each]) else close).append(each.base if name == leader else name)
    return beaten, close


def _ranking(context: Context, top: Result) -> Iterator[str]:
    systems = [each for each in context.differences("systems") if each.row.method == top.method]
    methods = [each for each in context.differences("methods") if each.row.system == top.system]
    on = _rivals(systems, top.system, [each.row.system for each in systems])
    by = _rivals(methods, top.method, [each.row.method for each in methods])
    parts = []
    for how, last, others, morphs in zip(("clearly", "not clearly"), ("and", "or"), on, by, strict=True):
        if rivals := [*(f"on {each}" for each in others), *(f"for {each} morphs" for each in morphs)]:
            parts.append(f"{how} more than {listed(rivals, last)}")
    if parts and top.value:
        yield f"That is {', but '.join(parts)}."


def _references(context: Context, top: Result) -> Iterator[str]:
    rows = context.digital.where(system=top.system, metric=top.metric).among("method", context.summary.controls)
    if rates := [
        f"the {'bound' if row.method in context.summary.bounds else 'control'} '{row.method}' reaches "
        f"{format_value(row.value, digits=0)}%"
        for row in rows
        if row.value is not None
    ]:
        yield f"For comparison, {listed(rates)}."


def _medium(context: Context, top: Result, medium: str) -> tuple[bool, str]:
    """Whether a medium clearly matters, and a sentence on what it does to the morphs against a digital probe."""
    every = [each for each in context.differences("media") if medium in (each.row.enrolled, each.row.probe)]
    own = {each.row.metric: each for each in every if each.row[1:5] == (top.method, medium, DIGITAL, top.system)}
    kept, band = own.get("prodavg_mmpmr_change_kept"), own.get("prodavg_mmpmr_change_band")
    start = f"Passing the morphs through {context.medium(medium)}"
    if not kept:
        return False, f"The medium {context.medium(medium)} has no result for those morphs on {top.system}."
    effects = [
        f"{'raises' if is_rise(each.row) else 'lowers'} the rate by {points(each.row)} {where}"
        for each, where in ((kept, THRESHOLD_KEPT), (band, THRESHOLD_RESET))
        if each and clear([each])
    ]
    if not effects:
        if others := clear(every):
            largest = change_in_words(context, others[0].row)
            return True, f"{start} has no clear effect on that rate. Elsewhere, its largest clear effect is {largest}."
        alike = [each for each in every if each.row[2:4] == kept.row[2:4] and each.row.metric == kept.row.metric]
        return False, f"{start} has no clear effect {THRESHOLD_KEPT}; {could_miss(alike)}."
    text = f"{start} {', and '.join(effects)}"
    if band and len(effects) == 1:
        text += f", but has no clear effect {THRESHOLD_RESET if clear([kept]) else THRESHOLD_KEPT}"
    return True, f"{text}{lockout(context, kept.row)}."


def _media(context: Context, top: Result) -> list[str]:
    """A sentence for each medium; those that matter come first."""
    tested = context.study.media_of(context.dataset)
    found = sorted((_medium(context, top, medium) for medium in tested), key=lambda each: not each[0])
    return [text for _, text in found] or ([] if context.is_3d else ["No medium, such as print and scan, was tested."])


def _gaps(context: Context) -> Iterator[str]:
    if pending := list(context.summary.pending):
        yield f"The scores of {listed(pending)} have not arrived yet."
    if any(row.value for row in context.results.where(metric="pending")):
        yield "Some photos are not scanned yet, so these figures will change."
    rates = context.digital.where(metric="ftar").among("method", context.methods)
    worst = max(rates, key=lambda row: row.value or 0, default=None)
    if worst and (worst.value or 0) >= _NOTABLE_FTAR_PERCENT:
        fate = "are left out" if context.is_3d else "count as rejections"
        yield (
            f"{worst.system} gave no score in {worst.value:.0f}% of attempts with {worst.method} morphs; those {fate}."
        )


def _no_rates(context: Context) -> str:
    if not context.summary.systems:
        return "There is no verdict yet."
    if context.summary.rejecting:
        return "There is no verdict, because no system accepts enough of its genuine users."
    if reason := context.summary.notes.get("threshold"):
        return f"There are too few subjects for a verdict: {reason}."
    return "There are no morphs to judge."


def verdict(context: Context) -> list[str]:
    """The verdict's sentences. If they have over `MOST_WORDS` words together, the least important are dropped."""
    warnings = [*rejections(context), *_gaps(context)]
    if not (top := most_at_risk(context)):
        return [_no_rates(context), *warnings]
    risk, ranking, references = _risk(context, top), [*_ranking(context, top)], [*_references(context, top)]
    skewed = [each for each in context.summary.false_matches if each.system in context.summary.judged]
    skewed.sort(key=lambda each: each.system != top.system)
    groups = [false_matches(context, each, top.method) for each in skewed]
    media, kept, room = _media(context, top), list[str](), MOST_WORDS
    for sentence in [risk, *media[:1], *warnings, *ranking, *groups[:1], *media[1:], *references]:
        if len(sentence.split()) <= room:
            kept.append(sentence)
            room -= len(sentence.split())
    return [each for each in [risk, *ranking, *media, *references, *groups[:1], *warnings] if each in kept]
