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
Originals = Annotated[Path | None, typer.Option(help="The folder of the images that were printed, if it has moved.")]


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
    page: Annotated[str, typer.Option(help="The paper size: letter or a4.")] = "letter",
    photo: Annotated[str, typer.Option(help="The size of each printed photo: 2x2in or 35x45mm.")] = "2x2in",
    ppi: Annotated[int, typer.Option(help="The photos' resolution in the PDF.")] = 300,
    profile: Annotated[
        Path | None, typer.Option(help="Convert the colours to this ICC profile of the printer and paper.")
    ] = None,
    printer: Annotated[str, typer.Option(help="The printer's name, to record with the run.")] = "",
    paper: Annotated[str, typer.Option(help="The kind of paper, to record with the run.")] = "",
    scanner: Annotated[str, typer.Option(help="The scanner's name, to record with the run.")] = "",
    label: Annotated[
        str,
        typer.Option(help="A name that tells runs of the same images apart. In a study, the default is RUN's name."),
    ] = "",
    seed: Annotated[int, typer.Option(help="The seed for shuffling the photos across the sheets.")] = 0,
    sheets: Annotated[
        int | None, typer.Option(min=1, help="Make only this many sheets, for example to calibrate.")
    ] = None,
    dataset: Annotated[
        list[str] | None, typer.Option(help="In a study, print only this dataset. Repeat it for several.")
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(help="In a study, print only this method's morphs. Repeat it for several.")
    ] = None,
    after: Annotated[
        str | None, typer.Option(help="In a study, print this medium's images instead of the digital ones.")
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
        raise MorphkitError(f"--dataset, --method and --after work only on a study, and {images} has no {PARAMS}")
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
        say(
            f"These are the same sheets as those of {first_few(twins)}, so their scans cannot be told apart. "
            "For another device, print again with --printer or --label."
        )


@app.command()
def reprint(
    run: Run,
    sheets: Annotated[str, typer.Option(help="The sheets' numbers, such as 3,7-9.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The PDF to write. It must not exist yet.")],
) -> None:
    """Copy chosen sheets to a new PDF, to print them again."""
    from morphkit.printscan.printing import reprint_sheets
    from morphkit.printscan.sheet_lists import parse_sheets

    reprint_sheets(run, parse_sheets(sheets), out)
    print(f"Wrote {out}")


@app.command()
def ingest(
    run: Run,
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="The folder for the photos and for quality.html.")
    ],
    originals: Originals = None,
    as_json: AsJson = False,
) -> None:
    """Crop every photo from the scans in RUN/scans/, and report on the scans' quality."""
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
        print(f"New pages read: {quality['new_pages']:,}. Quality report: {out / 'quality.html'}")
    if not quality["found"]:
        raise MorphkitError(f"no photo was found in {run / 'scans'}; put scans of this run's sheets there")


@app.command()
def calibrate(run: Run, originals: Originals = None, as_json: AsJson = False) -> None:
    """Fit the simulator to a run's scans, test it on sheets left out, and print an entry for params.yaml."""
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
