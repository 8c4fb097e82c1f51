"""Finding a sheet in a scan by its markers, and reading its id."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.decoding import eight_bits
from morphkit.errors import SampleError
from morphkit.printscan.layout import CODE_MODULES, LAYOUTS, MARKER, Layout, marker_bits
from morphkit.printscan.manifest import parse_code
from morphkit.printscan.rectify import rough_crop
from morphkit.printscan.warp import SheetWarp

Grey = NDArray[np.uint8]

_MARKERS = sum(len(layout.markers()) for layout in LAYOUTS.values())
_SEARCH_PX = (1400, 2800)  # the least long side of the scan, in each try
_LEAST_MARKERS = 4
_STRAY_PX = 20  # a marker this far from the others' affine map is ignored
_MARKER_ERROR_PX = 0.7
_BLANK_LEVELS = 40
_STRIP_ROWS = 32


@dataclass(frozen=True)
class Located:
    layout: Layout
    warp: SheetWarp
    markers: int
    several: bool  # whether the scan holds another sheet too


def _grey(pixels: NDArray[Any]) -> Grey:
    return eight_bits(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels)


def _halved_grey(pixels: NDArray[Any]) -> Grey:
    """The picture in grey at half its size. It is made in strips, which stay in the processor's cache."""
    halved = np.empty((pixels.shape[0] // 2, pixels.shape[1] // 2), np.uint8)
    for top in range(0, len(halved), _STRIP_ROWS):
        strip = halved[top : top + _STRIP_ROWS]
        grey = _grey(pixels[2 * top : 2 * (top + len(strip)), : 2 * strip.shape[1]])
        cv2.resize(grey, strip.shape[::-1], strip, interpolation=cv2.INTER_AREA)
    return halved


class Pyramid:
    """A scan in grey, halved as often as is asked for."""

    def __init__(self, pixels: NDArray[Any]) -> None:
        self.shape, self._pixels = pixels.shape[:2], pixels
        self._levels: dict[int, Grey] = {}

    def _level(self, level: int) -> Grey:
        if level not in self._levels:
            finer = self._level(level - 1) if level > 1 else self._pixels
            self._levels[level] = _halved_grey(finer) if level else _grey(finer)
        return self._levels[level]

    def reduced(self, most: float) -> tuple[Grey, int]:
        """The scan reduced by a power of two up to `most`, and that factor."""
        level = max(int(np.log2(most)), 0)
        return self._level(level), 2**level

    def view(self, warp: SheetWarp, step: float) -> tuple[Grey, SheetWarp]:
        """The coarsest level that resolves `step` pixels of the sheet, with the warp onto it."""
        grey, factor = self.reduced(1.25 * step * np.linalg.norm(warp.affine[:, :2], -2))
        return grey, warp.scaled(1 / factor)


@cache
def _dictionary() -> Any:
    """The markers, and their mirror images too, so that a mirrored scan needs no second look."""
    bits = [marker_bits(marker)[1:-1, 1:-1] for marker in range(_MARKERS)]
    both = [np.ascontiguousarray(each, np.uint8) for each in (*bits, *map(np.fliplr, bits))]
    return cv2.aruco.Dictionary(np.concatenate([cv2.aruco.Dictionary.getByteListFromBits(b) for b in both]), 6, 4)


def _detector() -> Any:
    options = cv2.aruco.DetectorParameters()
    options.adaptiveThreshWinSizeMin = options.adaptiveThreshWinSizeMax = 31
    options.minMarkerPerimeterRate, options.maxMarkerPerimeterRate = 0.025, 0.25
    options.perspectiveRemovePixelPerCell, options.perspectiveRemoveIgnoredMarginPerCell = 8, 0.25
    options.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_CONTOUR
    return cv2.aruco.ArucoDetector(_dictionary(), options)


def _fit(layout: Layout, found: list[tuple[int, NDArray[Any]]]) -> Located | None:
    """The sheet's place, fitted to its markers. Markers count by their centres, where the spread of ink cancels."""
    centres = layout.markers()
    own = [(marker, corners) for marker, corners in found if marker in centres]
    if len(own) < _LEAST_MARKERS:
        return None
    on_sheet = np.array([centres[marker] for marker, _ in own])
    in_scan = np.array([corners.mean(0) for _, corners in own], np.float64)
    scale = np.sqrt(np.median([cv2.contourArea(corners) for _, corners in own])) / MARKER
    affine, agree = cv2.estimateAffine2D(on_sheet, in_scan, ransacReprojThreshold=_STRAY_PX * scale)
    if affine is None or agree.sum() < _LEAST_MARKERS:
        return None
    if not 0.7 < np.sqrt(abs(np.linalg.det(affine[:, :2]))) / scale < 1.4:
        return None
    on_sheet, in_scan = on_sheet[agree.ravel() > 0], in_scan[agree.ravel() > 0]
    shifts = np.linalg.solve(affine[:, :2], (in_scan - affine[:, 2]).T).T - on_sheet
    warp = SheetWarp(layout.size, affine).through(on_sheet, shifts, _MARKER_ERROR_PX)
    return Located(layout, warp, len(shifts), len(found) - len(shifts) >= _LEAST_MARKERS)


def find_sheet(pyramid: Pyramid) -> Located:
    shape = pyramid.shape
    if min(shape) < MARKER:
        raise SampleError("too small to be a scan of a sheet; scan the whole page at 300 dpi or more")
    fits: list[Located] = []
    for side in _SEARCH_PX:
        grey, factor = pyramid.reduced(max(shape) / side)
        corners, ids, _ = _detector().detectMarkers(grey)
        found = [(int(np.ravel(ids)[at]) % _MARKERS, (each[0] + 0.5) * factor) for at, each in enumerate(corners)]
        fits += filter(None, (_fit(layout, found) for layout in LAYOUTS.values()))
        if factor == 1 or any(fit.markers >= 0.75 * len(fit.layout.markers()) for fit in fits):
            break
    if fits:
        return max(fits, key=lambda fit: fit.markers)
    inside = grey[len(grey) // 10 : -len(grey) // 10, grey.shape[1] // 10 : -grey.shape[1] // 10]
    if np.ptp(np.percentile(inside, [0.05, 99.95])) < _BLANK_LEVELS:
        raise SampleError("a blank page")
    if found:
        raise SampleError("too few markers (the small black squares) are visible; scan the whole sheet again")
    raise SampleError("not a morphkit sheet: it has no markers (the small black squares between the photos)")


def _decode(modules: NDArray[Any]) -> tuple[str, int] | None:
    """The run and sheet in a QR code.

    The code is redrawn from one level per module, since the decoder fails on blurred print.
    """
    clean = cv2.threshold(modules, 0, 255, cv2.THRESH_OTSU)[1]
    picture = np.pad(clean, 4, constant_values=255).repeat(6, 0).repeat(6, 1)
    corners = 24 + (6 * CODE_MODULES - 1) * np.array([[[0, 0], [1, 0], [1, 1], [0, 1]]], np.float32)
    return parse_code(cv2.QRCodeDetector().decode(picture, corners)[0])


def read_id(pyramid: Pyramid, sheet: Located) -> tuple[str, int]:
    """The run and the sheet's number, from either code."""
    grey, warp = pyramid.view(sheet.warp, 1)
    ids = set()
    for box in sheet.layout.codes():
        module = int(box.width) // CODE_MODULES
        crop = cv2.blur(rough_crop(grey, warp, box, (int(box.width),) * 2), (3, 3))
        # The codes lie outside the markers, where the warp is a guess: try beside each module's centre too.
        offsets = [module // 2 + step for step in (0, -2, 2)]
        tries = (_decode(crop[y::module, x::module].copy()) for y in offsets for x in offsets)
        if found := next(filter(None, tries), None):
            ids.add(found)
    if not ids:
        raise SampleError("neither of its QR codes can be read; scan it again with both codes in view")
    if len(ids) > 1:
        raise SampleError("its two QR codes name different sheets; scan one sheet at a time")
    return ids.pop()
