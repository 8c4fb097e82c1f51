"""One system's templates of one dataset, on disk."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphkit.errors import MorphkitError
from morphkit.files import read_json, staged_folder, write_json
from morphkit.study.catalog import Entry, read_index, read_set, write_index
from morphkit.study.layout import BONA_FIDE, DIGITAL
from morphkit.study.params import Params

Sets = Mapping[tuple[str, str], list[Entry]]
"""Image sets by medium and name."""


@dataclass(frozen=True)
class System:
    kind: str
    metric: Any  # cosine or euclidean
    device: str
    weights: dict[str, str] = field(default_factory=dict)  # file name: SHA-256
    group: str = "colour"  # G-MAP takes its minimum within a group
    baseline: bool = False
    precision: str = "float32"


def read_sets(params: Params, dataset: str) -> Sets:
    """All of a dataset's images. A 3D dataset's are its colour views, which pass through no medium."""
    methods, media = (params.methods3d, {}) if dataset in params.datasets3d else (params.methods, params.media)
    names = (BONA_FIDE, *methods)
    return {(medium, name): read_set(dataset, name, medium) for medium in (DIGITAL, *media) for name in names}


def files_of(sets: Sets) -> list[str]:
    """Each image once, as medium/file."""
    return sorted(
        {f"{medium}/{entry.file}" for (medium, _), entries in sets.items() for entry in entries if entry.file}
    )


def write_store(folder: Path, system: System, sets: Sets, templates: Iterable[NDArray[Any] | str]) -> dict[str, str]:
    """Store a template, or a reason, for each of `files_of(sets)`. Returns the failures to acquire."""
    acquired, failures, size = [], {}, 0
    with staged_folder(folder) as out:
        with (out / "templates.f32").open("wb") as stream:
            for file, template in zip(files_of(sets), templates, strict=True):
                if isinstance(template, str):
                    failures[file] = template
                else:
                    stream.write(template.astype("<f4").tobytes())
                    acquired.append(file)
                    size = len(template)
        if not acquired:
            raise MorphkitError(
                f"{system.kind} acquired no image at all ({next(iter(failures.values()), 'none given')})"
            )
        for (medium, name), entries in sets.items():
            write_index(out / medium / name, entries)
        listing = {
            "system": asdict(system),
            "size": size,
            "sets": list(sets),
            "files": acquired,
            "failures": failures,
        }
        write_json(out / "templates.json", listing)
    return failures


class Store:
    def __init__(self, folder: Path) -> None:
        listing = read_json(folder / "templates.json")
        self.system = System(**listing["system"])
        self.failures: dict[str, str] = listing["failures"]
        self.sets: Sets = {(medium, name): read_index(folder / medium / name) for medium, name in listing["sets"]}
        self._rows = {file: row for row, file in enumerate(listing["files"])}
        self._templates = np.asarray(np.memmap(folder / "templates.f32", "<f4", "r")).reshape(-1, listing["size"])

    def templates(self, medium: str, entries: Sequence[Entry]) -> NDArray[np.float32]:
        """N x D; NaN where the image was not acquired."""
        rows = np.array([self._rows.get(f"{medium}/{entry.file}", -1) for entry in entries], int)
        templates = self._templates[rows]
        templates[rows < 0] = np.nan
        return templates
