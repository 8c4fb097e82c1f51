"""Refining a sheet's warp against what was printed, and telling whether each photo is the one expected."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.printscan.layout import Box, Layout
from morphkit.printscan.locate import Grey, Pyramid
from morphkit.printscan.rectify import rough_crop
from morphkit.printscan.warp import SheetWarp

_STEP = 2  # the sheet is compared at 150 ppi,
_BLOCK = 16  # in blocks of this many of those pixels
_MOST_ROUNDS, _SETTLED_PX = 6, 0.25
_RIM = 12  # a photo's edge seems to move with blur and the spread of ink, so it is left out
_INDEPENDENT = 8  # how many independent samples a filtered block holds
_NOISE = 0.15  # variance, in levels, that even a perfect match is taken to have
_DETAIL = 1.0  # the least variance of a block that has something to compare
_ADDED = 4  # times that
_LEAST_BLOCKS = 8
_AGREES = 0.5  # correlation
_STAIN = 0.25  # of the range of tones
_FINE = cv2.getGaussianKernel(5, 1.1).ravel()
_COARSE = np.convolve(_FINE, np.ones(7) / 7)


@dataclass(frozen=True)
class Match:
    likeness: float  # the mean correlation of the blocks with detail; NaN if there are too few
    differing: float  # the share of the photo that has other detail or tones
    error: float  # how far the detail still seems to lie from the original's, in pixels at 300 ppi


def _band(grey: Grey) -> NDArray[np.float32]:
    """The picture without its noise, and without slow changes of tone."""
    fine = cv2.sepFilter2D(grey, cv2.CV_32F, _FINE, _FINE)
    fine -= cv2.sepFilter2D(grey, cv2.CV_32F, _COARSE, _COARSE)
    return fine


def _blocks(picture: NDArray[Any], side: int = _BLOCK) -> NDArray[Any]:
    return cv2.resize(picture, None, fx=1 / side, fy=1 / side, interpolation=cv2.INTER_AREA)


def _mean(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.float64]:
    """The mean of two pictures' product, in each block."""
    strips = -1, _BLOCK, a.shape[1]
    columns = np.einsum("syx,syx->sx", a.reshape(strips), b.reshape(strips))
    return columns.reshape(len(columns), -1, _BLOCK) @ np.full(_BLOCK, 1 / _BLOCK**2)


@cache
def _empty_sheet(layout: Layout) -> Grey:
    width, height = (-(-side // (_STEP * _BLOCK)) * _STEP * _BLOCK for side in layout.size)
    sheet = np.full((height, width), 255, np.uint8)
    for box in layout.ink():
        sheet[box.pixels()] = 0
    return sheet


class Registration:
    """The fine alignment of a scan with its sheet.

    Each block gives a shift by Lucas and Kanade's rule, with a gain of its own; the warp weighs them all.
    """

    def __init__(self, layout: Layout, boxes: Sequence[Box], photos: Sequence[Grey]) -> None:
        sheet = _empty_sheet(layout).copy()
        self._frame = Box(0, 0, *sheet.shape[::-1])
        self._mask = np.ones(np.floor_divide(sheet.shape, _STEP), np.float32)
        for box, photo in zip(boxes, photos, strict=True):
            sheet[box.pixels()] = cv2.resize(photo, box[2:], interpolation=cv2.INTER_AREA)
            self._mask[box.inset(-_RIM).pixels(_STEP)] = 0
            self._mask[box.inset(_RIM).pixels(_STEP)] = 1
        self._boxes, self._printed = boxes, _blocks(sheet, _STEP)
        band = _band(self._printed)
        self._slopes = [
            self._masked(cv2.Sobel(band, -1, *order, ksize=1, scale=0.5 / _STEP)) for order in ((1, 0), (0, 1))
        ]
        self._band = self._masked(band)
        self._power = _mean(self._band, self._band) + 1e-6
        self._lean = np.stack([_mean(slope, self._band) for slope in self._slopes], -1)
        xx, xy, yy = (_mean(self._slopes[i], self._slopes[j]) for i, j in ((0, 0), (0, 1), (1, 1)))
        self._tensor = np.stack([xx, xy, xy, yy], -1).reshape(*xx.shape, 2, 2)
        self._tensor -= self._lean[..., None] * self._lean[..., None, :] / self._power[..., None, None]
        self._centres = (np.moveaxis(np.indices(xx.shape)[::-1], 0, -1) + 0.5) * _STEP * _BLOCK

    def _masked(self, picture: NDArray[np.float32]) -> NDArray[np.float32]:
        """The picture, masked in place."""
        picture *= self._mask
        return picture

    def _rectify(self, pyramid: Pyramid, warp: SheetWarp) -> tuple[Grey, NDArray[np.float32]]:
        grey, view = pyramid.view(warp, _STEP)
        scanned = rough_crop(grey, view, self._frame, self._printed.shape[::-1])
        return scanned, self._masked(_band(scanned))

    def _observe(self, band: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each block's precision, and that times the shift it asks for."""
        power, shared = _mean(band, band) + 1e-6, _mean(band, self._band)
        correlation = shared / np.sqrt(power * self._power)
        mismatch = self._lean * (shared / self._power)[..., None]
        mismatch -= np.stack([_mean(slope, band) for slope in self._slopes], -1)
        trust = np.clip((correlation - 0.3) / 0.4, 0, 1)
        weight = _INDEPENDENT * trust / (self._power * (1.02 - correlation**2) + _NOISE)
        gain = np.sqrt(power / self._power)
        return self._tensor * weight[..., None, None], mismatch * (weight / gain)[..., None]

    def refine(self, pyramid: Pyramid, warp: SheetWarp) -> tuple[SheetWarp, list[Match]]:
        moved = np.inf
        for done in range(_MOST_ROUNDS + 1):
            scanned, band = self._rectify(pyramid, warp)
            precision, pull = self._observe(band)
            used = np.trace(precision, axis1=2, axis2=3) > 0.02
            if moved < _SETTLED_PX or done == _MOST_ROUNDS or not used.any():
                break
            points = self._centres[used]
            before = warp.shifts(points)
            warp = warp.fitted(points, precision[used], pull[used] + np.einsum("nij,nj->ni", precision[used], before))
            moved = np.linalg.norm(warp.shifts(points) - before, axis=1).mean()
        cells = [box.pixels(_STEP * _BLOCK) for box in self._boxes]
        errors = [_residual(precision[each], pull[each]) for each in cells]
        return warp, [
            Match(*pair, error) for pair, error in zip(self._judge(scanned, band, cells), errors, strict=True)
        ]

    def _toned(self, coarse_scan: Grey) -> Grey:
        """The printed sheet in the tones that its photos have in the scan, which is given at a quarter of its size."""
        coarse = _blocks(self._printed, 4), coarse_scan
        insides = [box.inset(_RIM).pixels(4 * _STEP) for box in self._boxes]
        before, after = (np.hstack([each[inside].ravel() for inside in insides]) for each in coarse)
        order = np.argsort(before, kind="stable")
        pairs = np.array([before[order], after[order]])
        bins = np.split(pairs, np.searchsorted(pairs[0], np.arange(8, 256, 8)), axis=1)
        tones = [np.median(each, axis=1) for each in bins if each.size]
        curve = np.interp(np.arange(256), *np.transpose(tones or [np.zeros(2), np.full(2, 255)]))
        return cv2.LUT(self._printed, np.rint(curve).astype(np.uint8))

    def _judge(self, scanned: Grey, band: NDArray[Any], cells: list[Any]) -> Iterator[tuple[float, float]]:
        """Each photo's likeness and differing share. Detail counts where it stands out from the sheet's noise."""
        toned = self._toned(coarse_scan := _blocks(scanned, 4))
        expected = self._masked(_band(toned))
        wanted, power = _mean(expected, expected) + 1e-6, _mean(band, band) + 1e-6
        correlation = _mean(band, expected) / np.sqrt(wanted * power)
        unexplained = power * (1 - correlation**2)
        floor = _DETAIL + 4 * np.median(np.hstack([unexplained[each].ravel() for each in cells]) if cells else 0)
        detail = wanted > floor
        lost_detail = detail & (correlation < _AGREES)
        added = ~detail & (unexplained > _ADDED * floor)
        stained = cv2.absdiff(_blocks(toned, 4), coarse_scan) > _STAIN * np.ptp(scanned)
        for box, each in zip(self._boxes, cells, strict=True):
            likeness = correlation[each][detail[each]].mean() if detail[each].sum() >= _LEAST_BLOCKS else np.nan
            # Dust adds detail too, so added detail counts half.
            shares = lost_detail[each] + added[each] / 2, stained[box.inset(_RIM).pixels(4 * _STEP)]
            yield float(likeness), max(float(share.sum()) / max(share.size, 1) for share in shares)


def _ninths(blocks: NDArray[Any]) -> NDArray[Any]:
    return np.array([part.sum((0, 1)) for rows in np.array_split(blocks, 3) for part in np.array_split(rows, 3, 1)])


def _residual(precision: NDArray[Any], pull: NDArray[Any]) -> float:
    """The root mean square of the shifts that a photo's ninths still ask for, weighted by their precision."""
    tensors, forces = _ninths(precision), _ninths(pull)
    shifts = np.linalg.solve(tensors + 1e-3 * np.eye(2), forces[..., None])[..., 0]
    total = np.trace(tensors.sum(0)) / 2
    return float(np.sqrt((forces * shifts).sum() / total)) if total > 0 else np.nan
