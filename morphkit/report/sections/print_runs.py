"""The quality sheet of each medium of real paper."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from morphkit.files import read_json, write_bytes
from morphkit.printscan import QUALITY, Quality
from morphkit.printscan.remarks import remarks
from morphkit.report.blocks import DASH, Block, Chapter, Number, Section, Table
from morphkit.report.page import render_page
from morphkit.report.sections.context import Context
from morphkit.study.layout import DIGITAL, medium_folder

_MOST_REMARKS = 500
# Each column's heading and decimal places.
_FIGURES = {
    "dpi": ("dpi", 0),
    "across": ("Scale across (%)", 1),
    "down": ("Scale down (%)", 1),
    "wobble": ("Wobble (px)", 2),
    "error": ("Registration error (px)", 2),
    "colour_error": ("Colour error", 1),
    "blur": ("Blur (px)", 2),
    "halo": ("Halo (%)", 1),
    "noise": ("Noise (levels)", 1),
}
_LEGEND = (
    "Pixels are at 300 ppi. Scale needs a scan that states its dpi. Wobble is the uneven feed that was corrected, and "
    "the registration error is the shift that the photos still show. Colour error is the mean CIE76 difference on the "
    "patches; it is measured, not corrected. Blur is a Gaussian's sigma, and halo an edge's overshoot."
)


def _cells(rows: list[dict[str, Any]]) -> list[Number]:
    """The median of each figure."""
    cells = []
    for figure, (_, digits) in _FIGURES.items():
        values = [row[figure] for row in rows if row[figure] is not None]
        cells.append(Number(f"{median(values):.{digits}f}" if values else DASH))
    return cells


def _sheet_tables(name: str, sheets: list[dict[str, Any]]) -> Iterator[Table]:
    headings = [heading for heading, _ in _FIGURES.values()]
    yield Table(f"{name}-usual", "The median sheet", headings, [_cells(sheets)], _LEGEND)
    rows: list[list[str | Number]] = [
        [
            Number(str(each["sheet"])),
            each["scan"] + (" (mirrored)" if each["mirrored"] else ""),
            Number(f"{each['photos']}/{each['of']}"),
            *_cells([each]),
        ]
        for each in sheets
    ]
    yield Table(f"{name}-sheets", "Every sheet", ["Sheet", "Scan", "Photos", *headings], rows, folded=len(rows) > 12)


def _about(quality: Quality) -> str:
    if "run" not in quality:
        return "These photos were scanned and cropped elsewhere, so there are no sheets to measure."
    settings = quality["settings"]
    devices = "; ".join(f"{key}: {settings[key] or 'not recorded'}" for key in ("printer", "paper", "scanner"))
    colours = f"converted to {quality['profile'].rpartition(' ')[0]}" if quality["profile"] else "in sRGB"
    return (
        f"Run {quality['run']}, {len(quality['sheets']):,} of {quality['sheet_count']:,} sheets scanned. Photos of "
        f"{settings['photo']} at {settings['ppi']} ppi, {colours}; {devices}."
    )


def _findings(medium: str, quality: Quality, waiting: bool) -> Iterator[str]:
    yield (
        f"Of the {quality['photos']:,} photos of '{medium}', {quality['found']:,} are scanned, "
        f"{quality['pending']:,} pending and {len(quality['lost']):,} lost."
    ) + (" It is in no scenario yet: too few of its bona fides are scanned." if waiting else "")
    for warning, sheets in quality.get("warnings", {}).items():
        yield f"In '{medium}', sheets {sheets}: {warning}."


def quality_section(name: str, medium: str, quality: Quality, *, waiting: bool = False) -> Section:
    blocks: list[Block] = [_about(quality)]
    if lines := [[line] for line in remarks(quality)]:
        note = f"The first {_MOST_REMARKS}; {QUALITY} has them all." if len(lines) > _MOST_REMARKS else ""
        blocks.append(
            Table(f"{name}-remarks", "What needs attention", ["Remark"], lines[:_MOST_REMARKS], note, len(lines) > 20)
        )
    if quality.get("sheets"):
        blocks += _sheet_tables(name, quality["sheets"])
    return Section(f"Quality of the scans: {medium}", blocks, list(_findings(medium, quality, waiting)))


def write_quality_sheet(path: Path, run: str, quality: Quality) -> None:
    """The section as a page of its own, for a run outside any study."""
    chapter = Chapter(f"Run {quality['run']}", [quality_section("run", run, quality)])
    write_bytes(path, render_page([chapter], {}, title="Quality of a print run").encode(errors="replace"))


def sections(context: Context) -> list[Section]:
    files = {medium: medium_folder(context.dataset, medium) / QUALITY for medium in context.params.media}
    scenarios = context.results.scenarios()
    return [
        quality_section(
            context.name("quality", medium), medium, read_json(file), waiting=(DIGITAL, medium) not in scenarios
        )
        for medium, file in files.items()
        if file.exists()
    ]
