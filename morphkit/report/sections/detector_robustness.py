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


def _tests(view: DetectorView) -> dict[tuple[Setting, str], float]:
    """The D-EER in each setting and on each method, for the detector as it would be trained for real use."""
    rows = {(each, method): _under(view, each, method) for each in _settings(view) for method in view.methods}
    return {case: row.value for case, row in rows.items() if row and row.value is not None}


def _name(setting: Setting) -> str:
    return str(setting) if setting.condition else "unaltered"


def _end(view: DetectorView) -> str:
    """The end of the name of the worst D-EER that the study measures."""
    return WORST_CASE if view.about.run.settings.conditions else "_worst"


def finding(view: DetectorView) -> Iterator[str]:
    """Sentences on the worst D-EER. They say where it was measured, and never that this case is clearly the worst."""
    worst, tests = view.get(view.default, DIGITAL, "d_eer", end=_end(view)), _tests(view)
    if worst and worst.value is not None and tests:
        setting, method = max(tests, key=tests.__getitem__)
        start = f"{view.subject} has a D-EER of {in_words(worst)}"
        if len(tests) == 1:
            yield f"{start} on digital {method} morphs."
        else:
            condition = f", under the condition '{setting}'" if setting.condition else ""
            yield f"{start} in the worst of {len(tests)} tests on digital images ({method} morphs{condition})."
    if (unseen := view.get(view.default, DIGITAL, "d_eer", end=f"{LEFT_OUT}_worst")) and unseen.value is not None:
        yield f"On a method that was left out of its training, its D-EER is at worst {in_words(unseen)}."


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
    note = (
        "In percent, on digital images. Compare only the rows 'references alone' with published figures, which use "
        "no warped bona fides."
    )
    if conditions or len(views[0].methods) > 1:
        note += " The worst of several tests tends to overstate the error, and which test is worst may be chance."
    if any(view.about.run.control for view in views):
        note += " The control only measures sharpness. A detector that does no better may have learnt nothing else."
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
        f"A condition alters the images before the detector sees them. This study tests {described}, on up to "
        f"{settings.sample:,} images of each set. Each condition is tested twice: on bona fides and morphs alike, as "
        "a passport office might apply it, and on the morphs alone, as an attacker might."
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
