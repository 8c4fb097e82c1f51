"""The grid of the depth maps that recognisers take, and their files."""

import io
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow
from PIL.PngImagePlugin import PngInfo

from morphkit.files import write_bytes
from morphkit.origin import KEY, Origin, record

Depth = NDArray[np.float32]
"""H x W: millimetres towards the viewer; NaN off the face."""

SIDE_PX = 128
RADIUS_MM = 80
PIXEL_MM = 2 * RADIUS_MM / SIDE_PX
X_MM = (np.arange(SIDE_PX) - (SIDE_PX - 1) / 2) * PIXEL_MM
Y_MM = -X_MM[:, None]
_STEPS_PER_MM, _FLOOR_MM = 256, -128  # in a file; 0 is the background


def depth_file(colour_view: Path) -> Path:
    return colour_view.with_suffix(".depth.png")


def write_depth(path: Path, depth: Depth, origin: Origin) -> None:
    """A 16-bit PNG: z in millimetres is the value / 256 - 128."""
    steps = np.nan_to_num(np.rint((depth - _FLOOR_MM) * _STEPS_PER_MM).clip(1, 65535)).astype(np.uint16)
    texts, buffer = PngInfo(), io.BytesIO()
    texts.add_itxt(KEY, record(origin))
    Pillow.fromarray(steps).save(buffer, "PNG", pnginfo=texts, compress_level=1)
    write_bytes(path, buffer.getvalue())


def read_depth(path: Path) -> Depth:
    with Pillow.open(path) as file:
        steps = np.asarray(file, np.float32)
    return np.where(steps > 0, steps / _STEPS_PER_MM + _FLOOR_MM, np.float32("nan"))
