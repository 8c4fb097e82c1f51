"""Drawing a plot, for the page and as a PDF, with the same bytes every time."""

import io
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from loky.backend.reduction import dumps
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from morphkit.cache import Cache, digest
from morphkit.fingerprint import code_digest
from morphkit.parallel import parallel_map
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


class Drawn(NamedTuple):
    svg: bytes
    pdf: bytes


def render(plot: Plot, title: str) -> Drawn:
    svg, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=plot.inches, layout="constrained")
        figure.suptitle(textwrap.fill(title, int(plot.inches[0] * _TITLE_CHARACTERS_PER_INCH)))
        plot.draw(figure.subplots())
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Type": None, "Format": None})
        figure.set_layout_engine(None)
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Drawn(svg.getvalue(), pdf.getvalue())


def _render_job(job: tuple[Plot, str]) -> Drawn:
    return render(*job)


def render_all(plots: Sequence[tuple[Plot, str]]) -> list[Drawn]:
    """Each plot under its title. Only those whose data, title or code changed since an earlier run are drawn again."""
    code = code_digest(__name__, "morphkit.report.contents")
    cache = Cache.named("plots", code, Path(matplotlib.matplotlib_fname()).read_bytes())
    keys = [digest(bytes(dumps(each))) for each in plots]
    drawn = {key: Drawn(*kept.item()) for key in keys if (kept := cache.get(key)) is not None}
    missing = {key: each for key, each in zip(keys, plots, strict=True) if key not in drawn}
    for key, new in zip(missing, parallel_map(_render_job, [*missing.values()], chunk=6), strict=True):
        drawn[key] = new
        cache.put(key, np.array(new, [("svg", f"S{len(new.svg)}"), ("pdf", f"S{len(new.pdf)}")]))
    return [drawn[key] for key in keys]
