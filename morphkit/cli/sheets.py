"""`morphkit sheets`."""

import json
import os
import shlex
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from morphkit.cli.options import AsJson, print_json
from morphkit.errors import MorphkitError, first_few

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Print photos on sheets, and read their scans.")

Run = Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `morphkit sheets print` made.")]
Originals = Annotated[Path | None, typer.Option(help="Where the printed folder is now, if it has moved.")]


def _reading(cache: Path) -> dict[str, Any]:
    """The options for reading scans.

    In a study they share the cache with `dvc repro`, which then reads no scan again.
    """
    from morphkit.cache import cache_root
    from morphkit.study.layout import PARAMS
    from morphkit.study.progress import track

    if not (PARAMS.is_file() or os.environ.get("MORPHKIT_CACHE")):
        return {"cache": cache, "track": track}
    from morphkit.cache import file_digest

    return {"cache": cache_root(), "checksum": file_digest, "track": track}


@app.command("print")
def print_run(
    images: Annotated[Path, typer.Argument(metavar="IMAGES", help="A folder of images, or a study's folder.")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="RUN", help="A new folder for the print run.")],
    page: Annotated[str, typer.Option(help="letter or a4.")] = "letter",
    photo: Annotated[str, typer.Option(help="2x2in or 35x45mm.")] = "2x2in",
    ppi: Annotated[int, typer.Option(help="The photos' resolution in the PDF.")] = 300,
    profile: Annotated[Path | None, typer.Option(help="Convert to this ICC profile of the paper.")] = None,
    printer: Annotated[str, typer.Option(help="For the record.")] = "",
    paper: Annotated[str, typer.Option(help="For the record.")] = "",
    scanner: Annotated[str, typer.Option(help="For the record.")] = "",
    label: Annotated[str, typer.Option(help="Tells runs of the same images apart.  [in a study: RUN's name]")] = "",
    seed: Annotated[int, typer.Option(help="For the shuffle.")] = 0,
    sheets: Annotated[int | None, typer.Option(min=1, help="Only this many sheets, as for calibration.")] = None,
    dataset: Annotated[list[str] | None, typer.Option(help="Of a study: only this dataset. Repeatable.")] = None,
    method: Annotated[list[str] | None, typer.Option(help="Of a study: only this method's morphs. Repeatable.")] = None,
    after: Annotated[
        str | None, typer.Option(help="Of a study: print this medium's images, not the digital ones.")
    ] = None,
) -> None:
    """Lay photos out as RUN/sheets.pdf, with a manifest and an empty RUN/scans/."""
    from morphkit.printscan.photos import folder_photos
    from morphkit.printscan.printing import print_sheets, twins_of
    from morphkit.settings import build
    from morphkit.study.layout import DIGITAL, PARAMS
    from morphkit.study.progress import say, track

    others: list[Path] = []
    if (images / PARAMS).is_file():
        from morphkit.study.print_names import IMAGES, study_photos

        photos = study_photos(images, dataset or [], method or [], after or DIGITAL)
        images, label = images / IMAGES, label or out.resolve().name
    elif dataset or method or after:
        raise MorphkitError(f"--dataset, --method and --after choose within a study, and {images} has no {PARAMS}")
    else:
        photos, others = folder_photos(images)
    records = {"printer": printer, "paper": paper, "scanner": scanner, "label": label}
    chosen = {"page": page.lower(), "photo": photo.lower().replace(" ", ""), "ppi": ppi, "seed": seed, **records}
    settings = build({}, "morphkit.printscan.manifest:PrintSettings", chosen)
    manifest = print_sheets(images, out, settings, photos=photos, profile=profile, sheets=sheets, track=track)
    count = len(manifest.sheets)
    files = dict.fromkeys(out / settings.place(sheet)[0] for sheet in range(1, count + 1))
    on_sheets = f"on {count:,} sheets" if count > 1 else "on one sheet"
    print(f"Run {manifest.id}: {sum(map(len, manifest.sheets)):,} photos {on_sheets}, in {first_few(files)}")
    print(f"Print at 100%, scan into {out / 'scans'}, then: morphkit sheets ingest {shlex.quote(str(out))} --out DIR")
    if others:
        say(f"Left out, as they are not images to print: {first_few(file.relative_to(images) for file in others)}")
    if twins := twins_of(out, manifest.id):
        say(f"These are the same sheets as those of {first_few(twins)}. For another device, give --printer or --label.")


@app.command()
def reprint(
    run: Run,
    sheets: Annotated[str, typer.Option(help="Their numbers, such as 3,7-9.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="A new PDF.")],
) -> None:
    """Copy chosen sheets to a new PDF, to print them again."""
    from morphkit.printscan.printing import reprint_sheets
    from morphkit.printscan.sheet_lists import parse_sheets

    reprint_sheets(run, parse_sheets(sheets), out)
    print(f"Wrote {out}")


@app.command()
def ingest(
    run: Run,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="For the photos and the quality sheet.")],
    originals: Originals = None,
    as_json: AsJson = False,
) -> None:
    """Crop every photo from the scans in RUN/scans/, and write a quality sheet."""
    from morphkit.printscan.printed import ingest_scans
    from morphkit.printscan.remarks import remarks
    from morphkit.report.sections.print_runs import write_quality_sheet

    quality = ingest_scans(run, out, originals=originals, **_reading(out / ".cache"))
    write_quality_sheet(out / "quality.html", run.resolve().name, quality)
    if as_json:
        print_json(quality)
    else:
        for line in remarks(quality):
            print(line)
        counts = f"{quality['pending']:,} pending, {len(quality['lost']):,} lost"
        print(f"{quality['found']:,} of {quality['photos']:,} photos are in {out}; {counts}.")
        print(f"New pages read: {quality['new_pages']:,}. Quality sheet: {out / 'quality.html'}")
    if not quality["found"]:
        raise MorphkitError(f"no photo was found in {run / 'scans'}")


@app.command()
def calibrate(run: Run, originals: Originals = None, as_json: AsJson = False) -> None:
    """Fit the simulator to a run's scans. Prints an entry for params.yaml, with its fit on sheets left out."""
    from morphkit.printscan.calibrate import calibrate_medium
    from morphkit.printscan.sheet_lists import format_sheets

    with TemporaryDirectory() as cache:
        found = calibrate_medium(run, originals=originals, **_reading(Path(cache)))
    entry = {"kind": "simulated", **found.medium.model_dump(mode="json")}
    if as_json:
        print_json({**asdict(found), "medium": entry})
        return
    print(f"# Fitted to sheets {format_sheets(found.fitted_sheets)} of run {found.run}, at {found.photo_px} px.")
    print(f"# Against {found.held_out_photos} photos of the sheets left out, {format_sheets(found.held_out_sheets)}:")
    print(f"#   {'':8}{'RMS (levels)':>14}{'colour error':>14}{'noise':>8}{'detail (%)':>12}")
    for name, fit in found.agreement.items():
        print(f"#   {name:8}{fit.rms:14.1f}{fit.colour_error:14.1f}{fit.noise:8.1f}{fit.detail:12.0f}")
    print(f"#   {'scans':8}{'':28}{found.scan_noise:8.1f}{100:12}")
    print(f"media:\n  simulated_{found.run.lower()}:")
    for key, value in entry.items():
        print(f"    {key}: {value if isinstance(value, str) else json.dumps(value)}")
