"""Weights that users fetch from their makers."""

from dataclasses import dataclass
from pathlib import Path

from morphkit.assets import Requirement
from morphkit.errors import MorphkitError

WEIGHTS = Path("inputs/weights")


@dataclass(frozen=True)
class Published:
    what: str
    source: str
    terms: str
    commercial: bool | None = False

    def requirement(self, path: Path) -> Requirement:
        return Requirement(f"{self.what} at {path}", path.exists(), self.source, self.terms, commercial=self.commercial)

    def found(self, path: Path) -> Path:
        if not path.exists():
            raise MorphkitError(f"{path}: no such file; set `weights` to {self.what}, from {self.source}")
        return path
