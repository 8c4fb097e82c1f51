"""Keeping the files that were read last, since a subject is in many pairs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

Content = TypeVar("Content")


@dataclass(frozen=True)
class RecentFiles(Generic[Content]):
    """Reads a file with `read`, unless it is among the last `most` that were read. Each worker has its own."""

    read: Callable[[Path], Content]
    most: int
    _kept: dict[Path, Content] = field(default_factory=dict)

    def __call__(self, path: Path) -> Content:
        content = self._kept[path] = self._kept.pop(path) if path in self._kept else self.read(path)
        if len(self._kept) > self.most:
            del self._kept[next(iter(self._kept))]
        return content
