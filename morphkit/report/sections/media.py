"""What each medium changes: the question of Neddo, Blasingame and Liu."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from morphkit.images import Image, read_image
from morphkit.report import plots
from morphkit.report.blocks import Block, Gallery, Picture, Plot, Section, Table, number
from morphkit.report.pivot import by_metric, by_system, pivot, scenario_name
from morphkit.report.sections.context import Context
from morphkit.report.wording import (
    ADJUSTED,
    NOT_ADJUSTED,
    THRESHOLD_KEPT,
    THRESHOLD_RESET,
    change_in_words,
    clear,
    could_miss,
    is_rise,
)
from morphkit.resizing import resized
from morphkit.study.layout import medium_folder

_CHANGE = "prodavg_mmpmr_change"
_KEPT, _BAND = f"{_CHANGE}_kept", f"{_CHANGE}_band"
_WHERE = {_KEPT: THRESHOLD_KEPT, _BAND: THRESHOLD_RESET}
_GAIN = 8  # how much the difference between two images is amplified
_SAME_SHAPE = 0.01  # how far two aspect ratios may differ and still count as the same
_INTRO = (
    "Each change is a scenario's ProdAvg MMPMR minus the digital scenario's, in points. It is measured in two ways. "
    "With the threshold unchanged, the system keeps its digital threshold, as it would in real use. With the "
    "threshold reset, each scenario gets its own threshold for the same FMR; that change is averaged over FMRs from a "
    "third of the study's FMR to three times it.",
    f"{ADJUSTED} In the plots, a clear change has a filled dot.",
)


def _findings(context: Context, media: list[str]) -> Iterator[str]:
    for medium in media:
        own = [each for each in context.differences("media") if medium in (each.row.enrolled, each.row.probe)]
        name = context.medium(medium)
        for metric, where in _WHERE.items():
            if not (changes := [each for each in own if each.row.metric == metric]):
                continue
            start = where[0].upper() + where[1:]
            if found := clear(changes):
                raised = sum(is_rise(each.row) for each in found)
                counts = {"lowers": len(found) - raised, "raises": raised}
                how = " and ".join(f"{verb} the rate in {count}" for verb, count in counts.items() if count)
                yield (
                    f"{start}, the medium {name} clearly {how} of the {len(changes)} comparisons. "
                    "The largest clear change is "
                    f"{change_in_words(context, found[0].row)}."
                )
            else:
                yield f"{start}, the medium {name} has no clear effect in any scenario; {could_miss(changes)}."
            name = f"'{medium}'"


def _forests(context: Context) -> Iterator[Plot]:
    for method in context.methods:
        for metric, name in ((_KEPT, ["change", method]), (_BAND, ["change", method, "band"])):
            own = [each.row for each in context.differences("media") if each.row.method == method]
            rows = [(f"{row.system}: {scenario_name(*row[2:4])}", row) for row in own if row.metric == metric]
            if rows:
                draw = partial(plots.forest, rows, "Change in MMPMR (points)")
                title = f"Change from digital, {_WHERE[metric]}: {method}"
                yield Plot(context.name(*name), title, draw, (5.6, 1.1 + 0.24 * len(rows)))


def _tables(context: Context) -> Iterator[Table]:
    results = context.results
    titles = {metric: f"from digital, {where}" for metric, where in _WHERE.items()}
    titles[_CHANGE] = "from digital, at each scenario's threshold"
    for medium in context.params.media:
        titles[f"{_CHANGE}_from_{medium}"] = f"from {medium} in the same scenario"
    for metric, title in titles.items():
        if results.one(metric=metric):
            cells = pivot(results, ["method", "scenario"], by_system(results, metric), partial(number, signed=True))
            empty = context.why_empty("threshold", _BAND) if metric == _BAND else context.why_empty("threshold")
            note = f"In points. {NOT_ADJUSTED}{empty}"
            shown = metric != _CHANGE or not context.repeats(_CHANGE, _KEPT)
            yield Table(context.name(metric), f"Change in ProdAvg MMPMR {title}", *cells, note, True, shown)
    columns = by_metric({"fmr_kept": "FMR", "fnmr_kept": "FNMR"})
    cells = pivot(results, ["system", "scenario"], columns, partial(number, digits=2))
    shown = not context.repeats(_CHANGE, _KEPT)
    yield Table(context.name("errors_kept"), "Errors on bona fides at the digital threshold", *cells, "", True, shown)


def _difference(before: Image, after: Image) -> Image | None:
    """The amplified difference, about mid-grey. None if the medium changes the shape, since pixels then do not pair."""
    height, width = before.shape[:2]
    if abs(after.shape[1] / after.shape[0] / (width / height) - 1) > _SAME_SHAPE:
        return None
    difference = resized(after, (width, height)).astype(np.int16) - before
    return (128 + _GAIN * difference).clip(0, 255).astype(np.uint8)


def _before_and_after(context: Context, medium: str) -> Iterator[Gallery]:
    """One morph before and after the medium: the first in the gallery that went through it."""
    for item in context.summary.gallery:
        if (file := item.files[1]) and (path := medium_folder(context.dataset, medium) / file).is_file():
            before, after = read_image(medium_folder(context.dataset) / file), read_image(path)
            images = {
                f"{item.method} morph, digital": before,
                f"{item.method} morph, {medium}": after,
                f"Their difference, amplified {_GAIN} times": _difference(before, after),
            }
            strip = [Picture(image, caption, morph=True) for caption, image in images.items() if image is not None]
            yield Gallery(f"Before and after {context.medium(medium)}", [strip], large=True)
            return


def sections(context: Context) -> list[Section]:
    changes = context.results.where(metric=_KEPT).among("method", context.methods)
    if not len(changes):
        return []
    media = [medium for medium in context.params.media if changes.one(probe=medium)]
    pictures = [gallery for medium in media for gallery in _before_and_after(context, medium)]
    resolved = any(row.value is not None for row in changes)
    blocks: list[Block] = [*_INTRO, *_forests(context), *_tables(context)] if resolved else []
    return [Section("Effect of the media", [*blocks, *pictures], list(_findings(context, media)))]
