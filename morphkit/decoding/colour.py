"""From a file's colour space to sRGB."""

import io
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from morphkit.errors import SampleError

_MODES = {b"GRAY": "L", b"RGB ": "RGB", b"CMYK": "CMYK"}


def _mode(profile: bytes) -> str | None:
    """The kind of pixels that a profile describes."""
    if profile[36:40] != b"acsp":
        raise SampleError("its ICC colour profile is damaged; export it again as sRGB")
    return _MODES.get(profile[16:20])


@lru_cache(maxsize=4)
def _transform(profile: bytes, mode: str) -> Any:
    from PIL import ImageCms

    try:
        return ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except (ImageCms.PyCMSError, OSError):
        raise SampleError("its ICC colour profile is damaged; export it again as sRGB") from None


def apply_profile(pixels: NDArray[np.uint8], profile: bytes | None) -> NDArray[np.uint8]:
    """Grey or RGB pixels in sRGB.

    Editors that change the mode often leave the old profile behind. It describes other pixels, and is passed over.
    """
    if not profile or (mode := _mode(profile)) not in ("RGB", "L" if pixels.ndim == 2 else "RGB"):
        return pixels
    photo = Pillow.fromarray(pixels)
    return np.asarray(_transform(profile, mode).apply(photo if photo.mode == mode else photo.convert(mode)))


def from_inks(inks: NDArray[np.uint8], profile: bytes | None) -> NDArray[np.uint8]:
    """CMYK pixels in sRGB."""
    photo = Pillow.frombytes("CMYK", (inks.shape[1], inks.shape[0]), inks.tobytes())
    fits = profile and _mode(profile) == "CMYK"
    return np.asarray(_transform(profile, "CMYK").apply(photo) if fits else photo.convert("RGB"))


def from_lab(lab: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """CIELAB pixels under D50, with a* and b* as signed bytes, in sRGB."""
    return np.asarray(Pillow.frombytes("LAB", (lab.shape[1], lab.shape[0]), lab.tobytes()).convert("RGB"))


@cache
def adobe_rgb() -> bytes:
    """The profile of Adobe RGB (1998)."""
    import imagecodecs

    return imagecodecs.cms_profile("adobergb")
