"""The few EXIF tags that matter here. Cameras and editors write odd EXIF, and it never costs a photo."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from PIL import ExifTags
from PIL import Image as Pillow

from morphkit.decoding.colour import adobe_rgb

_SRGB, _ADOBE_RGB = 1, 2


class Tags(NamedTuple):
    orientation: int = 1
    profile: bytes | None = None  # of the colour space that they declare, if it is not sRGB
    software: str = ""


def _declares_adobe_rgb(exif: Pillow.Exif) -> bool:
    """Cameras say so by the index R03, in the place of a profile. A few write a colour space of 2."""
    if ExifTags.IFD.Exif not in exif:
        return False
    details = exif.get_ifd(ExifTags.IFD.Exif)
    if (space := details.get(ExifTags.Base.ColorSpace)) in (_SRGB, _ADOBE_RGB):
        return space == _ADOBE_RGB
    index = ExifTags.IFD.Interop in details and exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex)
    return "R03" in str(index)


def orientation_of(value: object) -> int:
    """The orientation from 1 to 8, whether it is stored as a number, a list, a byte or text."""
    value = value[0] if isinstance(value, tuple | bytes) and value else value
    return next((number for number in range(1, 9) if value in (number, str(number))), 1)


def read_tags(load: Callable[[], Pillow.Exif]) -> Tags:
    """As many of the tags as can be read."""
    tags = Tags()
    with suppress(Exception):  # Pillow's errors here share no base class
        exif = load()
        tags = tags._replace(orientation=orientation_of(exif.get(ExifTags.Base.Orientation)))
        tags = tags._replace(software=str(exif.get(ExifTags.Base.Software, "")))
        tags = tags._replace(profile=adobe_rgb() if _declares_adobe_rgb(exif) else None)
    return tags
