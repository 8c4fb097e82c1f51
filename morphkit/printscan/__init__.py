"""Media: what an image goes through on its way to a recogniser, such as print and scan, or compression."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np

from morphkit.images import Image
from morphkit.origin import Origin

KINDS = {
    "simulated": "morphkit.printscan.simulate:SimulatedMedium",
    "compressed": "morphkit.printscan.compressed:CompressedMedium",
    "printed": "morphkit.printscan.printed:PrintedMedium",
    "cropped": "morphkit.printscan.cropped:CroppedMedium",
}
QUALITY = "quality.json"

Quality = dict[str, Any]
"""How a medium of real paper stands; see `quality.assess`. Photos cropped elsewhere have no keys about sheets."""

Track = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Passes items on, given their description and number, and may show progress."""


def untracked(items: Iterable[Any], _description: str, _total: int) -> Iterable[Any]:
    return items


@runtime_checkable
class Medium(Protocol):
    def apply(self, image: Image, rng: np.random.Generator) -> Image:
        """The image after the medium. It may have another size. All chance comes from `rng`."""


@runtime_checkable
class EncodingMedium(Medium, Protocol):
    """A medium that is a file format. A study keeps its files beside their decoded pixels."""

    @property
    def suffix(self) -> str:
        """The end of its files' names."""

    def encode(self, image: Image, origin: Origin) -> bytes:
        """The file, with the origin in its metadata."""


@dataclass(frozen=True)
class Wanted:
    """A digital image whose scan is asked for."""

    names: tuple[str, ...]  # what it may be called, the fullest first
    original: Path
    target: Path


@dataclass(frozen=True)
class Collected:
    lost: dict[Wanted, str]  # with the reason
    pending: set[Wanted]
    quality: Quality


@runtime_checkable
class PaperMedium(Protocol):
    def collect(self, wanted: Iterable[Wanted], checksum: Callable[[Path], str], track: Track) -> Collected:
        """Write each scan that there is to its target, with its original's origin. `checksum` is a file's SHA-256."""


INTERFACES = (Medium, PaperMedium)
