"""How well detectors catch the morphs, what print and scan costs them, and what augmentation wins back."""

from collections.abc import Iterator
from functools import partial

from morphkit.detection import THRESHOLD
from morphkit.metrics.definitions import labels
from morphkit.report import plots
from morphkit.report.blocks import Block, Plot, Section, Table
from morphkit.report.pivot import in_words, listed
from morphkit.report.sections import gate
from morphkit.report.sections.context import Context, why_empty
from morphkit.report.sections.detector_view import DetectorView, trained_on
from morphkit.study.detector_trials import PRETRAINED
from morphkit.study.layout import DIGITAL

_CASE = ["Detector", "Trained on", "Tested on"]
_POINTS = labels("d_eer", "apcer_at_bpcer_5", "apcer_at_bpcer_1", "apcer_at_bpcer_0p1", "bpcer_at_apcer_5")
_OWN_THRESHOLD = labels("apcer", "bpcer_unwarped", "bpcer_warped")


def _finding(view: DetectorView) -> Iterator[str]:
    def said(training: str, medium: str, end: str = "") -> str:
        row = view.get(training, medium, "d_eer", end=end)
        if row is None or row.value is None:
            return ""
        return in_words(row, " points", signed=True) if end else in_words(row)

    start = "As given" if view.first == PRETRAINED else "Trained on digital images"
    if digital := said(view.first, DIGITAL):
        pooled = ", all methods pooled" if len(view.methods) > 1 else ""
        yield f"{start}, the detector {view.name} has a D-EER of {digital} on digital images{pooled}."
    if (warped := view.get(view.first, DIGITAL, "bpcer_warped")) and warped.value is not None:
        yield f"At a score of {THRESHOLD} it calls {in_words(warped)} of the warped bona fides morphs."
    for medium in view.media[1:]:
        if change := said(view.first, medium, "_change"):
            unwarped = ", without warped bona fides," if medium in view.about.unwarped else ""
            yield f"The medium '{medium}'{unwarped} changes its D-EER by {change}."
        if view.default != view.first and (won := said(view.default, medium, "_augmentation")):
            yield f"Augmentation changes it in '{medium}' by {won}, to {said(view.default, medium)}."


def _intro(views: list[DetectorView]) -> Iterator[str]:
    yield (
        "A detector sees pixels alone. The bona fide class holds the references, and copies of them warped towards "
        "a partner without blending, so that resampling does not give a morph away. A differential detector also "
        "sees a digital probe. These figures are of this dataset and these methods; expect worse on others."
    )
    if folds := next((view.about.run.folds for view in views if view.about.run.folds), None):
        yield (
            f"Each image is scored once, by one of {folds.count} folds that trained on neither of its subjects. "
            f"All {folds.morphs:,} morphs are tested. A fold trains on {folds.fewest:,} to {folds.most:,} of "
            "them, and leaves out each that has a contributor on its test side. The intervals cover the choice of "
            "test subjects, not that of training subjects."
        )
    if any(view.default != view.first for view in views):
        yield (
            "A '+' is augmentation with the simulator. Tested on the same simulation, it shows the most that "
            "augmentation can win back; only a printed medium shows what it does on paper."
        )
    if unwarped := views[0].about.unwarped:
        yield (
            f"There are no warped bona fides in {listed(unwarped)}. Its figures are marked, are likely too good, and "
            "are compared with digital ones without warps. To print some, see the setting detection.warps_from."
        )
    if any(view.first == PRETRAINED for view in views):
        yield "A pretrained detector is tested as given. If its maker trained it on these subjects, it looks too good."
    for view in views:
        for training, reason in view.about.run.skipped.items():
            yield f"{view.name} could not be trained on {trained_on(training)}: {reason}."


def _matrix(name: str, title: str, view: DetectorView, trainings: list[str], tests: dict[str, tuple[str, str]]) -> Plot:
    cells = [[view.get(each, medium, "d_eer", method) for medium, method in tests.values()] for each in trainings]
    rows = [trained_on(each).replace(", ", ",\n") for each in trainings]
    draw = partial(plots.heat_map, cells, rows, list(tests), ("Tested on", "Trained on"))
    return Plot(name, title, draw, (max(1.8 + 1.15 * len(tests), 4.4), 1.2 + 0.45 * len(rows)))


def _plots(context: Context, view: DetectorView) -> Iterator[Plot]:
    media = {view.medium_name(medium): (medium, "") for medium in view.media}
    title = f"D-EER across media: {view.name}"
    yield _matrix(context.name("detection", "media", view.name), title, view, view.on_all_methods, media)
    if len(view.methods) > 1:
        tests = {
            f"{method}\n{name}": (medium, method) for name, (medium, _) in media.items() for method in view.methods
        }
        trainings = [each for each in view.trainings if each.startswith((DIGITAL, PRETRAINED))]
        trainings.sort(key=lambda each: "+" in each)
        title = f"D-EER across methods: {view.name}"
        yield _matrix(context.name("detection", "methods", view.name), title, view, trainings, tests)
    curves = {
        f"trained on {trained_on(each.training)}, tested on {view.medium_name(each.medium)}": each.det
        for each in view.about.curves
        if each.training in (view.first, view.default)
    }
    draw = partial(plots.det, curves, ("BPCER", "APCER"))
    yield Plot(
        context.name("detection", "det", view.name), f"DET curves: {view.name}", draw, (4.4, 3.4 + 0.17 * len(curves))
    )


def _tables(context: Context, views: list[DetectorView]) -> Iterator[Table]:
    empty = why_empty((note for view in views for note in view.about.notes.items()), *_POINTS)
    cases = [(view, *case) for view in views for case in view.cases(view.on_all_methods)]
    rows = [
        [*cells, *(view.show(training, medium, metric) for metric in _POINTS)]
        for view, training, medium, cells in cases
    ]
    header = [*_CASE, *_POINTS.values()]
    yield Table(context.name("detection"), "Detection errors, all methods pooled", header, rows, empty.strip())
    if len(views[0].methods) > 1:
        rows = [
            [*cells, *(view.show(training, medium, metric, end="_worst") for metric in _POINTS)]
            for view, training, medium, cells in cases
        ]
        yield Table(context.name("detection", "worst"), "Detection errors, worst method", header, rows)
        rows = [
            [*cells, method, *(view.show(training, medium, metric, method) for metric in _POINTS)]
            for view in views
            for training, medium, cells in view.cases(view.trainings)
            for method in view.methods
        ]
        header = [*_CASE, "Method", *_POINTS.values()]
        yield Table(context.name("detection", "by_method"), "Detection errors by method", header, rows, folded=True)
    rows = [
        [*cells, *(view.show(training, medium, metric) for metric in _OWN_THRESHOLD)]
        for view, training, medium, cells in cases
    ]
    note = (
        "The tables above set a threshold in each tested medium. This one keeps the detector's own, as a deployed "
        "system would. If warped bona fides are called morphs far more often than the others, it has learnt the warp."
    )
    header = [*_CASE, *_OWN_THRESHOLD.values()]
    yield Table(context.name("detection", "threshold"), f"Errors at a score of {THRESHOLD}", header, rows, note)


def sections(context: Context) -> list[Section]:
    views = [DetectorView(context, name) for name in context.summary.detectors]
    if not views:
        return []
    blocks: list[Block] = [*_intro(views), *(plot for view in views for plot in _plots(context, view))]
    findings = [text for view in views if (text := " ".join(_finding(view)))]
    return [Section("Detection", [*blocks, *_tables(context, views)], findings), gate.section(context, views)]
