"""A line of text in any script, as a PDF draws it."""

import unicodedata
from contextlib import suppress
from functools import cache
from typing import Any

from morphkit.errors import MorphkitError

_SIZE_PX = 27
_MOST_CHARACTERS = 110


def lettering(line: str, x: float, y: float, width: float) -> str:
    """Commands that draw a line from a point on its baseline, on a page whose y runs down.

    Helvetica, which every viewer has, must be the page's font `Text`. What it lacks is drawn as outlines.
    """
    line = unicodedata.normalize("NFC", " ".join(line.split()))[:_MOST_CHARACTERS]
    try:
        return f"BT /Text {_SIZE_PX} Tf 1 0 0 -1 {x:g} {y:g} Tm <{line.encode('cp1252').hex()}> Tj ET\n"
    except UnicodeEncodeError:
        outlines, length = _outlines(line)
        scale = min(1, width / length)
        return f"q {scale:.4f} 0 0 {-scale:.4f} {x:g} {y:g} cm {outlines} f Q\n"


@cache
def _installed_fonts() -> list[str]:
    """Matplotlib's own sans-serif font, then the machine's, with plain sans-serif ones first."""
    from matplotlib import font_manager

    found = sorted(font_manager.findSystemFonts(), key=lambda path: ("Sans" not in path, "Regular" not in path, path))
    return [font_manager.findfont("DejaVu Sans"), *found]


@cache
def _family_with(character: str) -> str:
    """The name of a font that has the character."""
    from matplotlib import font_manager, ft2font

    for path in _installed_fonts():
        with suppress(RuntimeError, OSError):  # not a font of outlines
            if (font := ft2font.FT2Font(path)).scalable and font.get_char_index(ord(character)):
                font_manager.fontManager.addfont(path)  # its list may be older than the font
                return font.family_name
    raise MorphkitError(
        f"no installed font has the character {character!a} of the sheet's text; "
        "install one, such as Noto (on Debian, fonts-noto-core or fonts-noto-cjk)"
    )


def _outlines(line: str) -> tuple[str, float]:
    """The shaped line as a PDF path, and its length."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.path import Path
    from matplotlib.textpath import TextToPath

    families = dict.fromkeys(_family_with(each) for each in line if unicodedata.category(each) != "Cf")
    shaper = TextToPath()
    vertices, codes = shaper.get_text_path(FontProperties(family=list(families)), line)
    shape: Any = Path(vertices, codes)
    shape.vertices *= _SIZE_PX / shaper.FONT_SCALE
    commands = []
    for curve, code in shape.iter_bezier(simplify=False, snap=False):
        points = curve.control_points
        if code == Path.CURVE3:  # a PDF has only cubic curves
            points = [points[0], (points[0] + 2 * points[1]) / 3, (points[2] + 2 * points[1]) / 3, points[2]]
        operator, points = ("m", points) if code == Path.MOVETO else ("l" if len(points) == 2 else "c", points[1:])
        commands.append("".join(f"{x:.2f} {y:.2f} " for x, y in points) + operator)
    return " ".join(commands), float(shape.vertices[:, 0].max())
