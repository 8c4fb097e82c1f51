"""How well detectors catch the morphs, what print and scan costs them, and what augmentation wins back."""

from collections.abc import Iterator
from functools import partial

from morphkit.metrics.definitions import OPERATING_PERCENTS, labels
from morphkit.report import plots
from morphkit.report.blocks import Block, Number, Plot, Section, Table
from morphkit.report.pivot import in_words, listed
from morphkit.report.sections import detector_robustness, gate
from morphkit.report.sections.context import Context, why_empty
from morphkit.report.sections.detector_view import DetectorView
from morphkit.study.detector_trials import PRETRAINED, UNWARPED
from morphkit.study.layout import DIGITAL

_CASE = ["Detector", "Trained on", "Tested on"]
_POINTS = labels(
    "d_eer",
    *(f"apcer_at_bpcer_{suffix}" for suffix, percent in reversed(OPERATING_PERCENTS.items()) if percent >= 1),
    *(f"bpcer_at_apcer_{suffix}" for suffix, percent in reversed(OPERATING_PERCENTS.items()) if percent >= 5),
)
_OWN_THRESHOLD = labels("apcer", "bpcer_unwarped", "bpcer_warped")


def _finding(view: DetectorView) -> Iterator[str]:
    def said(training: str, medium: str, end: str = "") -> str:
        row = view.get(training, medium, "d_eer", end=end)
        if row is None or row.value is None:
            return ""
        return in_words(row, " points", signed=True) if end else in_words(row)

    yield from detector_robustness.finding(view)
    if view.about.run.control:
        return
    for medium in view.media[1:]:
        if change := said(view.first, medium, "_change"):
            plain = "Without augmentation, the" if view.default != view.first else "The"
            unwarped = ", without warped bona fides," if medium in view.about.unwarped else ""
            yield f"{plain} medium '{medium}'{unwarped} changes its D-EER on all methods by {change}."
        if view.default != view.first and (won := said(view.default, medium, "_augmentation")):
            yield f"Augmentation changes it in '{medium}' by {won}, to {said(view.default, medium)}."


def _how_tested(view: DetectorView) -> Iterator[str]:
    """What sets a detector apart from those that are trained in every fold."""
    run = view.about.run
    if run.end_to_end and (folds := run.folds):
        count = f"{folds.count} folds" if folds.count > 1 else "one fold"
        yield (
            f"{view.name} is trained end to end in {count}, on digital images under random conditions. It is tested "
            f"on {folds.subjects:,} unseen subjects and {folds.morphs:,} of the {folds.of_morphs:,} morphs."
        )
    if run.trained_on:
        counts = [f"{count:,} in {medium}" for medium, count in run.unfamiliar.items()]
        strange = f" Images unlike those of its training count like any other: {listed(counts)}." if counts else ""
        yield f"{view.name} was trained on {run.trained_on}.{strange}"
    for training, reason in run.skipped.items():
        yield f"{view.name} could not be trained on {view.trained_on(training)}: {reason}."


def _intro(views: list[DetectorView]) -> Iterator[str]:
    yield (
        "A detector sees pixels alone. The bona fide class holds the references, and copies of them warped towards "
        "a partner without blending, so that resampling does not give a morph away. A differential detector also "
        "sees a digital probe. These figures are of this dataset and these methods; expect worse on others."
    )
    runs = [view.about.run for view in views]
    if folds := next((run.folds for run in runs if run.folds and not run.end_to_end), None):
        yield (
            f"There are {folds.count} folds, and each scores only people whom it was not trained on. "
            f"All {folds.morphs:,} morphs are tested. A fold trains on at least {folds.fewest:,} of "
            "them, and leaves out each that has a contributor on its test side. Rates are counted in each fold and "
            "then averaged. The intervals cover the choice of test subjects, not that of training subjects."
        )
    if any(view.default != view.first for view in views):
        yield (
            "A '+' is augmentation, with a simulated medium or the conditions. Tested on the same ones, it shows the "
            "most that augmentation can win back; only a printed medium shows what it does on paper."
        )
    if unwarped := views[0].about.unwarped:
        yield (
            f"There are no warped bona fides in {listed(unwarped)}. Its figures are marked, are likely too good, and "
            "are compared with digital ones without warps. To print some, see the setting detection.warps_from."
        )
    if any(view.first == PRETRAINED for view in views):
        yield "A detector from elsewhere is tested as given. If it was trained on these people, it looks too good."
    for view in views:
        yield from _how_tested(view)


def _matrix(name: str, title: str, view: DetectorView, trainings: list[str], tests: dict[str, tuple[str, str]]) -> Plot:
    cells = [[view.get(each, medium, "d_eer", method) for medium, method in tests.values()] for each in trainings]
    rows = [view.trained_on(each).replace(", ", ",\n") for each in trainings]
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
        f"trained on {view.trained_on(each.training)}, tested on {view.medium_name(each.medium)}": each.det
        for each in view.about.curves
        if each.training in (view.first, view.default)
    }
    draw = partial(plots.det, curves, ("BSCER", "MACER"))
    yield Plot(
        context.name("detection", "det", view.name), f"DET curves: {view.name}", draw, (4.4, 3.4 + 0.17 * len(curves))
    )


def _tables(context: Context, views: list[DetectorView]) -> Iterator[Table]:
    notes = [note for view in views for note in view.about.notes.items()]
    empty = why_empty((note for note in notes if note[0] in _POINTS or views[0].about.unwarped), *_POINTS)
    cases = [(view, *case) for view in views for case in view.cases(view.on_all_methods)]
    rows = [
        [*cells, *(view.show(training, medium, metric) for metric in _POINTS)]
        for view, training, medium, cells in cases
    ]
    header = [*_CASE, *_POINTS.values()]
    yield Table(context.name("detection"), "Detection errors, all methods pooled", header, rows, empty.strip())
    rows = [
        [*cells, *(view.show(training, medium, metric, end=UNWARPED) for metric in _POINTS)]
        for view, training, medium, cells in cases
    ]
    empty = why_empty(notes, *(metric + UNWARPED for metric in _POINTS))
    title = "Detection errors against the references alone, all methods pooled"
    yield Table(context.name("detection", "unwarped"), title, header, rows, empty.strip())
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
        [
            *cells,
            Number(f"{view.about.run.threshold:.3g}"),
            *(view.show(training, medium, metric) for metric in _OWN_THRESHOLD),
        ]
        for view, training, medium, cells in cases
    ]
    note = (
        "The tables above set a threshold in each tested medium. This one keeps a fixed one, as a deployed "
        "system would. If warped bona fides are called morphs far more often than the others, it has learnt the warp."
    )
    header = [*_CASE, "Threshold", *_OWN_THRESHOLD.values()]
    yield Table(context.name("detection", "threshold"), "Errors at a fixed score", header, rows, note)


def sections(context: Context) -> list[Section]:
    views = [DetectorView(context, name) for name in context.summary.detectors]
    if not views:
        return []
    blocks: list[Block] = [*_intro(views), *detector_robustness.blocks(context, views)]
    blocks += [plot for view in views if not view.about.run.control for plot in _plots(context, view)]
    findings = [text for view in views if (text := " ".join(_finding(view)))]
    return [Section("Detection", [*blocks, *_tables(context, views)], findings), gate.section(context, views)]
