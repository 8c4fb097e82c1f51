"""The .dvc files under inputs/. Each points at a snapshot of the file or folder beside it, never at the folder itself.

DVC deletes whatever it does not know in a folder that it tracks. So it tracks copies, which nobody adds files to.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from morphkit.files import staged_file
from morphkit.study.layout import INPUTS, SNAPSHOTS


@dataclass
class Pointer:
    """One tracked input. `output` is the one entry under `outs` in its .dvc file."""

    path: Path
    output: dict[str, Any]

    @property
    def file(self) -> Path:
        return self.path.with_name(f"{self.path.name}.dvc")

    @property
    def version(self) -> str:
        """DVC's hash of the content; empty until DVC has saved it."""
        return str(self.output.get("md5", ""))

    @property
    def snapshot(self) -> Path:
        return Path(os.path.normpath(self.path.parent / self.output["path"]))

    @property
    def is_plain(self) -> bool:
        """Whether it points at the input itself, as a plain `dvc add` leaves it."""
        return self.snapshot == self.path

    def point_at(self, name: str) -> None:
        """Choose the snapshot's folder. Each version gets its own, so that branches never mix up their snapshots."""
        self.output["path"] = os.path.relpath(SNAPSHOTS / name / self.path.relative_to(INPUTS), self.path.parent)

    def write(self) -> None:
        with staged_file(self.file) as partial:
            YAML().dump({"outs": [self.output]}, partial)


def read_pointer(path: Path) -> Pointer | None:
    """The pointer of an input; None if there is none, or if its .dvc file is an import or otherwise the user's own."""
    try:
        record = YAML(typ="safe").load(path.with_name(f"{path.name}.dvc"))
        [output] = record["outs"]
        pointer = Pointer(path, dict(output))
        managed = pointer.is_plain or pointer.snapshot.is_relative_to(SNAPSHOTS)
    except (FileNotFoundError, YAMLError, KeyError, TypeError, ValueError):
        return None
    return pointer if managed and record.keys() == {"outs"} and output.get("cache", True) else None


def all_pointers() -> list[Pointer]:
    found = []
    for root, folders, files in os.walk(INPUTS):
        own = [pointer for name in files if name.endswith(".dvc") and (pointer := read_pointer(Path(root, name[:-4])))]
        folders[:] = set(folders) - {pointer.path.name for pointer in own}
        found += own
    return sorted(found, key=lambda pointer: pointer.path)
