"""`morphkit detect`."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from morphkit.cli.options import AsJson, Extra, parse_settings, print_json
from morphkit.errors import MorphkitError

if TYPE_CHECKING:
    from morphkit.evaluation.detector_folders import FileScore, FolderTest
    from morphkit.study.photo_detector import PhotoDetector

_COLUMNS = ["path", "score", "failure"]
_ANYWAY = "add --score-unfamiliar to get a score anyway"


def _about(detector: PhotoDetector) -> dict[str, Any]:
    card = detector.card.model_dump() if detector.card else {}
    known = {key: card.get(key) for key in ("trained_on", "tested_on")}
    return {"detector": detector.kind, "threshold": detector.threshold, **known}


def _print_card(detector: PhotoDetector) -> None:
    if not (card := detector.card):
        print("morphkit did not train this detector, and does not know what it was trained on.")
        return
    print(f"Its threshold is {card.threshold:.4g}.\nTrained on {card.trained_on}.")
    if card.tested_on:
        print(f"Tested on {card.tested_on}.")
    print("Its scores may be unreliable for other cameras, printers or morph methods.")


def _one_photo(detector: PhotoDetector, image: Path, live: Path | None, as_json: bool) -> None:
    found = detector.detect(image, live)
    if as_json:
        print_json({"score": found.score, "unfamiliar": found.unfamiliar, **_about(detector)})
        return
    if found.score is None:
        print(f"No score: the image is unlike any that {found.kind} was trained on; {_ANYWAY}.")
    else:
        print(f"{found.score:.4f} ({found.kind}: 1 is a morph, 0 a bona fide)")
        if found.unfamiliar:
            print("The image is unlike any that the detector was trained on, so do not rely on this score.")
    _print_card(detector)


def _counts(rows: list[FileScore], threshold: float) -> dict[str, int]:
    scores = [row.score for row in rows if row.score is not None]
    return {
        "files": len(rows),
        "scored": len(scores),
        "over_threshold": sum(score > threshold for score in scores),
        "unfamiliar": sum(row.unfamiliar for row in rows),
        "unusable": sum(row.score is None and not row.unfamiliar for row in rows),
    }


def _print_counts(name: object, counts: dict[str, int]) -> None:
    print(
        "{name}: {scored:,} of {files:,} files scored, {over_threshold:,} over the threshold; {unfamiliar:,} unlike "
        "the detector's training images, {unusable:,} unusable".format(name=name, **counts)
    )


def _folder(detector: PhotoDetector, folder: Path, live: Path | None, out: Path, as_json: bool) -> None:
    from morphkit.evaluation.detector_folders import score_folder
    from morphkit.tables import write_table

    rows = score_folder(detector, folder, live, without=[out])
    write_table(out, _COLUMNS, ((str(row.path), row.score, row.failure) for row in rows))
    if not (counts := _counts(rows, detector.threshold))["scored"]:
        advice = f"; {_ANYWAY}" if counts["unfamiliar"] else ""
        raise MorphkitError(f"{folder}: no file got a score; {out} has the reasons{advice}")
    if as_json:
        print_json({**counts, **_about(detector)})
    else:
        _print_counts(folder, counts)
        _print_card(detector)


def _draw_det(found: FolderTest, kind: str, path: Path) -> None:
    from morphkit.files import write_bytes
    from morphkit.report import plots
    from morphkit.report.blocks import Plot
    from morphkit.report.figures import render

    plot = Plot("det", f"DET curve: {kind}", partial(plots.det, {kind: found.det}, ("BSCER", "MACER")))
    write_bytes(path, render(plot, plot.title).pdf)


def _print_rates(found: FolderTest) -> None:
    from morphkit.metrics.definitions import METRICS

    for name, each in found.estimates.items():
        text = f"{each.value:5.1f}  (95%: {each.lo:.1f} to {each.hi:.1f})" if each.value is not None else ""
        print(f"{METRICS[name].label:<26}{text or f'too few images: {found.notes[name]}'}")
    print("The intervals assume that no person is in more than one image. Otherwise they are too narrow.")


def _test(
    detector: PhotoDetector,
    folders: dict[str, Path],
    live: Path | None,
    out: Path | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    from morphkit.evaluation.detector_folders import rate_folders, score_folder
    from morphkit.tables import write_table

    good, bad = (folder.resolve() for folder in folders.values())
    if good.is_relative_to(bad) or bad.is_relative_to(good):
        raise MorphkitError("--bona-fide and --morph must be two folders, with neither inside the other")
    own = [path for path in (out, plot) if path]
    rows = {label: score_folder(detector, folder, live, without=own) for label, folder in folders.items()}
    if out:
        cells = ((str(row.path), row.score, row.failure, label) for label in rows for row in rows[label])
        write_table(out, [*_COLUMNS, "label"], cells)
    found = rate_folders(rows["bona fide"], rows["morph"], detector.threshold)
    counts = {label: _counts(each, detector.threshold) for label, each in rows.items()}
    if plot:
        _draw_det(found, detector.kind, plot)
    if as_json:
        values = {name: each.value for name, each in found.estimates.items()}
        intervals = {name: [each.lo, each.hi] for name, each in found.estimates.items() if each.lo is not None}
        classes = {"bona_fides": counts["bona fide"], "morphs": counts["morph"]}
        print_json({**values, "intervals": intervals, "notes": found.notes, **classes, **_about(detector)})
        return
    for label, folder in folders.items():
        _print_counts(folder, counts[label])
    _print_rates(found)
    _print_card(detector)


def detect(
    detector: Annotated[
        str,
        typer.Option(
            help="The name of a detector in this folder's study, a trained .safetensors file, "
            "an .onnx file or module:Class."
        ),
    ],
    image: Annotated[Path | None, typer.Argument(help="The document's photo, or a folder of such photos.")] = None,
    out: Annotated[Path | None, typer.Option(help="The CSV file to write a folder's scores to.")] = None,
    live: Annotated[
        Path | None,
        typer.Option(
            help="For a detector that compares with a live photo: that photo, "
            "or a folder of live photos named like the document photos."
        ),
    ] = None,
    bona_fide: Annotated[Path | None, typer.Option(help="A folder of genuine photos, to test the detector on.")] = None,
    morph: Annotated[Path | None, typer.Option("--morph", help="A folder of morphs, to test the detector on.")] = None,
    plot: Annotated[Path | None, typer.Option(help="The PDF file to draw the test's DET curve in.")] = None,
    score_unfamiliar: Annotated[
        bool,
        typer.Option("--score-unfamiliar", help="Also score images unlike those that the detector was trained on."),
    ] = False,
    landmarks: Annotated[
        str | None,
        typer.Option(help="Which models find the face: dlib or mesh. Only for a detector that morphkit did not train."),
    ] = None,
    weights: Annotated[
        Path | None,
        typer.Option(help="The weights of the network that the detector builds on, if that file has moved."),
    ] = None,
    trust: Annotated[
        list[str] | None,
        typer.Option(metavar="MODULE:CLASS", help="Allow a trained detector's file to load and run this class."),
    ] = None,
    extra: Extra = None,
    as_json: AsJson = False,
) -> None:
    """Run a morph detector on photos. It scores them from 0 (genuine) to 1 (morph), or is tested on two folders."""
    from morphkit.study.photo_detector import PhotoDetector

    if not (image and not (bona_fide or morph or plot)) and not (bona_fide and morph and not image):
        raise MorphkitError(
            "give either a photo or folder to score, or both --bona-fide and --morph to run a test; "
            "--plot is only for a test"
        )
    if image and image.is_dir() != bool(out):
        raise MorphkitError(
            f"--out is only for a folder, and {image} is not one"
            if out
            else "a folder needs --out, to name the file for its scores, as in --out scores.csv"
        )
    for path, suffix in ((out, ".csv"), (plot, ".pdf")):
        if path and path.suffix.lower() != suffix:
            raise MorphkitError(f"{path}: this file's name must end in {suffix}")
    options = parse_settings(extra, weights=weights, landmarks=landmarks)
    # A test counts every image: leaving out the unfamiliar ones would flatter the detector.
    model = PhotoDetector(detector, trust=trust or (), score_unfamiliar=score_unfamiliar or not image, **options)
    if bona_fide and morph:
        _test(model, {"bona fide": bona_fide, "morph": morph}, live, out, plot, as_json)
    elif image and out:
        _folder(model, image, live, out, as_json)
    elif image:
        _one_photo(model, image, live, as_json)
