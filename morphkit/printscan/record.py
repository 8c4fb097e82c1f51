"""What is known of one scanned page."""

from dataclasses import dataclass, field


@dataclass
class Slot:
    problem: str = ""
    likeness: float | None = None
    error: float | None = None  # of registration, in pixels at 300 ppi


@dataclass
class Page:
    """What was measured on one scanned page.

    Lengths are in pixels at 300 ppi. A figure is None where the scan does not show it.
    """

    problem: str = ""  # why it is of no use
    sheet: int = 0
    slots: list[Slot] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    markers: int = 0
    dpi: float | None = None  # per inch of the PDF
    across: float | None = None  # the scale in percent
    down: float | None = None
    mirrored: bool = False
    wobble: float | None = None  # what an affine map would have left
    patches: list[list[float]] | None = None
    colour_error: float | None = None
    noise: float | None = None
    blur: float | None = None
    halo: float | None = None
