"""Photos as cameras and scanners save them, read as upright 8-bit sRGB; and written with their origin."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags
from PIL import Image as Pillow

from morphkit.decoding.read import decode, is_image, notes
from morphkit.errors import MorphkitError, SampleError
from morphkit.files import staged_file, write_bytes
from morphkit.origin import KEY, Origin, describe, parse_record, record
from morphkit.png import encode_png

Image = NDArray[np.uint8]
"""H x W x 3, sRGB."""


MAX_PHOTO_PIXELS = 120_000_000
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".jp2", ".j2k", ".j2c", ".jpf", ".jpx", ".heic", ".heif", ".hif"}
    | {".avif", ".bmp", ".gif", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tga", ".tif", ".tiff", ".webp"}
)
_EXIF_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".tif": "TIFF", ".tiff": "TIFF"}


def is_photo(path: Path) -> bool:
    """Whether a file is an image by its content, or claims to be one by its suffix."""
    return path.suffix.lower() in PHOTO_SUFFIXES or is_image(path)


def decode_image(source: Path | bytes) -> Image:
    """A photo's upright sRGB pixels. Unlike `read_image`, it leaves the file's name out of a refusal."""
    return decode(source, MAX_PHOTO_PIXELS).upright()


@contextmanager
def errors_about(path: Path | str) -> Iterator[None]:
    """Put a file's name before the reason why it cannot be used."""
    try:
        yield
    except SampleError as error:
        raise SampleError(f"{path}: {error}") from None


def read_image(path: Path | str) -> Image:
    """A photo as an upright H x W x 3 uint8 sRGB array."""
    with errors_about(path):
        return decode_image(Path(path))


def checked_like(original: Image, made: Any, maker: str) -> Image:
    """What a morpher or a medium returned, checked to have the original's shape and type."""
    made = np.asarray(made)
    if made.shape != original.shape or made.dtype != np.uint8:
        raise MorphkitError(f"{maker} must return uint8 {original.shape}, not {made.dtype} {made.shape}")
    return np.ascontiguousarray(made)


def read_origin(source: Path | bytes) -> Origin:
    """What morphkit recorded in the file; empty for other people's files."""
    try:
        return next(filter(None, map(parse_record, notes(source, MAX_PHOTO_PIXELS))), {})
    except ValueError:
        raise SampleError("the record of its origin is damaged") from None


def check_output_format(path: Path) -> None:
    if path.suffix.lower() not in {".png", *_EXIF_FORMATS}:
        raise MorphkitError(f"{path}: end the name in .png, .jpg or .tif, which can record an image's origin")


def png_bytes(image: Image, origin: Origin) -> bytes:
    return encode_png(image, {"Description": describe(origin), KEY: record(origin)} if origin else {})


def write_image(path: Path, image: Image, origin: Origin) -> None:
    """Write a PNG, JPEG or TIFF whose metadata gives its origin, as a sentence and as JSON."""
    check_output_format(path)
    if path.suffix.lower() == ".png":
        write_bytes(path, png_bytes(image, origin))
        return
    exif = Pillow.Exif()
    exif[ExifTags.Base.ImageDescription] = describe(origin).encode("ascii", "backslashreplace").decode()
    exif[ExifTags.Base.Software] = record(origin)
    kind = _EXIF_FORMATS[path.suffix.lower()]
    quality = {"quality": 95, "subsampling": 0} if kind == "JPEG" else {}
    with staged_file(path) as partial:
        Pillow.fromarray(image).save(partial, kind, exif=exif, **quality)
