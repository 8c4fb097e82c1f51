"""The choice between the two face finders."""

from typing import Literal, get_args

from morphkit.errors import MorphkitError, suggestion
from morphkit.settings import Settings

Finder = Literal["dlib", "mesh"]
"""The values of `portrait.landmarks`."""


class FindsFaces(Settings):
    """A kind that finds faces by itself. A study sets `landmarks` to its `portrait.landmarks`."""

    landmarks: Finder = "dlib"


def checked_finder(name: str) -> Finder:
    """The finder that a user named."""
    for finder in get_args(Finder):
        if name == finder:
            return finder
    raise MorphkitError(f"unknown landmarks '{name}'; {suggestion(str(name), get_args(Finder))}")
