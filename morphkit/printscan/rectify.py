"""Cutting a box of the sheet out of its scan."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.printscan.layout import Box
from morphkit.printscan.warp import Points, SheetWarp

Size = tuple[int, int]

_NODE_PX = 12  # in a crop; the map is exact at nodes and linear between them
_KERNEL_PX = 5  # how far an interpolation reaches
_WHOLE_WITHIN = 0.02


def _nodes(warp: SheetWarp, box: Box, size: Size) -> Points:
    """Rows x columns x 2: where a grid over the crop, one node wider on every side, lies among the scan's pixels."""
    x, y = (
        start + (np.arange(-1, side // _NODE_PX + 2) + 0.5) * _NODE_PX * length / side
        for start, length, side in zip(box[:2], box[2:], size, strict=True)
    )
    grid = np.dstack(np.meshgrid(x, y))
    return warp.to_scan(grid.reshape(-1, 2)).reshape(grid.shape) - 0.5


def _remap(pixels: NDArray[Any], nodes: Points, size: Size, kernel: int, times: int = 1) -> NDArray[Any]:
    """The crop, with `times` x `times` samples for each of its pixels."""
    step = _NODE_PX * times
    inner = slice(step, step + size[1] * times), slice(step, step + size[0] * times)
    x, y = (cv2.resize(nodes[..., axis].astype(np.float32), None, fx=step, fy=step)[inner] for axis in (0, 1))
    return cv2.remap(pixels, x, y, kernel, borderMode=cv2.BORDER_REPLICATE)


def _means(pixels: NDArray[Any], side: int) -> NDArray[Any]:
    """The mean of the square that starts at each pixel. cv2.blur would round upwards, by a third of a level."""
    mean = np.full((side, side), 1 / side**2, np.float32)
    return cv2.filter2D(pixels, -1, mean, anchor=(0, 0), borderType=cv2.BORDER_REPLICATE)


def rough_crop(pixels: NDArray[Any], warp: SheetWarp, box: Box, size: Size) -> NDArray[Any]:
    """A quick crop for finding things, from a scan of about the crop's resolution."""
    return _remap(pixels, _nodes(warp, box, size), size, cv2.INTER_LINEAR)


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
        return _remap(part, nodes, size, cv2.INTER_LANCZOS4)
    if np.allclose(densities, times, rtol=_WHOLE_WITHIN):
        # Samples a whole pixel apart share their weights, so averaging first gives the same crop from fewer of them.
        part, nodes, times = _means(part, times), nodes - (times - 1) / 2, 1
    if part.ndim == 3:
        part = cv2.cvtColor(part, cv2.COLOR_RGB2RGBA)  # four channels remap twice as fast as three
    found = _remap(part, nodes, size, cv2.INTER_LINEAR, times)
    if times == 2:  # cv2.resize would round a halved image upwards, by an eighth of a level
        found = cv2.resize(_means(found, 2), size, interpolation=cv2.INTER_NEAREST)
    else:
        found = cv2.resize(found, size, interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(found, cv2.COLOR_RGBA2RGB) if found.ndim == 3 else found
