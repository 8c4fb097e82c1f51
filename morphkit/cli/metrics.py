"""`morphkit metrics`: the field's metrics on anyone's score files."""

import math
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from morphkit.cli.options import AsJson, parse_settings, print_json
from morphkit.errors import MorphkitError, first_few

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Compute metrics from score files. Rates are percentages."
)

Both = Annotated[
    Path | None, typer.Argument(help="One file with both kinds of score, told apart by a label or by subject ids.")
]
Failure = Annotated[
    str | None, typer.Option(help="The number or word that stands for a failed comparison in the files, such as -1.")
]


def _finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise MorphkitError(f"--threshold must be a number, not {value}")
    return value


Threshold = Annotated[float | None, typer.Option(callback=_finite, help="Give the error rates at this threshold.")]


def _notify(message: str) -> None:
    print(message, file=sys.stderr)


def _print_lines(summary: Mapping[str, Any], indent: str = "") -> None:
    for name, value in summary.items():
        if name in ("intervals", "map_intervals") or value == {} or (name == "note" and value is None):
            continue
        if isinstance(value, dict):
            print(f"{indent}{name}")
            _print_lines(value, indent + "  ")
        elif isinstance(value, list) and value and isinstance(value[0], list):
            print(f"{indent}{name} (rows: probes matched; columns: systems fooled)")
            for at, row in enumerate(value):
                cells = [f"{cell:9.2f}" if isinstance(cell, float) else f"{cell:9}" for cell in row]
                if ranges := summary.get(f"{name}_intervals"):
                    cells = [
                        f"{cell} ({lo:5.1f} to {hi:5.1f})" for cell, (lo, hi) in zip(cells, ranges[at], strict=True)
                    ]
                print(indent + "".join(cells))
        else:
            bounds = summary.get("intervals", {}).get(name)
            rate = isinstance(value, float) and name != "threshold"
            text = "unresolved" if value is None else f"{value:.6g}" if rate else value
            print(f"{indent}{name:<20} {text}" + (f"  (95%: {bounds[0]:.4g} to {bounds[1]:.4g})" if bounds else ""))


def _show(summary: Mapping[str, Any], as_json: bool) -> None:
    (print_json if as_json else _print_lines)(summary)


def _two_classes(
    both: Path | None, files: dict[str, Path | None], labels: Mapping[str, bool], **options: Any
) -> tuple[Any, Any]:
    """The scores of the positive class and of the other. `files` has each one's option and file, in that order."""
    from morphkit.scores.lists import read_scores

    first, second = (path or both for path in files.values())
    if not (first and second) or (both and any(files.values())):
        raise MorphkitError(f"give either one file with both classes of score, or two with {' and '.join(files)}")
    if first == second:
        scores = read_scores(first, labels, _notify, **options)
        if scores.positive is None:
            raise MorphkitError(
                f"{first}: does not say which class a score is in; add a column 'label', or give two files"
            )
        return scores, scores
    lists = read_scores(first, labels, _notify, **options), read_scores(second, labels, _notify, **options)
    for (option, path), scores, positive in zip(files.items(), lists, (True, False), strict=True):
        if others := len(scores.scores) - len(scores.of_class(positive)):
            _notify(f"{path}: left out of {option}: {others:,} scores that this file labels as the other class")
    return lists


@app.command()
def verification(
    scores: Both = None,
    mated: Annotated[Path | None, typer.Option(help="A file of scores between photos of the same person.")] = None,
    non_mated: Annotated[Path | None, typer.Option(help="A file of scores between photos of different people.")] = None,
    distance: Annotated[
        bool, typer.Option("--distance", help="The scores are distances: lower means more alike.")
    ] = False,
    fmr_percent: Annotated[
        float, typer.Option(help="Set the threshold for at most this false match rate (FMR).")
    ] = 0.1,
    threshold: Threshold = None,
    failure: Failure = None,
    as_json: AsJson = False,
) -> None:
    """Measure a recogniser's errors on genuine photos.

    It gives the equal error rate (EER), and the threshold and false non-match rate (FNMR) at a chosen FMR. With
    --threshold, it gives the FMR and FNMR at that threshold.
    """
    from morphkit.scores.lists import MATED
    from morphkit.scores.summaries import verification_summary

    lists = _two_classes(
        scores, {"--mated": mated, "--non-mated": non_mated}, MATED, failure=failure, distances=distance
    )
    _show(
        verification_summary(*lists, higher_is_match=not distance, fmr_percent=fmr_percent, threshold=threshold),
        as_json,
    )


@app.command()
def morphs(
    scores: Annotated[
        Path,
        typer.Argument(help="A CSV with one score in each row, or a folder in the format of the MAP authors' program."),
    ],
    thresholds: Annotated[
        Path,
        typer.Option(
            help='A JSON file such as {"dlib": [0.6, false]}: each threshold, and whether higher scores match.'
        ),
    ],
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a summary, as a PDF.")] = None,
    failure: Failure = None,
    as_json: AsJson = False,
) -> None:
    """Measure how often morphs pass as both people. It gives MMPMR, G-MAP and the MAP matrix."""
    from morphkit.scores.morph_files import read_morph_scores
    from morphkit.scores.summaries import morphs_summary
    from morphkit.scores.thresholds import read_thresholds

    if report and report.suffix.lower() != ".pdf":
        raise MorphkitError(f"{report}: the summary is a PDF, so end the name in .pdf")
    stated = read_thresholds(thresholds)
    summary = morphs_summary(read_morph_scores(scores, stated, _notify, failure=failure), stated)
    if report:
        from morphkit.files import write_bytes
        from morphkit.report.brief import brief_pdf
        from morphkit.report.score_brief import score_brief

        write_bytes(report, brief_pdf(score_brief(summary, stated, scores.resolve().name)))
    _show(summary, as_json)


@app.command()
def detection(
    scores: Both = None,
    bona_fide: Annotated[Path | None, typer.Option(help="A file of the detector's scores on genuine photos.")] = None,
    morph: Annotated[Path | None, typer.Option("--morph", help="A file of its scores on morphs.")] = None,
    high: Annotated[
        bool | None,
        typer.Option("--high-is-morph/--low-is-morph", help="Which scores mean a morph. By default, high ones."),
    ] = None,
    threshold: Threshold = None,
    failure: Failure = None,
    as_json: AsJson = False,
) -> None:
    """Measure a morph detector's errors.

    MACER (apcer in the output) is the share of morphs that it misses. BSCER (bpcer) is the share of genuine photos
    that it calls morphs. Each is given at fixed values of the other, and the D-EER is where the two are equal.
    """
    from morphkit.scores.lists import MORPH
    from morphkit.scores.summaries import detection_summary

    attacks, genuine = _two_classes(scores, {"--morph": morph, "--bona-fide": bona_fide}, MORPH, failure=failure)
    _show(detection_summary(genuine, attacks, higher_is_morph=high, threshold=threshold), as_json)


@app.command()
def fid(
    a: Annotated[Path, typer.Argument(help="A folder of images.")],
    b: Annotated[Path, typer.Argument(help="Another folder of images.")],
    extractor: Annotated[
        str, typer.Option(help="The network that gives the features: pytorch_fid, timm_inception or module:Class.")
    ] = "pytorch_fid",
    weights: Annotated[Path | None, typer.Option(help="The extractor's weights; downloaded by default.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure how different two folders of images look. It gives FID and KID."""
    from morphkit.recognition.fid_folders import fid_of_folders

    summary = fid_of_folders(a, b, extractor, **parse_settings(None, weights=weights))
    if not as_json and (others := summary.pop("not_images")):
        _notify(f"These files are not images, and are left out: {first_few(others)}")
    _show(summary, as_json)
