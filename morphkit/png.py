"""A PNG encoder for the thousands of images of a study: ISA-L deflates them several times as fast as zlib."""

import struct
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

_UP_FILTER = 2
_PIXELS_PER_METRE = 11811  # 300 ppi


def encode_png(image: NDArray[np.uint8], texts: Mapping[str, str]) -> bytes:
    """An H x W x 3 sRGB image with text entries. The same input gives the same bytes."""
    from isal import isal_zlib

    def chunk(kind: bytes, body: bytes) -> bytes:
        checksum = isal_zlib.crc32(body, isal_zlib.crc32(kind))
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", checksum)

    height, width = image.shape[:2]
    rows = image.reshape(height, 3 * width)
    filtered = np.empty((height, 1 + 3 * width), np.uint8)
    filtered[:, 0] = _UP_FILTER
    filtered[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    chunks = [
        chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)),
        chunk(b"sRGB", b"\0"),
        chunk(b"pHYs", struct.pack(">IIB", _PIXELS_PER_METRE, _PIXELS_PER_METRE, 1)),
        *(chunk(b"iTXt", key.encode() + b"\0" * 5 + text.encode()) for key, text in texts.items()),
        chunk(b"IDAT", isal_zlib.compress(filtered.data, 1)),
        chunk(b"IEND", b""),
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)
