"""One system's templates of one dataset, on disk."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from morphkit.errors import MorphkitError
from morphkit.files import read_json, staged_folder, write_json
from morphkit.recognition import Comparator
from morphkit.recognition.scores import higher_is_match
from morphkit.study.components import Component
from morphkit.study.image_sets import IndexEntry


@dataclass(frozen=True)
class System:
    """The model that made a set of templates or scores."""

    kind: str
    metric: Comparator | None  # none for an extractor, and for a recogniser that gives only scores
    device: str
    weights: dict[str, str] = field(default_factory=dict)  # file name: SHA-256
    group: str = "colour"  # G-MAP takes its minimum within a group
    baseline: bool = False
    precision: str = "float32"
    higher_is_match: bool = True
    threshold: float | None = None  # if it is fixed
    non_mated: int | None = None  # the most non-mated pairs that it scores, if it gives only scores

    @classmethod
    def of(cls, model: Component[Any], metric: Comparator | None, device: str, non_mated: int | None = None) -> Self:
        traits, higher = model.traits, higher_is_match(metric) if metric else model.traits.higher_is_match is not False
        stated = (traits.group, traits.baseline, traits.precision if non_mated is None else "")
        return cls(model.kind, metric, device, model.weights, *stated, higher, model.common.threshold, non_mated)


def write_templates(
    folder: Path, system: System, files: Sequence[str], templates: Iterable[NDArray[Any] | str]
) -> dict[str, str]:
    """Store a template, or a reason, for each file. Returns the failures to acquire."""
    acquired, failures, size = [], {}, 0
    with staged_folder(folder) as out:
        with (out / "templates.f32").open("wb") as stream:
            for file, template in zip(files, templates, strict=True):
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
        listing = {
            "system": asdict(system),
            "size": size,
            "files": acquired,
            "failures": failures,
        }
        write_json(out / "templates.json", listing)
    return failures


class TemplateStore:
    """The templates that `write_templates` wrote, mapped from disk."""

    def __init__(self, folder: Path) -> None:
        listing = read_json(folder / "templates.json")
        self.system = System(**listing["system"])
        self.failures: dict[str, str] = listing["failures"]
        self._rows = {file: row for row, file in enumerate(listing["files"])}
        self._file, self._stored_size, self.size = folder / "templates.f32", listing["size"], listing["size"]

    def leading(self, count: int) -> "TemplateStore":
        """The same store with only the first numbers of each template."""
        cut = copy(self)
        cut.size = min(count, self.size)
        return cut

    def rows(self, medium: str, entries: Sequence[IndexEntry]) -> NDArray[np.int64]:
        """Where each entry's template lies; -1 if the image was not acquired."""
        return np.array([self._rows.get(f"{medium}/{entry.file}", -1) for entry in entries], np.int64)

    def at(self, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        """The templates in some rows, N x D; NaN for -1. The file is mapped anew, so that none of it stays resident."""
        stored = np.asarray(np.memmap(self._file, "<f4", "r")).reshape(-1, self._stored_size)
        templates = np.ascontiguousarray(stored[rows, : self.size])
        templates[rows < 0] = np.nan
        return templates

    def templates(self, medium: str, entries: Sequence[IndexEntry]) -> NDArray[np.float32]:
        """The entries' templates, N x D; NaN where the image was not acquired."""
        return self.at(self.rows(medium, entries))
