"""The report as one HTML file that works offline, with its plots as PDF and its tables as LaTeX."""

import base64
import io
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image as Pillow

from morphkit.report.blocks import Block, Chapter, Picture, Plot, Table
from morphkit.report.glossary import GLOSSARY
from morphkit.report.latex import latex_table

_THUMBNAIL_PX, _LARGE_PX = 260, 720


def _data_url(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _thumbnail(picture: Picture, large: bool) -> str:
    photo, buffer = Pillow.fromarray(picture.image), io.BytesIO()
    photo.thumbnail((_LARGE_PX if large else _THUMBNAIL_PX,) * 2)
    comment = f"FACE MORPH made with morphkit for evaluation: {picture.caption}" if picture.morph else ""
    photo.save(buffer, "JPEG", quality=92 if large else 85, comment=comment)
    return _data_url("jpeg", buffer.getvalue())


def _titled(chapters: Sequence[Chapter]) -> Iterator[tuple[Table | Plot, str]]:
    """Each table and plot, under a title that makes sense away from the page."""
    for chapter in chapters:
        source = ", ".join(filter(None, (chapter.title, chapter.label)))
        chart = chapter.overview and chapter.overview.chart
        for block in (chart, *(block for section in chapter.sections for block in section.blocks)):
            if isinstance(block, Table | Plot):
                yield block, f"{block.title} ({source})"


def write_figures(chapters: Sequence[Chapter], folder: Path) -> dict[str, str]:
    """Write the PDFs. Returns each plot as a URL for `render_page`."""
    from morphkit.report.figures import render_all

    plots = [(block, title) for block, title in _titled(chapters) if isinstance(block, Plot)]
    urls = {}
    for (plot, _), (svg, pdf) in zip(plots, render_all(plots), strict=True):
        (folder / f"{plot.name}.pdf").write_bytes(pdf)
        urls[plot.name] = _data_url("svg+xml", svg)
    return urls


def write_tables(chapters: Sequence[Chapter], folder: Path) -> None:
    for block, title in _titled(chapters):
        if isinstance(block, Table):
            (folder / f"{block.name}.tex").write_text(latex_table(block, title), encoding="utf-8")


def _runs(blocks: Sequence[Block]) -> list[tuple[str, list[Block]]]:
    shown = (block for block in blocks if not isinstance(block, Table | Plot) or block.shown)
    return [(kind, list(run)) for kind, run in groupby(shown, lambda block: type(block).__name__)]


def render_page(
    chapters: Sequence[Chapter],
    figures: dict[str, str],
    *,
    restricted: bool = False,
    faces: bool = True,
    title: str = "",
) -> str:
    environment = Environment(
        loader=PackageLoader("morphkit.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters.update(runs=_runs, thumbnail=_thumbnail)
    return environment.get_template("page.html").render(
        chapters=chapters, figures=figures, restricted=restricted, faces=faces, title=title, glossary=GLOSSARY
    )
