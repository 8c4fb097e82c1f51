"""The PDF of sheets. Its photos are lossless, so it is also the record of what was printed."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pikepdf
from numpy.typing import NDArray
from pikepdf import Dictionary, Name

from morphkit.errors import MorphkitError
from morphkit.files import staged_file
from morphkit.png import inflate_rows
from morphkit.printscan.colour import PaperProfile, srgb_profile
from morphkit.printscan.layout import GUTTER, PAGES, PATCHES, PPI, SQUARE_SIDE, SQUARE_TILT, Box, black_cells
from morphkit.printscan.lettering import lettering
from morphkit.printscan.manifest import PrintSettings, sheet_code

CREATOR = "morphkit sheets print"
_SLIVER = 0.01  # renderers give a photo every pixel that it touches, so it stops just short of its neighbours


class Packed(NamedTuple):
    """A photo as the PDF holds it."""

    stream: bytes  # from `deflate_rows`
    shape: tuple[int, ...]
    box: Box


def _fill(boxes: Iterable[Box]) -> str:
    return "".join("{:g} {:g} {:g} {:g} re ".format(*box) for box in boxes) + "f\n"


def _code_modules(text: str) -> NDArray[np.bool_]:
    options = cv2.QRCodeEncoder_Params()
    options.version, options.correction_level = 1, cv2.QRCODE_ENCODER_CORRECT_LEVEL_Q
    options.mode = cv2.QRCODE_ENCODER_MODE_ALPHANUMERIC
    white = cv2.QRCodeEncoder.create(options).encode(text) > 0
    return white[np.ix_(*(np.arange(at.min(), at.max() + 1) for at in np.nonzero(~white)))]


def _new_pdf(title: str, notice: str) -> pikepdf.Pdf:
    pdf = pikepdf.new()
    pdf.docinfo.Title, pdf.docinfo.Subject, pdf.docinfo.Creator = title, notice, CREATOR
    pdf.Root.ViewerPreferences = Dictionary(PrintScaling=Name("/None"), Duplex=Name.Simplex)
    return pdf


def _save(pdf: pikepdf.Pdf, path: Path) -> None:
    with staged_file(path) as partial:
        pdf.save(partial, deterministic_id=True, compress_streams=False, min_version="1.7")


class SheetWriter:
    """One PDF of a run."""

    def __init__(self, run_id: str, settings: PrintSettings, profile: PaperProfile | None, sheets: int) -> None:
        self._id, self._settings, self._sheets = run_id, settings, sheets
        self._pdf = pdf = _new_pdf(f"Research material: print run {run_id}", "")
        patches = profile.convert(PATCHES[None])[0] if profile else PATCHES
        icc = pdf.make_stream(profile.data if profile else srgb_profile(), N=patches.shape[1])
        self._colours = pdf.make_indirect(pikepdf.Array([Name.ICCBased, icc]))
        self._font = pdf.make_indirect(
            Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica, Encoding=Name.WinAnsiEncoding)
        )
        self._shared = pdf.make_stream(self._furniture(patches).encode())

    def _furniture(self, patches: NDArray[np.uint8]) -> str:
        """The drawing commands that all sheets share. They leave the page in the layout's coordinates."""
        layout, page = self._settings.layout, PAGES[self._settings.page]
        left, top = ((inches * PPI - side) // 2 for inches, side in zip(page, layout.size, strict=True))
        unit = 72 / PPI
        drawing = f"{unit} 0 0 {-unit} {left * unit:.4f} {page[1] * 72 - top * unit:.4f} cm /Colours cs\n"
        for colour, box in zip(patches, layout.patches(), strict=True):
            drawing += " ".join(f"{value / 255:.5f}" for value in colour) + " scn " + _fill([box])
        drawing += "0 g " + _fill(layout.ink())
        cos, sin = np.cos(SQUARE_TILT), np.sin(SQUARE_TILT)
        for x, y, width, height in layout.squares():
            drawing += f"q {cos:.6f} {sin:.6f} {-sin:.6f} {cos:.6f} {x + width / 2:g} {y + height / 2:g} cm "
            drawing += _fill([Box(0, 0, 0, 0).inset(-SQUARE_SIDE / 2)]) + "Q\n"
        return drawing

    def _image(self, photo: Packed) -> pikepdf.Object:
        height, width, channels = photo.shape
        return self._pdf.make_stream(
            photo.stream,
            Type=Name.XObject,
            Subtype=Name.Image,
            Width=width,
            Height=height,
            BitsPerComponent=8,
            ColorSpace=self._colours,
            Filter=Name.FlateDecode,
            DecodeParms=Dictionary(Predictor=12, Colors=channels, Columns=width),
        )

    def add(self, sheet: int, photos: Sequence[Packed], *, has_morphs: bool) -> None:
        settings, layout, code = self._settings, self._settings.layout, sheet_code(self._id, sheet)
        # Other programs' morphs do not say what they are.
        holds = "Holds" if has_morphs else "May hold"
        notice = f"RESEARCH MATERIAL. {holds} face morphs made for research on biometric systems. Not for any document."
        if has_morphs or not str(self._pdf.docinfo.Subject):
            self._pdf.docinfo.Subject = notice
        about = [f"Sheet {sheet} of {self._sheets}, morphkit run {self._id}", settings.label, settings.devices]
        modules, square = _code_modules(code), layout.squares()[0]
        room = layout.size[0] - 2 * GUTTER
        drawing = _fill(cell for box in layout.codes() for cell in black_cells(modules, box))
        drawing += lettering(notice, square.x + square.width + 30, -30, room)
        drawing += lettering(". ".join(filter(None, about)), GUTTER, layout.size[1] + 50, room)
        for slot, photo in enumerate(photos):
            x, y, width, height = photo.box.inset(_SLIVER)
            drawing += f"q {width:.2f} 0 0 {-height:.2f} {x:.2f} {y + height:.2f} cm /Photo{slot} Do Q\n"
        page = self._pdf.add_blank_page(page_size=tuple(round(72 * side, 4) for side in PAGES[settings.page]))  # type: ignore[arg-type]
        page.obj.Contents = pikepdf.Array([self._shared, self._pdf.make_stream(drawing.encode())])
        page.obj.Resources = Dictionary(
            Font=Dictionary(Text=self._font),
            ColorSpace=Dictionary(Colours=self._colours),
            XObject=Dictionary({f"/Photo{slot}": self._image(photo) for slot, photo in enumerate(photos)}),
        )
        page.obj.MorphkitSheet = code

    def save(self, path: Path) -> None:
        _save(self._pdf, path)


def _not_as_printed(path: Path) -> MorphkitError:
    return MorphkitError(f"{path} has changed since `morphkit sheets print` wrote it; restore it from a copy")


def printed_greys(run: Path, run_id: str, settings: PrintSettings, sheet: int) -> list[NDArray[np.uint8]]:
    """A sheet's photos as they went to the printer, in grey."""
    file, index = settings.place(sheet)
    greys = []
    try:
        with pikepdf.open(run / file) as pdf:
            page = pdf.pages[index].obj
            if page.MorphkitSheet != sheet_code(run_id, sheet):
                raise _not_as_printed(run / file)
            for slot in range(len(page.Resources.XObject)):
                image = page.Resources.XObject[f"/Photo{slot}"]
                shape = int(image.Height), int(image.Width), int(image.DecodeParms.Colors)
                if (pixels := inflate_rows(image.read_raw_bytes(), *shape)) is None:
                    raise _not_as_printed(run / file)
                if pixels.shape[2] == 4:
                    pixels = cv2.multiply(~pixels[..., :3], np.repeat(~pixels[..., 3:], 3, 2), scale=1 / 255)
                greys.append(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    except (pikepdf.PdfError, LookupError, AttributeError, ValueError):
        raise _not_as_printed(run / file) from None
    return greys


def copy_sheets(run: Path, settings: PrintSettings, sheets: Sequence[int], out: Path) -> None:
    pdf = _new_pdf("Research material: sheets to print again", "")
    places = [settings.place(sheet) for sheet in sheets]
    for file in dict.fromkeys(file for file, _ in places):
        try:
            with pikepdf.open(run / file) as source:
                pdf.pages.extend(source.pages[index] for name, index in places if name == file)
                pdf.docinfo.Subject = str(source.docinfo.Subject)
        except (pikepdf.PdfError, LookupError, AttributeError):
            raise _not_as_printed(run / file) from None
    _save(pdf, out)
