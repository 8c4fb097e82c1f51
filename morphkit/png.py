"""PNG for the thousands of images of a study: with ISA-L and one filter, three times as fast as libpng."""

import struct
import zlib
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

_UP_FILTER = 2
_PIXELS_PER_METRE = 11811  # 300 ppi
# If ISA-L's main loop begins a stream, it hashes its own address, and the bytes vary between runs (2.32, x86-64).
# A flushed opening of 4 to 16 bytes goes through other code.
_OPENING_BYTES = 8


def _chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(body, zlib.crc32(kind)))


def _header(width: int, height: int) -> bytes:
    return (
        b"\x89PNG\r\n\x1a\n"
        + _chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
        + _chunk(b"sRGB", b"\0")
        + _chunk(b"pHYs", struct.pack(">IIB", _PIXELS_PER_METRE, _PIXELS_PER_METRE, 1))
    )


def deflate_rows(image: NDArray[np.uint8]) -> bytes:
    """Pixels as a PNG holds them, and as a PDF can."""
    from isal import isal_zlib

    rows = image.reshape(len(image), -1)
    filtered = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
    filtered[:, 0] = _UP_FILTER
    filtered[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    data, stream = filtered.ravel().data, isal_zlib.compressobj(1)
    opening = stream.compress(data[:_OPENING_BYTES]) + stream.flush(isal_zlib.Z_SYNC_FLUSH)
    return b"".join([opening, stream.compress(data[_OPENING_BYTES:]), stream.flush()])


def inflate_rows(data: bytes, height: int, width: int, channels: int = 3) -> NDArray[np.uint8] | None:
    """The pixels, if `deflate_rows` made the data."""
    from isal import isal_zlib

    size, stream = height * (1 + channels * width), isal_zlib.decompressobj()
    try:
        filtered = np.frombuffer(stream.decompress(data, size + 1), np.uint8)
    except isal_zlib.error:  # type: ignore[misc]
        return None
    if not stream.eof or len(filtered) != size or (filtered[:: 1 + channels * width] != _UP_FILTER).any():
        return None
    rows = filtered.reshape(height, -1)[:, 1:].copy()
    for above, row in pairwise(rows):
        row += above
    return rows.reshape(height, width, channels)


def encode_png(image: NDArray[np.uint8], texts: Mapping[str, str]) -> bytes:
    """An H x W x 3 sRGB image with text entries. The same input gives the same bytes."""
    height, width = image.shape[:2]
    notes = [_chunk(b"iTXt", key.encode() + b"\0" * 5 + text.encode()) for key, text in texts.items()]
    pixels = _chunk(b"IDAT", deflate_rows(image))
    return b"".join([_header(width, height), *notes, pixels, _chunk(b"IEND", b"")])


def decode_own_png(data: bytes, width: int, height: int) -> NDArray[np.uint8] | None:
    """The image, if the file is whole and laid out exactly as `encode_png` does it."""
    at = len(header := _header(width, height))
    while data[at + 4 : at + 8] == b"iTXt" and not data.startswith(b"XML:", at + 8):  # XMP can turn an image
        at += 12 + int.from_bytes(data[at : at + 4])
    end = at + 8 + int.from_bytes(data[at : at + 4])
    if not (data.startswith(header) and data[at + 4 : at + 8] == b"IDAT" and data[end + 4 :] == _chunk(b"IEND", b"")):
        return None
    return inflate_rows(data[at + 8 : end], height, width)
