"""Cutting a box of the sheet out of its scan."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.printscan.layout import Box
from morphkit.printscan.warp import Points, SheetWarp

Size = tuple[int, int]
Places = tuple[NDArray[Any], NDArray[Any]]  # the x and the y of each sample, among the pixels of a scan

_NODE_PX = 12  # in a crop; the map is exact at nodes and linear between them
_KERNEL_PX = 6  # how far an interpolation reaches
_WHOLE_WITHIN = 0.02
_LANCZOS_LOBES = 4
_SHARPENING = 11  # divides a second difference; 12 is exact for coarse detail, and 11 holds for fine detail too


def _nodes(warp: SheetWarp, box: Box, size: Size) -> Points:
    """Rows x columns x 2: where a grid over the crop, one node wider on every side, lies among the scan's pixels."""
    x, y = (
        start + (np.arange(-1, side // _NODE_PX + 2) + 0.5) * _NODE_PX * length / side
        for start, length, side in zip(box[:2], box[2:], size, strict=True)
    )
    grid = np.dstack(np.meshgrid(x, y))
    return warp.to_scan(grid.reshape(-1, 2)).reshape(grid.shape) - 0.5


def _places(nodes: Points, size: Size, times: int = 1) -> Places:
    """Where the crop's samples lie, with `times` x `times` of them for each of its pixels."""
    step = _NODE_PX * times
    inner = slice(step, step + size[1] * times), slice(step, step + size[0] * times)
    x, y = (cv2.resize(nodes[..., axis].astype(np.float32), None, fx=step, fy=step)[inner] for axis in (0, 1))
    return x, y


def _remap(pixels: NDArray[Any], places: Places) -> NDArray[Any]:
    return cv2.remap(pixels, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _means(pixels: NDArray[Any], side: int) -> NDArray[Any]:
    """The mean of the square that starts at each pixel. cv2.blur would round upwards, by a third of a level."""
    mean = np.full((side, side), 1 / side**2, np.float32)
    return cv2.filter2D(pixels, -1, mean, anchor=(0, 0), borderType=cv2.BORDER_REPLICATE)


@cache
def _doubling_kernel(offset: float) -> NDArray[np.float32]:
    """A column of Lanczos weights for a sample that lies `offset` below a pixel's centre.

    They sharpen by as much as linear interpolation between such samples, half a pixel apart, blurs on average.
    """
    distances = np.arange(-_LANCZOS_LOBES, _LANCZOS_LOBES + 1) - offset + np.array([[-0.5], [0], [0.5]])
    before, at, after = np.sinc(distances) * np.sinc(distances / _LANCZOS_LOBES) * (abs(distances) < _LANCZOS_LOBES)
    weights = at - (before - 2 * at + after) / _SHARPENING
    return (weights / weights.sum()).astype(np.float32)[:, None]


def _doubled_rows(pixels: NDArray[Any]) -> NDArray[Any]:
    """The picture at twice its height."""
    doubled = np.empty((2 * len(pixels), *pixels.shape[1:]), pixels.dtype)
    for row, offset in enumerate((-0.25, 0.25)):
        cv2.filter2D(pixels, -1, _doubling_kernel(offset), doubled[row::2], borderType=cv2.BORDER_REPLICATE)
    return doubled


def _sharp_remap(pixels: NDArray[Any], nodes: Points, size: Size) -> NDArray[Any]:
    """The crop by Lanczos interpolation. Doubling the picture first takes a third of the time of OpenCV's own."""
    places, channels = _places(2 * nodes + 0.5, size), []
    for channel in cv2.split(pixels):
        wide = cv2.transpose(_doubled_rows(cv2.transpose(channel).astype(np.float32)))
        levels = _remap(_doubled_rows(wide), places).clip(0, np.iinfo(pixels.dtype).max)
        channels.append(np.rint(levels).astype(pixels.dtype))
    return cv2.merge(channels)


def rough_crop(pixels: NDArray[Any], warp: SheetWarp, box: Box, size: Size) -> NDArray[Any]:
    """A quick crop for finding things, from a scan of about the crop's resolution."""
    return _remap(pixels, _places(_nodes(warp, box, size), size))


def crop(pixels: NDArray[Any], warp: SheetWarp, box: Box, size: Size) -> NDArray[Any]:
    """The box at a width and height. A finer scan is averaged over each pixel of the crop."""
    nodes = _nodes(warp, box, size)
    start = np.clip(nodes.min((0, 1)) - _KERNEL_PX, 0, np.subtract(pixels.shape[1::-1], 1)).astype(int)
    stop = np.maximum(nodes.max((0, 1)) + _KERNEL_PX + 1, start + 1).astype(int)
    part, nodes = pixels[start[1] : stop[1], start[0] : stop[0]], nodes - start
    # The scan's pixels to one of the crop's, along the axes where they are most and fewest.
    densities = np.linalg.svd(warp.affine[:, :2] * np.divide(box[2:], size), compute_uv=False)
    times = int(np.ceil(densities[0] - 0.2))
    if times <= 1:
        # Linear interpolation blurs by up to half a pixel of the scan, which only a fine scan can spare.
        return _sharp_remap(part, nodes, size)
    if np.allclose(densities, times, rtol=_WHOLE_WITHIN):
        # Samples a whole pixel apart share their weights, so averaging first gives the same crop from fewer of them.
        part, nodes, times = _means(part, times), nodes - (times - 1) / 2, 1
    if part.ndim == 3:
        part = cv2.cvtColor(part, cv2.COLOR_RGB2RGBA)  # four channels remap twice as fast as three
    found = _remap(part, _places(nodes, size, times))
    if times == 2:  # cv2.resize would round a halved image upwards, by an eighth of a level
        found = cv2.resize(_means(found, 2), size, interpolation=cv2.INTER_NEAREST)
    elif times > 2:
        found = cv2.resize(found, size, interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(found, cv2.COLOR_RGBA2RGB) if found.ndim == 3 else found
