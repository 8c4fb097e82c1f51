"""How well detectors catch the morphs, what print and scan costs them, and what augmentation wins back."""

from collections.abc import Iterator, Sequence
from functools import partial

from morphkit.metrics.definitions import OPERATING_PERCENTS, labels
from morphkit.report import plots
from morphkit.report.blocks import DASH, Block, Number, Plot, Section, Table
from morphkit.report.pivot import in_words, listed
from morphkit.report.sections import detector_robustness, gate
from morphkit.report.sections.context import Context, why_empty
from morphkit.report.sections.detector_view import DetectorView
from morphkit.report.wording import NOT_ADJUSTED
from morphkit.study.detector_trials import PRETRAINED, UNWARPED
from morphkit.study.layout import DIGITAL

_CASE = ["Detector", "Trained on", "Tested on"]
_POINTS = labels(
    "d_eer",
    *(f"apcer_at_bpcer_{suffix}" for suffix, percent in reversed(OPERATING_PERCENTS.items()) if percent >= 1),
    *(f"bpcer_at_apcer_{suffix}" for suffix, percent in reversed(OPERATING_PERCENTS.items()) if percent >= 5),
)
_OWN_THRESHOLD = labels("apcer", "bpcer_unwarped", "bpcer_warped")
_TOO_FEW = "A dash means that there are too few bona fides, or too few morphs of one method, for that figure."


def _finding(view: DetectorView) -> Iterator[str]:
    """Sentences on one detector. They give what was measured and call no difference clear: see `NOT_ADJUSTED`."""

    def said(training: str, medium: str, end: str = "") -> str:
        row = view.get(training, medium, "d_eer", end=end)
        if row is None or row.value is None:
            return ""
        return in_words(row, " points", signed=True) if end else in_words(row)

    yield from detector_robustness.finding(view)
    if view.about.run.control:
        return
    augmented = view.default != view.first
    for medium in view.media[1:]:
        if change := said(view.first, medium, "_change"):
            start = "Without augmentation, its" if augmented else "Its"
            unwarped = ", which has no warped bona fides" if medium in view.about.unwarped else ""
            yield (
                f"{start} D-EER over all methods is {said(view.first, medium)} in the medium '{medium}'{unwarped}: "
                f"a measured change of {change} from digital."
            )
        if augmented and (won := said(view.default, medium, "_augmentation")):
            yield f"With augmentation it is {said(view.default, medium)} in '{medium}': a measured change of {won}."


def _how_tested(view: DetectorView) -> Iterator[str]:
    """Sentences on how a detector was trained and tested, if that differs from the study's usual folds."""
    run = view.about.run
    if run.end_to_end and (folds := run.folds):
        count = f"{folds.count} folds" if folds.count > 1 else "one fold"
        yield (
            f"{view.name} is a whole network, trained in {count} on digital images under random conditions. It is "
            f"tested on {folds.subjects:,} subjects that it was not trained on, and on {folds.morphs:,} of the "
            f"{folds.of_morphs:,} morphs."
        )
    if run.trained_on:
        counts = [f"{count:,} in {medium}" for medium, count in run.unfamiliar.items()]
        strange = f" Images unlike its training images are counted like any other: {listed(counts)}." if counts else ""
        yield f"{view.name} was trained on {run.trained_on}.{strange}"
    for training, reason in run.skipped.items():
        yield f"{view.name} could not be trained on {view.trained_on(training)}: {reason}."


def _intro(views: list[DetectorView]) -> Iterator[str]:
    yield (
        "A morph detector's D-EER is its error rate when missed morphs are as common as false alarms: 0% is "
        "perfect, and 50% is guessing. These figures hold for this dataset and these methods; expect worse on others."
    )
    yield f"{NOT_ADJUSTED} So this section calls no difference clear."
    yield (
        "Detectors see only pixels, and no metadata. A differential detector also sees a digital probe. The bona "
        "fides are the references, and copies of them that are warped towards a partner but not blended. Without "
        "those copies, a detector could recognise morphs just by the traces of warping."
    )
    runs = [view.about.run for view in views]
    if folds := next((run.folds for run in runs if run.folds and not run.end_to_end), None):
        yield (
            f"The test has {folds.count} folds. In each, a detector is trained anew and scores only people "
            f"whom it was not trained on. All {folds.morphs:,} morphs are tested. A fold trains on at least "
            f"{folds.fewest:,} morphs, and on none made from a person whom it tests. Rates are counted in each fold "
            "and then averaged. The intervals show the effect of testing other people, but not of training on others."
        )
    if any(view.default != view.first for view in views):
        yield (
            "A '+' in 'Trained on' means augmentation: the training images also went through a simulated medium or "
            "the conditions below. A test on that same medium or condition shows augmentation at its best. Only "
            "printed sheets can show how much it helps with real print and scan."
        )
    if unwarped := views[0].about.unwarped:
        yield (
            f"There are no warped bona fides in {listed(unwarped)}, so those figures are probably too good. They are "
            "marked 'no warps', and are compared with digital figures without warps. To print warped bona fides "
            "too, see the setting detection.warps_from."
        )
    if any(view.first == PRETRAINED for view in views):
        yield (
            "A detector that was trained elsewhere is tested as it is. If its training included these people, its "
            "figures are too good."
        )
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


def _dashed(rows: Sequence[Sequence[str | Number]]) -> list[str]:
    """The metrics that have a dash in a table whose last columns are `_POINTS`."""
    return [metric for at, metric in enumerate(_POINTS, -len(_POINTS)) if any(row[at] == Number(DASH) for row in rows)]


def _tables(context: Context, views: list[DetectorView]) -> Iterator[Table]:
    notes = [note for view in views for note in view.about.notes.items()]
    cases = [(view, *case) for view in views for case in view.cases(view.on_all_methods)]
    rows = [
        [*cells, *(view.show(training, medium, metric) for metric in _POINTS)]
        for view, training, medium, cells in cases
    ]
    header = [*_CASE, *_POINTS.values()]
    ends = ("", UNWARPED) if views[0].about.unwarped else ("",)
    empty = why_empty((note for note in notes if note[0] in {each + end for each in _dashed(rows) for end in ends}), "")
    yield Table(context.name("detection"), "Detection errors, all methods pooled", header, rows, empty.strip())
    rows = [
        [*cells, *(view.show(training, medium, metric, end=UNWARPED) for metric in _POINTS)]
        for view, training, medium, cells in cases
    ]
    empty = why_empty(notes, *(metric + UNWARPED for metric in _dashed(rows)))
    title = "Detection errors without the warped bona fides, all methods pooled"
    yield Table(context.name("detection", "unwarped"), title, header, rows, empty.strip())
    if len(views[0].methods) > 1:
        rows = [
            [*cells, *(view.show(training, medium, metric, end="_worst") for metric in _POINTS)]
            for view, training, medium, cells in cases
        ]
        note = _TOO_FEW if _dashed(rows) else ""
        yield Table(context.name("detection", "worst"), "Detection errors, worst method", header, rows, note)
        rows = [
            [*cells, method, *(view.show(training, medium, metric, method) for metric in _POINTS)]
            for view in views
            for training, medium, cells in view.cases(view.trainings)
            for method in view.methods
        ]
        header = [*_CASE, "Method", *_POINTS.values()]
        note = _TOO_FEW if _dashed(rows) else ""
        yield Table(context.name("detection", "by_method"), "Detection errors by method", header, rows, note, True)
    rows = [
        [
            *cells,
            Number(f"{view.about.run.threshold:.3g}"),
            *(view.show(training, medium, metric) for metric in _OWN_THRESHOLD),
        ]
        for view, training, medium, cells in cases
    ]
    note = (
        "The other tables set a new threshold for each tested medium. Here the threshold is fixed, as it would be in "
        "real use. A detector that calls warped bona fides morphs far more often than other bona fides has learnt to "
        "spot warping, not morphing."
    )
    header = [*_CASE, "Threshold", *_OWN_THRESHOLD.values()]
    yield Table(context.name("detection", "threshold"), "Detection errors at a fixed threshold", header, rows, note)


def sections(context: Context) -> list[Section]:
    views = [DetectorView(context, name) for name in context.summary.detectors]
    if not views:
        return []
    blocks: list[Block] = [*_intro(views), *detector_robustness.blocks(context, views)]
    blocks += [plot for view in views if not view.about.run.control for plot in _plots(context, view)]
    findings = [text for view in views if (text := " ".join(_finding(view)))]
    return [Section("Detection", [*blocks, *_tables(context, views)], findings), gate.section(context, views)]
