"""Drawing a plot, for the page and as a PDF, with the same bytes every time."""

import io
import textwrap
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from morphkit.report.blocks import Plot

# Okabe and Ito's colours, which stay apart with colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
_TITLE_CHARACTERS_PER_INCH = 13
STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "figure.titlesize": 9.5,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "morphkit",
    "text.parse_math": False,
}


def render(plot: Plot, title: str, pdf: Path) -> bytes:
    """Write the PDF and return the SVG."""
    svg = io.BytesIO()
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=plot.inches, layout="constrained")
        figure.suptitle(textwrap.fill(title, int(plot.inches[0] * _TITLE_CHARACTERS_PER_INCH)))
        plot.draw(figure.subplots())
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Type": None, "Format": None})
        figure.set_layout_engine(None)
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return svg.getvalue()
