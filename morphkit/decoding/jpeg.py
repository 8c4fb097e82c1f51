"""JPEG. Its decoders paint over what a file lacks, so whether every pixel is there is checked here."""

import io
import re
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from morphkit.errors import SampleError

_END, _SCAN = b"\xff\xd9", b"\xff\xda"
_SEGMENT = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
_MISSING = 128  # the grey that libjpeg gives a block without data
_COEFFICIENTS = 64


def _first_scan(data: bytes) -> int:
    """Where the image's own data begins, past the metadata and its thumbnails."""
    at = 2
    while found := _SEGMENT.search(data, at):
        if found[0] == _SCAN:
            return found.start()
        at = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
    raise SampleError("truncated: it ends before its pixels")


def _has_every_scan(body: bytes, channels: int) -> bool:
    """Whether the scans bring each coefficient of each channel to its last bit. A progressive file has many."""
    finished: set[tuple[int, int]] = set()
    for found in re.finditer(_SCAN + rb"\0.([\x01-\x04])(?=(.{5,11}))", body, re.S):
        count, header = 2 * ord(found[1]), found[2].ljust(11, b"\1")
        first, last, bits = header[count : count + 3]
        if not bits & 15:
            finished.update((channel, at) for channel in header[:count:2] for at in range(first, last + 1))
    return len(finished) >= channels * _COEFFICIENTS


def _decode(data: bytes, mode: str) -> NDArray[Any]:
    # Pillow knows that Adobe's programs store inks inverted.
    return np.asarray(Pillow.open(io.BytesIO(data))) if mode == "CMYK" else imagecodecs.jpeg8_decode(data)


def decode_jpeg(data: bytes, mode: str) -> NDArray[Any]:
    """The pixels of a JPEG whose Pillow mode is L, RGB or CMYK."""
    start = _first_scan(data)
    end = len(data) - 2 if data.endswith(_END) else data.find(_END, start)
    if end >= 0 and ((pixels := _decode(data, mode))[-1, -1] != _MISSING).any():
        return pixels
    # If no pixel is missing, it makes no difference what follows the data. Restart markers draw the decoder on.
    whole = data[:end] if end >= 0 else data.removesuffix(b"\xff")
    fillers = (b"".join(byte * 64 + bytes([0xFF, 0xD0 + at]) for at in range(8)) for byte in (b"\x00", b"\xa5"))
    one, other = (_decode(whole + filler + _END, mode) for filler in fillers)
    if not (np.array_equal(one, other) and _has_every_scan(whole[start:], np.atleast_3d(one).shape[2])):
        raise SampleError("truncated: part of its pixels is missing")
    return one
