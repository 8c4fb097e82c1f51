"""Finding the face in a photo, and its landmarks, with either finder."""

from morphkit.assets import Requirement
from morphkit.faces import hog, mesh
from morphkit.faces.finders import Finder, FindsFaces, checked_finder
from morphkit.faces.found import Box, Face, Points, resize
from morphkit.images import Image

__all__ = [
    "Box",
    "Face",
    "Finder",
    "FindsFaces",
    "Points",
    "checked_finder",
    "find_face",
    "find_landmarks",
    "finder_requirements",
    "locate",
    "resize",
]


def find_face(image: Image, finder: Finder = "dlib", *, alone: bool = True) -> Face:
    """The largest face, at any roll. With `alone`, a second one of comparable size is an error."""
    return (mesh if checked_finder(finder) == "mesh" else hog).find_face(image, alone=alone)


def find_landmarks(image: Image, face: Face) -> Points:
    """The face's 68 landmarks in dlib's order, by the finder that found it."""
    return hog.place_landmarks(image, face, 68) if face.landmarks is None else face.landmarks


def locate(image: Image, finder: Finder, *, alone: bool = True) -> Points:
    """The 68 landmarks of the face that `find_face` finds."""
    return find_landmarks(image, find_face(image, finder, alone=alone))


def finder_requirements(finder: Finder) -> list[Requirement]:
    return (mesh if finder == "mesh" else hog).requirements()
