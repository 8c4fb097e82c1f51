"""A stand-in for a printer and a scanner: poppler and SciPy, and nothing of morphkit's."""

import re
import subprocess
from dataclasses import dataclass

import numpy as np
import pikepdf
from PIL import Image
from scipy import ndimage


def render(pdf, sheet, dpi=300):
    command = ["pdftoppm", "-r", str(dpi), "-f", str(sheet), "-l", str(sheet), str(pdf)]
    data = subprocess.run(command, capture_output=True, check=True).stdout
    width, height = map(int, data.split(maxsplit=3)[1:3])
    return np.frombuffer(data[-3 * width * height :], np.uint8).reshape(height, width, 3).copy()


def photo_places(pdf, sheet):
    """Each photo's left, top, width and height on the page, in pixels at 300 ppi, from the PDF's own operators."""
    with pikepdf.open(pdf) as document:
        page = document.pages[sheet - 1]
        stack, places = [pikepdf.Matrix()], []
        for operands, operator in pikepdf.parse_content_stream(page, "q Q cm Do"):
            if str(operator) == "q":
                stack.append(stack[-1])
            elif str(operator) == "Q":
                stack.pop()
            elif str(operator) == "cm":
                stack[-1] = pikepdf.Matrix(*map(float, operands)) @ stack[-1]
            else:
                at = stack[-1]
                places.append(np.array([at.e, float(page.mediabox[3]) - at.f - at.d, at.a, at.d]) * 300 / 72)
    return places


def text_of(pdf):
    text = subprocess.run(["pdftotext", str(pdf), "-"], capture_output=True, check=True, text=True).stdout
    return re.sub(r"\s+", " ", text)


@dataclass
class Devices:
    """Lengths are in pixels at 300 ppi."""

    dpi: int = 300
    degrees: float = 1.3
    scales: tuple[float, float] = (0.996, 1.004)
    wobble: float = 1.5
    period: float = 520
    mirrored: bool = False
    blur: float = 1.2
    gamma: float = 0.85
    levels: tuple[float, float] = (18, 243)
    saturation: float = 0.9
    noise: float = 3
    seed: int = 0

    def tone(self, levels):
        return self.levels[0] + (self.levels[1] - self.levels[0]) * (np.asarray(levels) / 255) ** self.gamma

    def _turn(self):
        cos, sin = np.cos(np.radians(self.degrees)), np.sin(np.radians(self.degrees))
        return np.array([[cos, -sin], [sin, cos]]) * self.scales * [-1 if self.mirrored else 1, 1] * self.dpi / 300

    def scan_size(self, page):
        return np.ceil(np.abs(self._turn()) @ page).astype(int)

    def to_page(self, x, y, page):
        """The point of the page, of this width and height, that a point of the scan shows."""
        (a, b), (c, d) = np.linalg.inv(self._turn()).tolist()
        width, height = self.scan_size(page).tolist()
        x, y = x - width / 2, y - height / 2
        drift = self.wobble / 3 * np.sin(y * (300 / self.dpi / 61) + self.seed)  # the scanner's carriage
        x, y = a * x + b * (y + drift) + page[0] / 2, c * x + d * (y + drift) + page[1] / 2
        phase = y * (2 * np.pi / self.period) + self.seed  # the printer's rollers
        return x + self.wobble / 2 * np.cos(0.7 * phase), y + self.wobble * np.sin(phase)

    def scan(self, page, rendered_dpi=300):
        zoom = rendered_dpi / 300
        size = (page.shape[1] / zoom, page.shape[0] / zoom)
        width, height = self.scan_size(size)
        x, y = self.to_page(*(np.ogrid[:height, :width][at].astype(np.float32) + 0.5 for at in (1, 0)), size)
        where = np.array([y * zoom - 0.5, x * zoom - 0.5])
        inked = self.tone(np.arange(256)).astype(np.float32)[page.transpose(2, 0, 1)]
        grey = inked.mean(0)
        rng, channels = np.random.default_rng(self.seed), []
        for channel in inked:
            blurred = ndimage.gaussian_filter(grey + self.saturation * (channel - grey), self.blur * zoom, truncate=3)
            moved = ndimage.map_coordinates(blurred, where, order=1, cval=self.levels[1] - 6)
            channels.append((moved + self.noise * rng.standard_normal(moved.shape, np.float32) + 0.5).clip(0, 255))
        return np.dstack(channels).astype(np.uint8)

    def save(self, scan, path, **options):
        Image.fromarray(scan).save(path, dpi=(self.dpi, self.dpi), **{"quality": 85, "compress_level": 1, **options})


def hide_markers(page, pdf):
    """Tape over the marker at the first photo's top left corner, and a blot on the one at its bottom right."""
    x, y, width, height = np.rint(photo_places(pdf, 1)[0]).astype(int)
    page = page.copy()
    page[y - 100 : y - 4, x - 100 : x - 4] = 255
    page[y + height + 4 : y + height + 100, x + width + 4 : x + width + 100] = 40
    return page
