"""Pages as scanners save them. Pixels stay in the scanner's depth and colours until the photos are cropped."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from morphkit.decoding import Raster, read, too_large
from morphkit.errors import SampleError
from morphkit.printscan.pdf import CREATOR

MAX_SCAN_PIXELS = 175_000_000  # a Legal bed at 1200 dpi has 171 million
MAX_PAGES = 10_000
_LEAST_DPI = 140  # files that state less state a program's default
_RENDER_DPI = 300
_JUST_UNDER = 1 - 2e-5  # pdfium rounds a page's and a layer's size up, and one pixel more would resample it
_PDF_WITHIN_BYTES = 1024  # mail and copiers leave bytes before a PDF's header
_MOST_NESTING = 15
_PDFIUM = threading.Lock()  # it is not safe in two threads, even on different files


class Layer(NamedTuple):
    """A picture in a PDF's page that can hold photos."""

    corners: NDArray[np.float64]  # the least and the greatest x and y, in the scan's pixels
    detail: float  # its resolution, as a share of the scan's


@dataclass(frozen=True)
class Scan(Raster):
    layers: tuple[Layer, ...] = ()

    def detail(self, points: NDArray[np.float64]) -> float:
        """The share of its resolution that the scan really has at the worst of these points."""

        def at(point: NDArray[np.float64]) -> float:
            under = (each for each in self.layers if ((each.corners[0] <= point) & (point <= each.corners[1])).all())
            return max((layer.detail for layer in under), default=1)

        return min(1, *map(at, points))


def _stated(dpi: Any) -> tuple[float, float] | None:
    return (float(dpi[0]), float(dpi[1])) if dpi and all(float(each) >= _LEAST_DPI for each in dpi) else None


def _is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return b"%PDF-" in file.read(_PDF_WITHIN_BYTES) and not read.is_image(path)


@contextmanager
def _document(path: Path) -> Iterator[Any]:
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(path)) as document:
            if document.get_metadata_value("Creator") == CREATOR:
                raise SampleError("a PDF for printing, not a scan; print it and scan the paper")
            yield document
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        raise SampleError(
            "a password-protected PDF; save it without a password" if locked else "a damaged PDF; save it again"
        ) from None


def count_pages(path: Path) -> int:
    if _is_pdf(path):
        with _document(path) as document:
            count = len(document)
    elif read.is_image(path):
        count = read.count_pages(path)
    else:
        raise SampleError("not a scan that morphkit reads (use PNG, JPEG, TIFF or PDF)")
    if count > MAX_PAGES:
        raise SampleError(f"more than the limit of {MAX_PAGES:,} pages; split the file")
    return count


def _pictures(page: Any, form: Any, outer: Any, depth: int = 0) -> Iterator[tuple[Any, Any]]:
    """Each picture, with its matrix on the page. A form moves and scales all that it holds."""
    from pypdfium2 import raw

    for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM], max_depth=1, form=form):
        matrix = each.get_matrix().multiply(outer)
        if each.type == raw.FPDF_PAGEOBJ_IMAGE:
            yield each, matrix
        elif depth < _MOST_NESTING:
            yield from _pictures(page, each, matrix, depth + 1)


def _dpi(picture: Any, matrix: Any) -> NDArray[np.float64]:
    if np.prod(size := picture.get_px_size()) > MAX_SCAN_PIXELS:
        raise too_large(MAX_SCAN_PIXELS)
    return 72 * np.divide(size, np.maximum(np.hypot([matrix.a, matrix.c], [matrix.b, matrix.d]), 1))


def _can_hold_photos(picture: Any) -> bool:
    """Whether a picture has tones and is mostly opaque, unlike a copier's text mask and the ink behind it."""
    if picture.get_metadata().bits_per_pixel == 1:
        return False
    shown = picture.get_bitmap(render=True, scale_to_original=False)
    return bool(shown.mode != "BGRA" or shown.to_numpy()[..., 3].mean() > 127)


def _rgb(bitmap: Any) -> NDArray[np.uint8]:
    return cv2.cvtColor(bitmap.to_numpy(), cv2.COLOR_GRAY2RGB if bitmap.mode == "L" else cv2.COLOR_BGR2RGB)


def _render(page: Any, pictures: list[tuple[Any, Any]]) -> Scan:
    """A layered page, as finely as its finest layer."""
    from pypdfium2 import PdfMatrix

    finest = float(np.clip(np.max([_dpi(*each) for each in pictures], initial=0), _RENDER_DPI, 1200))
    if np.prod(page.get_size()) * (finest / 72) ** 2 > MAX_SCAN_PIXELS:
        raise too_large(MAX_SCAN_PIXELS)
    page.set_rotation(0)  # a sheet is found however it lies
    page_left, _, _, page_top = page.get_bbox()
    inset = PdfMatrix().translate(-0.5, -0.5).scale(_JUST_UNDER, _JUST_UNDER).translate(0.5, 0.5)
    layers = []
    for picture, matrix in pictures:
        if _can_hold_photos(picture):
            left, bottom, right, top = matrix.on_rect(0, 0, 1, 1)
            corners = np.subtract([[left, top], [right, bottom]], (page_left, page_top)) * (1, -1) * finest / 72
            layers.append(Layer(corners, _dpi(picture, matrix).min() / finest))
        picture.set_matrix(inset.multiply(picture.get_matrix()))
    return Scan(_rgb(page.render(scale=finest / 72 * _JUST_UNDER)), (finest, finest), layers=tuple(layers))


def _read_pdf_page(path: Path, index: int) -> Scan:
    """One page of a PDF. A page of one picture gives that picture untouched."""
    from pypdfium2 import PdfMatrix

    with _document(path) as document:
        pictures = list(_pictures(page := document[index], None, PdfMatrix()))
        if len(pictures) != 1:
            return _render(page, pictures)
        dpi = _stated(_dpi(*pictures[0]).tolist())
        return Scan(_rgb(pictures[0][0].get_bitmap()), dpi)


def read_page(path: Path, index: int) -> Scan:
    if _is_pdf(path):
        with _PDFIUM:
            return _read_pdf_page(path, index)
    raster = read.decode(path, MAX_SCAN_PIXELS, index)
    return Scan(raster.pixels, _stated(raster.dpi), raster.profile)
