"""What DVC cannot name but must watch: the installed morphkit, its libraries' versions, and inputs/."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from morphkit.files import read_json, staged_file, write_json
from morphkit.fingerprint import PACKAGE
from morphkit.libraries import LIBRARIES, installed
from morphkit.pipeline.versions import versions
from morphkit.study.layout import CODE_LINK, INPUTS, LOCAL

# Through this link DVC sees the inputs without taking their pointers for stages, which `dvc repro` would rewrite.
_INPUTS_LINK = LOCAL / "inputs"
_VERSIONS = LOCAL / "versions.json"


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def _metadata_folders() -> Iterator[Path]:
    """Each library's .dist-info folder, whose name holds its version."""
    found = {_plain(name): each for library in LIBRARIES for name, each in installed(library).items()}
    for site in sorted({Path(str(each.locate_file(""))) for each in found.values()}):
        yield from (
            each.resolve() for each in sorted(site.glob("*.dist-info")) if _plain(each.name.split("-")[0]) in found
        )


def _way_to_package() -> str:
    """A path to the package that passes through each library's metadata, so that it dangles after any upgrade."""
    stops = [*_metadata_folders(), PACKAGE]
    return "/".join([str(stops[0]), *(os.path.relpath(stop, last) for last, stop in pairwise(stops))])


def _link(link: Path, target: str) -> None:
    if not link.is_symlink() or str(link.readlink()) != target:
        with staged_file(link) as partial:
            partial.symlink_to(target, target_is_directory=True)


def refresh() -> bool:
    """Point the links at this installation. Returns whether they showed another one, or other versions."""
    moved = CODE_LINK.is_symlink() and CODE_LINK.resolve() != PACKAGE
    recorded = read_json(_VERSIONS) if _VERSIONS.is_file() else None
    if recorded != versions():
        write_json(_VERSIONS, versions())
    _link(CODE_LINK, _way_to_package())
    _link(_INPUTS_LINK, f"../{INPUTS}")
    return moved or recorded not in (None, versions())
