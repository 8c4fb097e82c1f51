"""How a print run stands: what is missing, what to scan again, and what the scans say about the devices."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from morphkit.printscan import Quality
from morphkit.printscan.colour import colour_error
from morphkit.printscan.ingest import ScannedRun
from morphkit.printscan.sheet_lists import format_sheets

CHANGED = "the original has changed since printing"
_DRIFT = 3  # CIE76, from the run's usual patches
_BLURRED = 1.3  # times the run's usual blur
_FIGURES = ("markers", "dpi", "across", "down", "mirrored", "wobble", "colour_error", "noise", "blur", "halo")


def _outliers(run: ScannedRun) -> Iterator[tuple[int, str]]:
    """Sheets that differ from the rest of the run."""
    pages = [run.pages[labels[0]] for labels in run.scans.values()]
    patches = {page.sheet: page.patches for page in pages if page.patches}
    blurs = {page.sheet: page.blur for page in pages if page.blur}
    if len(patches) >= 3:
        usual = np.median(list(patches.values()), axis=0)
        advice = "colours differ from the other sheets': turn off auto exposure, and check the ink"
        yield from ((sheet, advice) for sheet, own in patches.items() if colour_error(own, usual) > _DRIFT)
    if len(blurs) >= 3:
        limit = _BLURRED * np.median(list(blurs.values()))
        advice = "more blurred than the other sheets: lay the paper flat, close the lid and scan again"
        yield from ((sheet, advice) for sheet, own in blurs.items() if own > limit)


def _sheet(run: ScannedRun, sheet: int) -> dict[str, Any]:
    label = run.scans[sheet][0]
    page = asdict(run.pages[label])
    sources = [source for slot in range(len(page["slots"])) if (source := run.source(sheet, slot))]
    good = [slot for _, slot in sources if not slot.problem]
    errors = [slot.error for slot in good if slot.error is not None]
    return {
        "sheet": sheet,
        "scan": label,
        "photos": len(good),
        "of": len(sources),
        "error": round(float(np.mean(errors)), 3) if errors else None,
        **{figure: page[figure] for figure in _FIGURES},
    }


def assess(run: ScannedRun, refused: Mapping[str, str]) -> Quality:
    """A run's quality record.

    `refused` has, by name, the photos that are not used whatever their scans are like, with the reason.
    """
    manifest, lost, found, rescan = run.manifest, [], 0, set()
    warnings: dict[str, set[int]] = defaultdict(set)
    for sheet, slot, photo in manifest.photos():
        label, state = run.source(sheet, slot) or ("", None)
        if problem := refused.get(photo.name) or (state and state.problem):
            lost.append({"name": photo.name, "sheet": sheet, "scan": label, "problem": problem})
            if photo.name not in refused:
                rescan.add(sheet)
        elif state:
            found += 1
            for warning in run.pages[label].warnings:
                warnings[warning].add(sheet)
    for sheet, warning in _outliers(run):
        warnings[warning].add(sheet)
    total = sum(map(len, manifest.sheets))
    return {
        "run": manifest.id,
        "settings": manifest.settings.model_dump(),
        "profile": manifest.profile,
        "photos": total,
        "found": found,
        "pending": total - found - len(lost),
        "lost": lost,
        "sheet_count": len(manifest.sheets),
        "missing": format_sheets(set(range(1, len(manifest.sheets) + 1)) - set(run.scans)),
        "rescan": format_sheets(rescan),
        "warnings": {warning: format_sheets(sheets) for warning, sheets in warnings.items()},
        "unused": {label: page.problem for label, page in sorted(run.pages.items()) if page.problem},
        "twice": [{"sheet": sheet, "scans": labels} for sheet, labels in run.scans.items() if len(labels) > 1],
        "sheets": [_sheet(run, sheet) for sheet in run.scans],
    }
