"""TIFF of any depth, byte order, layout and compression, through tifffile."""

import io
import mmap
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, RESUNIT, TIFF, TiffFile

from morphkit.decoding import Raster, eight_bits, over_white, too_large
from morphkit.decoding.colour import from_inks, from_lab
from morphkit.decoding.exif import orientation_of, read_tags
from morphkit.errors import SampleError

_CHANNELS: dict[int, int] = {
    **dict.fromkeys([PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.PALETTE], 1),
    **dict.fromkeys([PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB], 3),
    PHOTOMETRIC.SEPARATED: 4,
}
_FOR_PILLOW = (2, 3, 4, 6)  # the three fax compressions, and the first JPEG one
_MOST_SAMPLES = 8
_MOST_DIRECTORIES = 30_000
_PER_INCH: dict[int, float] = {RESUNIT.INCH: 1, RESUNIT.CENTIMETER: 2.54}


def _pages(tiff: TiffFile) -> Iterator[Any]:
    """The pages, without their thumbnails and masks."""
    directories: Iterator[Any] = islice(tiff.pages, _MOST_DIRECTORIES)
    return (page for page in directories if not (page.is_reduced or page.is_mask))


def _page(tiff: TiffFile, index: int) -> Any:
    if not tiff.pages:
        raise SampleError("truncated or damaged: it has no pages")
    if (page := next(islice(_pages(tiff), index, None), None)) is None:
        raise SampleError("a camera's raw file, or only a preview; export it as JPEG, PNG or TIFF")
    return page


def count_tiff_pages(file: BinaryIO) -> int:
    with TiffFile(file) as tiff:
        return max(sum(1 for _ in _pages(tiff)), 1)


def tiff_software(file: BinaryIO) -> str:
    with TiffFile(file) as tiff:
        return str(_page(tiff, 0).software)


def _check(page: Any, most_pixels: int) -> None:
    if max(page.imagewidth * page.imagelength * page.imagedepth, page.tilewidth * page.tilelength) > most_pixels:
        raise too_large(most_pixels)
    if page.photometric not in _CHANNELS or page.samplesperpixel > _MOST_SAMPLES:
        raise SampleError("its pixels are not grey, RGB, palette, CMYK or Lab; export it as RGB")
    if page.compression not in _FOR_PILLOW and page.compression not in TIFF.DECOMPRESSORS:
        raise SampleError(
            f"its TIFF compression, number {int(page.compression)}, is not one that morphkit reads; use LZW"
        )
    pieces, size = list(zip(page.dataoffsets, page.databytecounts, strict=False)), page.parent.filehandle.size
    if len(pieces) < np.prod(page.chunked) or not all(start and 0 < count <= size - start for start, count in pieces):
        raise SampleError("truncated: part of its pixels is missing")


def _is_plain_lzw(page: Any) -> bool:
    """Whether the page is 8-bit grey or RGB in LZW, which libtiff decodes faster than tifffile."""
    colours = (page.photometric, page.samplesperpixel) in ((PHOTOMETRIC.RGB, 3), (PHOTOMETRIC.MINISBLACK, 1))
    layout = page.dtype == np.uint8 and page.bitspersample == 8 and page.planarconfig == 1 and page.imagedepth == 1
    return bool(page.compression == COMPRESSION.LZW and colours and layout)


def _samples(page: Any, file: BinaryIO) -> NDArray[Any]:
    """H x W x samples, as the file holds them; YCbCr comes as RGB."""
    if _is_plain_lzw(page):
        data = file.getvalue() if isinstance(file, io.BytesIO) else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return imagecodecs.tiff_decode(data, page.index).reshape(page.imagelength, page.imagewidth, -1)
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    return planes[0] if len(planes) == 1 else np.dstack(list(planes))


def _needs_pillow(page: Any) -> bool:
    """Whether the page is one that only Pillow reads: a fax, old JPEG, or YCbCr outside JPEG."""
    if page.photometric == PHOTOMETRIC.YCBCR:
        return page.compression != COMPRESSION.JPEG or page.planarconfig != 1
    return page.compression in _FOR_PILLOW


def _through_pillow(page: Any, file: BinaryIO) -> tuple[NDArray[Any], int]:
    """The pixels, and the orientation that is left to apply: Pillow turns a TIFF itself."""
    file.seek(0)
    with Pillow.open(file, "r", ["TIFF"]) as picture:
        picture.seek(page.index)
        mode = "L" if page.samplesperpixel == 1 else "RGB"
        return np.asarray(picture if picture.mode == mode else picture.convert(mode)), 1


def _full_range(samples: NDArray[Any], bits: int) -> NDArray[Any]:
    """Samples of any depth as uint8 or uint16."""
    if samples.dtype.kind == "u" and bits in (8, 16):
        return samples
    if samples.dtype.kind == "f":
        if not (samples.min() >= -0.5 and samples.max() <= 1.5):
            raise SampleError("its floating-point pixels are not from 0 to 1; save it with 8 or 16 bits")
        bits, white = 16, 1.0
    elif samples.dtype.kind == "i":
        if samples.min() < 0 or samples.max() > 65535 or bits != 32:  # Pillow's way to save 16 bits
            raise SampleError(
                "its pixels are signed numbers, so black and white are not defined; save it with 8 or 16 unsigned bits"
            )
        bits, white = 16, 65535
    else:
        white = 2**bits - 1
    dtype = np.uint8 if bits <= 8 else np.uint16
    return np.rint((samples.astype(np.float32) / np.float32(white)).clip(0, 1) * np.iinfo(dtype).max).astype(dtype)


def _lab(samples: NDArray[Any], *, signed: bool) -> NDArray[np.uint8]:
    """Lab with 8 bits, and a* and b* signed."""
    half = np.iinfo(samples.dtype).max // 2 + 1
    chroma = (samples[..., 1:] ^ (half * signed)) / (half / 128)
    return np.dstack([eight_bits(samples[..., 0]), np.rint(chroma).clip(0, 255).astype(np.uint8) ^ 128])


def _colours(page: Any, samples: NDArray[Any]) -> NDArray[Any]:
    """Grey or RGB, over white."""
    space, channels = page.photometric, _CHANNELS[page.photometric]
    if samples.shape[2] < channels:
        raise SampleError(f"it has {samples.shape[2]} of the {channels} channels of its colour space; export it as RGB")
    scaled = _full_range(samples, page.bitspersample)
    colours = scaled[..., 0] if channels == 1 else scaled[..., :channels]
    if space == PHOTOMETRIC.PALETTE:
        palette = page.colormap.T  # of 16 bits, though some programs write 8
        colours = (eight_bits(palette) if palette.max() > 255 else palette.astype(np.uint8))[
            samples[..., 0].astype(int)
        ]
    elif space == PHOTOMETRIC.MINISWHITE:
        colours = ~colours
    elif space == PHOTOMETRIC.SEPARATED:
        colours = from_inks(eight_bits(colours), page.iccprofile)
    elif space in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB):
        colours = from_lab(_lab(colours, signed=space == PHOTOMETRIC.CIELAB))
    for at, kind in enumerate(page.extrasamples[: scaled.shape[2] - channels], channels):
        if kind != EXTRASAMPLE.UNSPECIFIED:
            alpha = scaled[..., at] if colours.dtype == scaled.dtype else eight_bits(scaled[..., at])
            return over_white(colours, alpha, premultiplied=kind == EXTRASAMPLE.ASSOCALPHA)
    return np.ascontiguousarray(colours)


def _dpi(page: Any) -> tuple[float, float] | None:
    try:
        return page.resolution[0] * _PER_INCH[page.resolutionunit], page.resolution[1] * _PER_INCH[page.resolutionunit]
    except (LookupError, TypeError, ValueError, ArithmeticError):  # no unit, or tags of another type
        return None


def decode_tiff(file: BinaryIO, index: int, most_pixels: int) -> Raster:
    def exif() -> Pillow.Exif:
        file.seek(0)
        (found := Pillow.Exif()).load_from_fp(file)
        return found

    with TiffFile(file) as tiff:
        _check(page := _page(tiff, index), most_pixels)
        if _needs_pillow(page):
            pixels, orientation = _through_pillow(page, file)
        else:
            pixels, orientation = _colours(page, _samples(page, file)), orientation_of(page.tags.valueof("Orientation"))
        converted = page.photometric in (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB)
        profile = page.iccprofile or (read_tags(exif).profile if "ExifTag" in page.tags else None)
        return Raster(pixels, _dpi(page), None if converted else profile, orientation)
