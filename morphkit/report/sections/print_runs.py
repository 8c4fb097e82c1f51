"""The quality of the scans, for each medium of printed sheets."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

from morphkit.files import read_json, write_bytes
from morphkit.printscan import QUALITY, Quality
from morphkit.printscan.remarks import remarks
from morphkit.report.blocks import DASH, Block, Chapter, Number, Section, Table
from morphkit.report.page import render_page
from morphkit.study.layout import DIGITAL, medium_folder

if TYPE_CHECKING:  # pandas and numba would slow `morphkit sheets ingest`
    from morphkit.report.sections.context import Context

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
    "Pixels are counted at 300 ppi. Scale is only known if the scan states its dpi. Wobble is how unevenly the sheet "
    "was fed; it has been corrected. Registration error is how far the photos are still shifted after that. Colour "
    "error is the mean CIE76 difference on the colour patches; it is measured but not corrected. Blur is the sigma of "
    "a Gaussian blur, and halo is the overshoot beside an edge."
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
        f"Print run {quality['run']}: {len(quality['sheets']):,} of {quality['sheet_count']:,} sheets are scanned. The "
        f"photos are {settings['photo']} at {settings['ppi']} ppi, {colours} ({devices})."
    )


def _findings(medium: str, quality: Quality, waiting: bool) -> Iterator[str]:
    yield (
        f"Of the {quality['photos']:,} photos of '{medium}', {quality['found']:,} are scanned, "
        f"{quality['pending']:,} are not scanned yet and {len(quality['lost']):,} are lost."
    ) + (" This medium has no results yet, because too few of its bona fides are scanned." if waiting else "")
    for warning, sheets in quality.get("warnings", {}).items():
        yield f"In '{medium}', sheets {sheets}: {warning}."


def quality_section(name: str, medium: str, quality: Quality, *, waiting: bool = False) -> Section:
    blocks: list[Block] = [_about(quality)]
    if lines := [[line] for line in remarks(quality)]:
        note = (
            f"Only the first {_MOST_REMARKS} are shown; {QUALITY} has them all." if len(lines) > _MOST_REMARKS else ""
        )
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


def sections(context: "Context") -> list[Section]:
    files = {medium: medium_folder(context.dataset, medium) / QUALITY for medium in context.params.media}
    scenarios = context.results.scenarios()
    return [
        quality_section(
            context.name("quality", medium), medium, read_json(file), waiting=(DIGITAL, medium) not in scenarios
        )
        for medium, file in files.items()
        if file.exists()
    ]
