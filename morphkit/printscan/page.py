"""One scanned page: which sheet it is, how good it is, and its photos."""

from pathlib import Path

import numpy as np

from morphkit.errors import SampleError
from morphkit.images import Image
from morphkit.printscan.colour import colour_error
from morphkit.printscan.layout import PATCHES, PPI, Box
from morphkit.printscan.locate import Located, Pyramid, find_sheet, read_id
from morphkit.printscan.manifest import Manifest
from morphkit.printscan.pdf import printed_greys
from morphkit.printscan.record import Page, Slot
from morphkit.printscan.rectify import crop
from morphkit.printscan.register import Match, Registration
from morphkit.printscan.scans import Scan
from morphkit.printscan.targets import enhancements, measure_edges, measure_patches
from morphkit.printscan.warp import SheetWarp

_LEAST_LIKENESS = 0.7
_LIKENESS_BELOW_SHEET = 0.12
_MOST_DIFFERING = 0.02
_MOST_ERROR_PX = 1.0
_LEAST_DPI = 200
_SCALE_TOLERANCE_PERCENT = 2


def _figure(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 3)


def _is_inside(scan: Scan, warp: SheetWarp, box: Box) -> bool:
    corners = warp.to_scan(np.add(box[:2], np.multiply([[0, 0], [1, 0], [0, 1], [1, 1]], box[2:]), dtype=float))
    return bool(((corners > -1) & (corners < np.add(scan.pixels.shape[1::-1], 1))).all())


def _problem(match: Match, usual_likeness: float) -> str:
    if match.likeness < max(_LEAST_LIKENESS, usual_likeness - _LIKENESS_BELOW_SHEET):
        return f"not the photo that was printed there, or much of it is hidden (likeness {match.likeness:.2f})"
    if match.differing > _MOST_DIFFERING:
        return f"{match.differing:.0%} of it is cut off, covered or not as printed"
    return f"it stays {match.error:.1f} px out of line with its original" if match.error > _MOST_ERROR_PX else ""


def _measure(scan: Scan, sheet: Located, warp: SheetWarp, boxes: list[Box], page: Page) -> None:
    def target(box: Box) -> Image | None:
        size = int(box.width), int(box.height)
        return scan.srgb(crop(scan.pixels, warp, box, size)) if _is_inside(scan, warp, box) else None

    linear = warp.affine[:, :2]
    page.markers, page.mirrored = sheet.markers, bool(np.linalg.det(linear) < 0)
    centres = warp.to_scan(np.array([np.add(box[:2], np.divide(box[2:], 2)) for box in boxes]))
    page.dpi = round(PPI * float(np.linalg.norm(linear, -2)) * scan.detail(centres))
    grid = np.random.default_rng(0).random((100, 2))
    points = np.concatenate([box[:2] + grid * box[2:] for box in boxes])
    shifts, plane = warp.shifts(points), np.column_stack([points, np.ones(len(points))])
    page.wobble = _figure(np.linalg.norm(shifts - plane @ np.linalg.lstsq(plane, shifts)[0], axis=1).mean())
    if scan.dpi:
        scales = 100 * PPI * np.linalg.norm(linear / np.array(scan.dpi)[:, None], axis=0)
        page.across, page.down = scales.round(2).tolist()
        if np.abs(scales - 100).max() > _SCALE_TOLERANCE_PERCENT:
            page.warnings.append("not printed at full size: print at 100%, with 'fit to page' turned off")
    patches = None
    if measured := measure_patches(sheet.layout, target):
        patches, page.noise = measured[0], _figure(measured[1])
        page.patches, page.colour_error = patches.round(2).tolist(), _figure(colour_error(patches, PATCHES))
    if edges := measure_edges(sheet.layout, target):
        page.blur, page.halo = map(_figure, edges)
    page.warnings += enhancements(patches, page.noise, page.halo)
    if page.dpi < _LEAST_DPI:
        advice = (
            "turn off the copier's compact PDF, or scan to TIFF"
            if scan.detail(centres) < 0.9
            else "scan at 300 dpi or more"
        )
        page.warnings.append(f"the photos were scanned at under {_LEAST_DPI} dpi: {advice}")
    if sheet.several:
        page.warnings.append("a second sheet in the scan was not read: scan one sheet at a time")


def register_sheet(scan: Scan, run: Path, manifest: Manifest) -> tuple[int, Located, SheetWarp, list[Match]]:
    """The sheet's number, its markers, its refined warp, and how each photo matches."""
    pyramid = Pyramid(scan.pixels)
    sheet = find_sheet(pyramid)
    run_id, number = read_id(pyramid, sheet)
    if run_id != manifest.id or not 1 <= number <= len(manifest.sheets):
        raise SampleError(f"it is sheet {number} of another run, {run_id}, not of {manifest.id}; move it to that run")
    printed = printed_greys(run, manifest.id, manifest.settings, number)
    return number, sheet, *Registration(sheet.layout, manifest.boxes(number), printed).refine(pyramid, sheet.warp)


def read_sheet(scan: Scan, run: Path, manifest: Manifest) -> tuple[Page, dict[int, Image]]:
    """The page's record, and its good photos by slot. A photo's name comes from its slot; likeness is only a check."""
    number, sheet, warp, matches = register_sheet(scan, run, manifest)
    page, boxes, crops = Page(sheet=number), manifest.boxes(number), {}
    usual = np.median([match.likeness for match in matches if match.likeness > 0] or [0])
    for slot, (photo, box, match) in enumerate(zip(manifest.sheets[number - 1], boxes, matches, strict=True)):
        problem = _problem(match, usual) if _is_inside(scan, warp, box) else "cut off by the edge of the scan"
        page.slots.append(Slot(problem, _figure(match.likeness), _figure(match.error)))
        if not problem:
            crops[slot] = scan.srgb(crop(scan.pixels, warp, box, photo.crop_size))
    _measure(scan, sheet, warp, boxes, page)
    return page, crops
