"""Pages as scanners save them. Pixels stay in the scanner's depth and colours until the photos are cropped."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import ExifTags, UnidentifiedImageError
from PIL import Image as Pillow

from morphkit.errors import SampleError
from morphkit.images import Image, to_srgb
from morphkit.printscan.pdf import CREATOR

MAX_SCAN_PIXELS = 175_000_000  # a Legal bed at 1200 dpi has 171 million
MAX_PAGES = 10_000
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "PPM", "WEBP", "JPEG2000")
_PLAIN_MODES = ("RGB", "RGBA", "RGBX", "L", "I", "I;16", "I;16B", "I;16L")
_LEAST_DPI = 140  # files that state less state a program's default
_RENDER_DPI = 300
_JUST_UNDER = 1 - 2e-5  # pdfium rounds a page's and a layer's size up, and one pixel more would resample it


@dataclass(frozen=True)
class Scan:
    pixels: NDArray[Any]  # H x W x 3 or H x W, uint8 or uint16
    dpi: tuple[float, float] | None = None
    profile: bytes | None = None

    def srgb(self, crop: NDArray[Any]) -> Image:
        """A part of the scan as 8-bit sRGB."""
        if crop.dtype == np.uint8:
            if crop.ndim == 3 and not self.profile:
                return crop
            photo = Pillow.fromarray(crop)
            photo.info["icc_profile"] = self.profile
            return to_srgb(photo)
        # Profiles apply to 8 bits, so interpolate between two levels; else a linear scan's shadows would band.
        levels = crop.astype(np.float32) / 257
        below = np.minimum(levels, 254).astype(np.uint8)
        low, high = (self.srgb(each).astype(np.float32) for each in (below, below + 1))
        return np.rint(low + np.atleast_3d(levels - below) * (high - low)).astype(np.uint8)


def _too_large() -> SampleError:
    return SampleError(f"larger than the limit of {MAX_SCAN_PIXELS // 10**6} megapixels; scan at 1200 dpi or less")


def _stated(dpi: Any) -> tuple[float, float] | None:
    return (float(dpi[0]), float(dpi[1])) if dpi and all(float(each) >= _LEAST_DPI for each in dpi) else None


def _is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(5) == b"%PDF-"


@contextmanager
def _picture(path: Path) -> Iterator[Any]:
    try:
        with warnings.catch_warnings(action="ignore"), Pillow.open(path, "r", _FORMATS) as picture:
            yield picture
    except Pillow.DecompressionBombError:
        raise _too_large() from None
    except UnidentifiedImageError:
        raise SampleError("not a scan that morphkit reads (use PNG, JPEG, TIFF or PDF)") from None
    except (OSError, SyntaxError, ValueError, EOFError, TypeError, cv2.error) as error:
        raise SampleError(getattr(error, "strerror", None) or "truncated or damaged") from None


@contextmanager
def _document(path: Path) -> Iterator[Any]:
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(path)) as document:
            if document.get_metadata_value("Creator") == CREATOR:
                raise SampleError("a PDF for printing, not a scan")
            yield document
    except pypdfium2.PdfiumError:
        raise SampleError("a damaged or password-protected PDF") from None


def count_pages(path: Path) -> int:
    if _is_pdf(path):
        with _document(path) as document:
            count = len(document)
    else:
        with _picture(path) as picture:
            count = picture.n_frames if picture.format == "TIFF" else 1
    if count > MAX_PAGES:
        raise SampleError(f"more than the limit of {MAX_PAGES:,} pages")
    return count


def _read_pdf_page(path: Path, index: int) -> Scan:
    """One page of a PDF.

    A page of one picture gives that picture untouched. A layered one is rendered as finely as its finest layer.
    """
    from pypdfium2 import PdfMatrix, raw

    with _document(path) as document:
        page = document[index]
        pictures = list(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
        dpis = []
        for picture in pictures:
            (width, height), matrix = picture.get_px_size(), picture.get_matrix()
            if width * height > MAX_SCAN_PIXELS:
                raise _too_large()
            points = np.maximum(np.hypot([matrix.a, matrix.c], [matrix.b, matrix.d]), 1)
            dpis.append((72 * width / points[0], 72 * height / points[1]))
        if len(pictures) == 1:
            bitmap, dpi = pictures[0].get_bitmap(), dpis[0]
        else:
            finest = float(np.clip(np.max(dpis, initial=0), _RENDER_DPI, 1200))
            if np.prod(page.get_size()) * (finest / 72) ** 2 > MAX_SCAN_PIXELS:
                raise _too_large()
            inset = PdfMatrix().translate(-0.5, -0.5).scale(_JUST_UNDER, _JUST_UNDER).translate(0.5, 0.5)
            for picture in pictures:
                picture.set_matrix(inset.multiply(picture.get_matrix()))
            bitmap, dpi = page.render(scale=finest / 72 * _JUST_UNDER), (finest, finest)
        pixels = bitmap.to_numpy()
        return Scan(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB if bitmap.mode == "L" else cv2.COLOR_BGR2RGB), _stated(dpi))


def _has_deep_planes(tiff: Any) -> bool:
    """Whether its channels have 16 bits and lie one after another, which OpenCV and Pillow misread."""
    bits = tiff.tag_v2.get(ExifTags.Base.BitsPerSample, ())
    return tiff.tag_v2.get(ExifTags.Base.PlanarConfiguration) == 2 and len(bits) > 1 and bits[0] == 16


def _decode_jpeg(path: Path, jpeg: Any, flags: int) -> NDArray[Any] | None:
    """A JPEG's pixels, or None if it is doubtful.

    Reading into an array spares a copy, but reports no damage: doubtful files go the slow way.
    """
    data = path.read_bytes()
    if data.endswith(b"\xff\xd9"):
        shape = (jpeg.height, jpeg.width, 3) if jpeg.mode == "RGB" else (jpeg.height, jpeg.width)
        pixels = cv2.imread(bytes(path), np.zeros(shape, np.uint8), flags)
        if pixels is not None and pixels[-1].any():
            return pixels
    return cv2.imdecode(np.frombuffer(data, np.uint8), flags)


def read_page(path: Path, index: int) -> Scan:
    if _is_pdf(path):
        return _read_pdf_page(path, index)
    with _picture(path) as picture:
        if index:
            picture.seek(index)
        if picture.width * picture.height > MAX_SCAN_PIXELS:
            raise _too_large()
        dpi = _stated(picture.info.get("dpi"))
        if picture.mode not in _PLAIN_MODES:
            return Scan(to_srgb(picture), dpi)
        # Unlike Pillow, OpenCV keeps 16 bits.
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
        flags |= cv2.IMREAD_COLOR_RGB if picture.mode.startswith("RGB") else cv2.IMREAD_GRAYSCALE
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        pixels: NDArray[Any] | None
        if picture.format == "TIFF" and _has_deep_planes(picture):
            pixels = np.dstack(list(tifffile.imread(path, key=index)[:3]))
        elif picture.format == "TIFF":
            pixels = next(iter(cv2.imreadmulti(bytes(path), index, 1, flags=flags)[1]), None)
        elif picture.format == "JPEG":
            pixels = _decode_jpeg(path, picture, flags)
        else:
            pixels = cv2.imdecode(np.fromfile(path, np.uint8), flags)
        if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
            return Scan(to_srgb(picture), dpi)
        return Scan(pixels, dpi, picture.info.get("icc_profile"))
