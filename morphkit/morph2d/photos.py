"""One morph, from two photo files to a third."""

import logging
from pathlib import Path
from typing import Any

from morphkit.errors import MorphkitError
from morphkit.faces.detect import Finder, checked_finder
from morphkit.faces.portrait import PORTRAIT_PX, Portrait, make_portrait
from morphkit.images import Image, check_output_format, decode_image, errors_about, write_image
from morphkit.morph2d import KINDS
from morphkit.morph2d.generative import GenerativeMorpher
from morphkit.origin import morph_origin
from morphkit.settings import build, options_of
from morphkit.traits import traits_of


def _portrait(path: Path, size: int, finder: Finder) -> Portrait:
    with errors_about(path):
        return make_portrait(decode_image(path), size, finder)


def morph_photos(
    a: Path | str,
    b: Path | str,
    out: Path | str,
    *,
    method: str = "landmark",
    size: int = PORTRAIT_PX,
    landmarks: Finder = "dlib",
    **options: Any,
) -> Image:
    """Frame two photos as portraits, morph them, and write the morph with its origin in the metadata."""
    a, b, out = Path(a), Path(b), Path(out)
    morpher = build(KINDS, method, options)
    if traits_of(morpher).control:
        raise MorphkitError(f"'{method}' is a study's control and makes no morph")
    check_output_format(out)
    landmarks = checked_finder(landmarks)
    if out.exists() and any(photo.exists() and out.samefile(photo) for photo in (a, b)):
        raise MorphkitError(f"{out}: the morph would overwrite one of its photos")
    portraits, settings = (_portrait(a, size, landmarks), _portrait(b, size, landmarks)), options_of(morpher)
    if isinstance(morpher, GenerativeMorpher):
        settings = morpher.recorded()
        if estimate := morpher.estimate(2, 1):
            logging.getLogger(__name__).warning(estimate)
    morph = morpher.morph(*portraits)
    write_image(out, morph, morph_origin((a.name, b.name), method, settings))
    return morph
