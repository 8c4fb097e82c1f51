"""The summary for a client: a few blocks set on at most two A4 pages."""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import matplotlib
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from morphkit.errors import MorphkitError
from morphkit.report.blocks import Number, Picture, Plot, Table
from morphkit.report.figures import STYLE

# Lengths are in inches.
_WIDTH, _HEIGHT, _MARGIN = 8.27, 11.69, 0.8
_TEXT_WIDTH = _WIDTH - 2 * _MARGIN
_CHARACTER_WIDTH, _LINE_HEIGHT = 0.54 / 72, 1.4 / 72  # for each point of the font's size
_PICTURE_SIDE = 1.75
_MOST_PAGES = 2
_SCALES = (1, 0.9, 0.8, 0.7, 0.6)  # tried in turn until everything fits


@dataclass(frozen=True)
class Brief:
    title: str
    facts: Sequence[tuple[str, str]]  # each a label and its text
    verdict: str
    chart: Plot | None
    tables: Sequence[Table]
    limits: Sequence[str]
    example: Sequence[Picture] = ()
    day: date = field(default_factory=date.today)


class _Pages:
    """Sets blocks one below another, and starts a new page when the next does not fit."""

    def __init__(self, scale: float) -> None:
        self.scale, self.figures, self.top = scale, list[Figure](), _HEIGHT

    def _room(self, height: float) -> None:
        if self.top + height > _HEIGHT - _MARGIN:
            self.figures.append(Figure((_WIDTH, _HEIGHT)))
            self.top = _MARGIN

    def _put(self, text: str, left: float, size: float, **style: Any) -> None:
        self.figures[-1].text(left / _WIDTH, 1 - self.top / _HEIGHT, text, size=size * self.scale, va="top", **style)

    def _line_height(self, size: float) -> float:
        return size * self.scale * _LINE_HEIGHT

    def _wrapped(self, text: str, width: float, size: float) -> list[str]:
        return textwrap.wrap(text, max(int(width / (size * self.scale * _CHARACTER_WIDTH)), 4)) or [""]

    def _rule(self) -> None:
        ends, height = (_MARGIN / _WIDTH, 1 - _MARGIN / _WIDTH), 1 - self.top / _HEIGHT
        self.figures[-1].add_artist(Line2D(ends, (height, height), color="0.8", linewidth=0.6))
        self.top += 0.05

    def text(self, text: str, size: float = 9.5, *, label: str = "", indent: float = 0, **style: Any) -> None:
        for number, line in enumerate(self._wrapped(text, _TEXT_WIDTH - indent, size * (1.12 if style else 1))):
            self._room(self._line_height(size))
            if label and not number:
                self._put(label, _MARGIN, size, color="0.4")
            self._put(line, _MARGIN + indent, size, **style)
            self.top += self._line_height(size)
        self.top += 0.04

    def heading(self, text: str, needs: float = 0.5) -> None:
        """A heading, which stays on one page with that many inches of what follows."""
        self.top += 0.14
        self._room(needs + 0.3)
        self.text(text, 11, weight="bold")

    def table(self, table: Table) -> None:
        def shown(cell: str | Number) -> str:
            return cell if isinstance(cell, str) else cell.text + (f" ({cell.detail})" if cell.detail else "")

        rows, size = [list(table.header), *([shown(cell) for cell in row] for row in table.rows)], 8.5
        longest = [max(len(rows[0][at]) * 0.8, *(len(row[at]) for row in rows[1:])) + 4 for at in range(len(rows[0]))]
        widths = [_TEXT_WIDTH * length / sum(longest) for length in longest]
        self.heading(table.title, (len(rows) + 1) * (self._line_height(size) + 0.05))
        for number, row in enumerate(rows):
            cells = [self._wrapped(cell, width - 0.08, size) for cell, width in zip(row, widths, strict=True)]
            self._room(height := max(map(len, cells)) * self._line_height(size))
            for at, lines in enumerate(cells):
                self._put("\n".join(lines), _MARGIN + sum(widths[:at]), size, color="black" if number else "0.4")
            self.top += height
            self._rule()
        if table.note:
            self.text(table.note, 8)

    def chart(self, plot: Plot) -> None:
        """Draw a plot in a subfigure, so that its labels are laid out as they would be on a page of their own."""
        self.heading(plot.title, height := min(plot.inches[1], 3.4) * self.scale)
        rows = [self.top, height, _HEIGHT - self.top - height]
        grid = self.figures[-1].add_gridspec(3, 3, height_ratios=rows, width_ratios=[_MARGIN, _TEXT_WIDTH, _MARGIN])
        self.figures[-1].set_layout_engine("constrained", hspace=0, wspace=0)
        plot.draw(self.figures[-1].add_subfigure(grid[1, 1]).subplots())
        self.top += height

    def pictures(self, title: str, pictures: Sequence[Picture]) -> None:
        self.heading(title, (side := _PICTURE_SIDE * self.scale) + 0.4)
        for at, picture in enumerate(pictures):
            left = _MARGIN + at * (side + 0.15)
            axes = self.figures[-1].add_axes(
                (left / _WIDTH, 1 - (self.top + side) / _HEIGHT, side / _WIDTH, side / _HEIGHT)
            )
            axes.imshow(picture.image, interpolation="none")
            axes.set_in_layout(False)
            axes.set_axis_off()
            caption = "\n".join(self._wrapped(picture.caption, side, 8)[:2])
            axes.text(0, -0.03, caption, size=8 * self.scale, va="top", transform=axes.transAxes)
        self.top += side + 0.35


def _set(brief: Brief, scale: float) -> list[Figure]:
    pages = _Pages(scale)
    pages.text(brief.title, 17, weight="bold")
    for label, text in [("Date", brief.day.isoformat()), *brief.facts]:
        pages.text(text, 9, label=label, indent=0.95)
    pages.heading("Verdict")
    pages.text(brief.verdict, 10.5)
    if brief.chart:
        pages.chart(brief.chart)
    for table in brief.tables:
        pages.table(table)
    if brief.example:
        pages.pictures("An example", brief.example)
    pages.heading("Limits")
    for limit in brief.limits:
        pages.text(limit, 9, label="\N{BULLET}", indent=0.15)
    return pages.figures


def brief_pdf(brief: Brief) -> bytes:
    """The PDF. Its metadata says so if it shows a morph."""
    shows_morph, buffer = any(picture.morph for picture in brief.example), io.BytesIO()
    subject = "Shows a FACE MORPH made with morphkit for evaluating biometric systems" if shows_morph else ""
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figures = next((each for scale in _SCALES if len(each := _set(brief, scale)) <= _MOST_PAGES), None)
        if figures is None:
            raise MorphkitError(
                f"the PDF summary does not fit on {_MOST_PAGES} pages; use fewer systems or shorter names"
            )
        with PdfPages(buffer, metadata={"Title": brief.title, "Subject": subject, "CreationDate": None}) as pdf:
            for figure in figures:
                pdf.savefig(figure)
    return buffer.getvalue()
