"""Where each detector does worst: under a condition, or on a method that it was not trained on."""

from collections.abc import Iterator
from functools import partial

from morphkit.detection.conditions import CONDITIONS
from morphkit.evaluation.results import Result
from morphkit.report import plots
from morphkit.report.blocks import Block, Number, Plot, Table
from morphkit.report.pivot import in_words, listed
from morphkit.report.sections.context import Context
from morphkit.report.sections.detector_view import DetectorView
from morphkit.study.detector_scores import Setting, condition_settings
from morphkit.study.detector_trials import LEFT_OUT, UNWARPED, WORST_CASE
from morphkit.study.layout import DIGITAL


def _settings(view: DetectorView) -> list[Setting]:
    return [Setting(), *condition_settings(view.about.run.settings)]


def _under(view: DetectorView, setting: Setting, method: str) -> Result | None:
    return view.get(view.default, DIGITAL, "d_eer", method, setting.suffix)


def _worst_case(view: DetectorView) -> tuple[Setting, str] | None:
    """The setting and the method in which the deployed training's D-EER is highest."""
    rows = {(each, method): _under(view, each, method) for each in _settings(view) for method in view.methods}
    values = {case: row.value for case, row in rows.items() if row and row.value is not None}
    return max(values, key=values.__getitem__, default=None)


def _name(setting: Setting) -> str:
    return str(setting) if setting.condition else "unaltered"


def _end(view: DetectorView) -> str:
    """The end of the name of the worst D-EER that the study measures."""
    return WORST_CASE if view.about.run.settings.conditions else "_worst"


def finding(view: DetectorView) -> Iterator[str]:
    worst, case = view.get(view.default, DIGITAL, "d_eer", end=_end(view)), _worst_case(view)
    if worst and worst.value is not None and case:
        where = f"on {case[1]} morphs" + (f" ({_name(case[0])})" if view.about.run.settings.conditions else "")
        start = "at worst " if len(view.methods) > 1 or view.about.run.settings.conditions else ""
        yield f"{view.subject} has {start}a D-EER of {in_words(worst)} in digital images, {where}."
    if (unseen := view.get(view.default, DIGITAL, "d_eer", end=f"{LEFT_OUT}_worst")) and unseen.value is not None:
        yield f"On a method that was left out of its training, it has at worst {in_words(unseen)}."


def _overview(context: Context, views: list[DetectorView]) -> Table:
    columns = {"Unaltered": "_worst"}
    if conditions := context.params.detection.conditions:
        columns["Worst condition"] = WORST_CASE
    if any(view.get(view.default, DIGITAL, "d_eer", end=f"{LEFT_OUT}_worst") for view in views):
        columns["Left out of training"] = f"{LEFT_OUT}_worst"
    rows: list[list[str | Number]] = []
    for view in views:
        for bona_fides, variant in (("with warps", ""), ("references alone", UNWARPED)):
            cells = (view.show(view.default, DIGITAL, "d_eer", end=variant + end) for end in columns.values())
            rows.append([view.label, view.trained_on(view.default), bona_fides, *cells])
    note = "Digital images. Only rates against the references alone compare with published ones."
    if conditions:
        note += " The worst of many small samples leans high."
    if any(view.about.run.control for view in views):
        note += " The control measures sharpness alone: a detector that does no better has shown nothing more."
    header = ["Detector", "Trained on", "Bona fides", *columns]
    return Table(context.name("detection", "overview"), "D-EER on the worst method", header, rows, note)


def _left_out(context: Context, views: list[DetectorView]) -> Iterator[Table]:
    rows: list[list[str | Number]] = [
        [view.label, method, *(view.show(view.default, DIGITAL, "d_eer", method, end) for end in ("", LEFT_OUT))]
        for view in views
        for method in view.methods
        if view.get(view.default, DIGITAL, "d_eer", method, LEFT_OUT)
    ]
    if rows:
        header = ["Detector", "Method", "Trained on all methods", "Trained on the others"]
        yield Table(context.name("detection", "left_out"), "D-EER with a method left out of training", header, rows)


def _conditions(context: Context, views: list[DetectorView]) -> Iterator[Block]:
    settings = context.params.detection
    described = listed([f"{name} ({CONDITIONS[name].description})" for name in settings.conditions])
    yield (
        f"Up to {settings.sample:,} images of each set go through each condition: {described}. A condition is "
        "applied to both classes, as an office might, and to the morphs alone, as an attacker might."
    )
    for view in views:
        cells = [[_under(view, setting, method) for method in view.methods] for setting in _settings(view)]
        draw = partial(plots.heat_map, cells, list(map(_name, _settings(view))), view.methods, ("Method", "Condition"))
        inches = (max(2.4 + 1.1 * len(view.methods), 4.4), 1.1 + 0.33 * len(cells))
        yield Plot(
            context.name("detection", "conditions", view.name), f"D-EER by condition: {view.label}", draw, inches
        )


def blocks(context: Context, views: list[DetectorView]) -> Iterator[Block]:
    yield _overview(context, views)
    yield from _left_out(context, views)
    if context.params.detection.conditions:
        yield from _conditions(context, views)
