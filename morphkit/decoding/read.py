"""Telling an image's format by its content, and decoding it."""

import io
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow
from PIL import PngImagePlugin, UnidentifiedImageError

from morphkit.decoding import Raster, over_white, too_large
from morphkit.decoding.colour import from_inks
from morphkit.decoding.exif import Tags, read_tags
from morphkit.decoding.jpeg import decode_jpeg
from morphkit.errors import SampleError
from morphkit.origin import KEY
from morphkit.png import decode_own_png

Source = Path | bytes

_SIGNATURES = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "PPM": rb"P[1-6]\s",
    "BMP": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "WEBP": rb"RIFF....WEBP",
    "JPEG2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "GIF": rb"GIF8[79]a",
    "AVIF": rb"....ftyp(....){0,6}avi[fs]",
    "HEIF": rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
    "TGA": rb".(\0[\x02\x03\x0a\x0b]|\x01[\x01\x09]).{13}[\x08\x10\x18\x20]",  # it has no signature, only a header
}
_HEAD_BYTES = 40
_FULL_RANGE_PPM = re.compile(rb"P[56](\s+(#.*\s+)*\d+){2}\s+(255|65535)\s")

# Editors leave megabytes of history in a PNG, past Pillow's limit of one.
PngImagePlugin.MAX_TEXT_CHUNK, PngImagePlugin.MAX_TEXT_MEMORY = 2**27, 2**28
# These remark on files that they go on to read, and raise when they cannot.
for _library in ("tifffile", "imagecodecs"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


def _format_of(head: bytes) -> str | None:
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, head, re.S)), None)


def is_image(path: Path) -> bool:
    """Whether a file begins as an image that `decode` reads, whatever its name."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return _format_of(file.read(_HEAD_BYTES)) is not None
    return False


@contextmanager
def _opened(source: Source) -> Iterator[tuple[BinaryIO, str]]:
    """The file and its format. Whatever a decoder raises within the block becomes a refusal of this one file."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            io.BytesIO(source) if isinstance(source, bytes) else source.open("rb", buffering=0) as file,
        ):
            if not (head := file.read(_HEAD_BYTES)):
                raise SampleError("an empty file")
            if (kind := _format_of(head)) is None:
                raise SampleError("not an image that morphkit reads (use JPEG, PNG, TIFF or HEIC)")
            if kind == "HEIF":
                import pillow_heif

                pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
            file.seek(0)
            yield file, kind
    except (SampleError, ImportError):
        raise
    except MemoryError:
        raise SampleError("too large for this machine's memory") from None
    except UnidentifiedImageError:
        raise SampleError(
            f"truncated or damaged in its header, or a kind of {kind} that morphkit does not read"
        ) from None
    except Exception as error:  # the decoders' errors share no base class
        cause = " ".join(str(error).split())[:100]
        raise SampleError(getattr(error, "strerror", None) or f"truncated or damaged ({cause})") from None


def _picture(file: BinaryIO, kind: str, most_pixels: int) -> Pillow.Image:
    """The file with its header read."""
    try:
        picture = Pillow.open(file, "r", [kind])
    except Pillow.DecompressionBombError:
        raise too_large(most_pixels) from None
    if picture.width * picture.height > most_pixels:
        raise too_large(most_pixels)
    return picture


def _tags(picture: Pillow.Image, data: bytes) -> Tags:
    """The EXIF tags. To reach those behind a PNG's pixels Pillow decodes it, so that is done only if there are any."""
    if picture.format == "PNG":
        at = 8
        while at < len(data) and data[at + 4 : at + 8] != b"eXIf":
            if data.startswith((b"XML:", b"Raw profile type exif"), at + 8):
                break
            at += 12 + int.from_bytes(data[at : at + 4])
        if at >= len(data):
            return Tags()
    return read_tags(picture.getexif)


def _through_pillow(picture: Pillow.Image) -> NDArray[Any]:
    if picture.mode.startswith("I"):
        return np.asarray(picture).clip(0, 65535).astype(np.uint16)
    grey = picture.mode in ("1", "L", "LA")
    mode = "CMYK" if picture.mode == "CMYK" else ("L" if grey else "RGB") + "A" * picture.has_transparency_data
    return np.asarray(picture if picture.mode == mode else picture.convert(mode))


def _samples(picture: Pillow.Image, kind: str, data: bytes) -> NDArray[Any]:
    """H x W, or H x W x samples. The usual formats go straight into an array, which is faster and keeps 16 bits."""
    if kind == "JPEG":
        return decode_jpeg(data, picture.mode)
    if kind == "PNG" and not picture.info.get("interlace") and "transparency" not in picture.info:
        own = decode_own_png(data, *picture.size) if "srgb" in picture.info else None
        return imagecodecs.png_decode(data) if own is None else own
    if kind == "BMP" and data[14] >= 40 and data[28] == 24:  # a Windows header, and 24 bits
        return imagecodecs.bmp_decode(data)
    if _FULL_RANGE_PPM.match(data):
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        flags = cv2.IMREAD_ANYDEPTH | (cv2.IMREAD_COLOR_RGB if picture.mode == "RGB" else cv2.IMREAD_GRAYSCALE)
        if (pixels := cv2.imdecode(np.frombuffer(data, np.uint8), flags)) is not None:
            return pixels
    return _through_pillow(picture)


def decode(source: Source, most_pixels: int, page: int = 0) -> Raster:
    """An image, or one page of a TIFF."""
    with _opened(source) as (file, kind):
        if kind == "TIFF":
            from morphkit.decoding.tiff import decode_tiff

            return decode_tiff(file, page, most_pixels)
        picture = _picture(file, kind, most_pixels)
        file.seek(0)
        pixels = _samples(picture, kind, data := file.read())
        tags = _tags(picture, data)
        profile = picture.info.get("icc_profile") or tags.profile
        if picture.mode == "CMYK":
            pixels, profile = from_inks(pixels, profile), None
        elif pixels.ndim == 3 and pixels.shape[2] != 3:
            pixels = over_white(pixels[..., 0] if pixels.shape[2] == 2 else pixels[..., :3], pixels[..., -1])
        dpi = picture.info.get("dpi")
        return Raster(pixels, (float(dpi[0]), float(dpi[1])) if dpi else None, profile, tags.orientation)


def count_pages(source: Source) -> int:
    with _opened(source) as (file, kind):
        if kind != "TIFF":
            return 1
        from morphkit.decoding.tiff import count_tiff_pages

        return count_tiff_pages(file)


def notes(source: Source, most_pixels: int) -> list[str]:
    """The texts that may hold an origin: morphkit's PNG entry, comments, and the name of the software."""
    with _opened(source) as (file, kind):
        if kind == "TIFF":
            from morphkit.decoding.tiff import tiff_software

            return [tiff_software(file)]
        picture: Any = _picture(file, kind, most_pixels)
        if kind == "PNG":
            return [str(picture.info.get(KEY))]
        comments = [body for marker, body in picture.applist if marker == "COM"] if kind == "JPEG" else []
        comments.append(picture.info.get("comment", b""))
        return [*(each.decode(errors="replace").rstrip("\0") for each in comments), read_tags(picture.getexif).software]
