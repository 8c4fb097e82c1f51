"""Morphs that others made, as a study's method."""

from pathlib import Path

from pydantic import Field

from morphkit.assets import Requirement
from morphkit.errors import MorphkitError
from morphkit.faces.portrait import Portrait
from morphkit.images import Image
from morphkit.settings import Settings


class Imported(Settings):
    """Morphs that others made.

    `paths` gives, by dataset, a folder of morphs named after their contributors, or a CSV that lists them.
    """

    paths: dict[str, Path] = Field(min_length=1)
    restricted: bool = True

    def input_files(self) -> list[Path]:
        return [path.parent for path in self.paths.values() if path.is_file()]

    def requirements(self) -> list[Requirement]:
        return [
            Requirement(f"morphs of {dataset} in {path}", path.exists(), "their makers", "their makers'")
            for dataset, path in self.paths.items()
        ]

    def morph(self, a: Portrait, b: Portrait) -> Image:
        raise MorphkitError("'imported' brings others' morphs into a study, and makes none")
