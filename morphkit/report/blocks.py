"""What a report is made of. All text is plain text: the writers escape it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from morphkit.images import Image

if TYPE_CHECKING:  # pandas would slow `morphkit sheets ingest`, which writes a page
    from morphkit.evaluation.results import Result

DASH = "\N{EN DASH}"


@dataclass(frozen=True)
class Number:
    """A table's cell: a value, and its interval or count in small print."""

    text: str
    detail: str = ""


def format_value(value: float, *, digits: int = 1, signed: bool = False) -> str:
    """A value as text, with more digits if it would otherwise be rounded to 0 or 100."""
    while digits < 6 and value not in (0, 100) and round(value, digits) in (0, 100):
        digits += 1
    return f"{value:{'+' if signed and value else ''},.{digits}f}".replace("-", "\N{MINUS SIGN}")


def number(result: "Result | None", *, digits: int = 1, signed: bool = False) -> Number:
    if result is None or result.value is None:
        return Number(DASH)
    value, *bounds = (
        format_value(each, digits=digits, signed=signed)
        for each in (result.value, result.lo, result.hi)
        if each is not None
    )
    return Number(value, " to ".join(bounds))


@dataclass(frozen=True)
class Table:
    """A table of the report. It is also written to reports/tables/<name>.tex."""

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Number]]
    note: str = ""
    folded: bool = False  # shown only on a click
    shown: bool = True  # if false, it is only written to its file, as when it repeats another table

    @property
    def numeric(self) -> list[bool]:
        return [any(isinstance(row[at], Number) for row in self.rows) for at in range(len(self.header))]


@dataclass(frozen=True)
class Plot:
    """A plot of the report. `draw` gets matplotlib axes. Also written to reports/figures/<name>.pdf."""

    name: str
    title: str
    draw: Callable[[Any], None]
    inches: tuple[float, float] = (4.4, 3.4)
    shown: bool = True  # as for a table


@dataclass(frozen=True)
class Picture:
    image: Image
    caption: str
    morph: bool = False


@dataclass(frozen=True)
class Gallery:
    """Strips of faces. A study with restricted data keeps them out of the report that is meant for sharing."""

    title: str
    strips: Sequence[Sequence[Picture]]
    large: bool = False  # one strip to a row, with enough pixels to judge the detail


@dataclass(frozen=True)
class Listing:
    """Text shown as typed, on a click."""

    title: str
    text: str


Block = str | Table | Plot | Gallery | Listing


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    findings: Sequence[str] = ()  # plain sentences, which open the section


@dataclass(frozen=True)
class Overview:
    """A dataset in one screen."""

    verdict: Sequence[str]  # sentences, the main one first
    chart: Plot | None
    morph: Gallery | None


@dataclass(frozen=True)
class Chapter:
    """One dataset's sections. `label`, such as "synthetic", goes on every table and plot."""

    title: str
    sections: Sequence[Section]
    label: str = ""
    overview: Overview | None = None
