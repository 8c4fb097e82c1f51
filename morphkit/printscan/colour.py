"""Colour for the printer, and colour differences."""

import io
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow
from PIL import ImageCms

from morphkit.errors import MorphkitError
from morphkit.images import Image

_DATE = slice(24, 36)  # in a profile's header


def srgb_profile() -> bytes:
    """An sRGB profile with fixed bytes. Little CMS stamps it with the time, so the date is set to 1 January 2000."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    profile[_DATE] = np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes()
    return bytes(profile)


class PaperProfile:
    """The conversion from sRGB to a printer's RGB or CMYK: relative colorimetric, with black point compensation."""

    def __init__(self, data: bytes) -> None:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(data))
        mode = profile.profile.xcolor_space.strip()
        if mode not in ("RGB", "CMYK"):
            raise ValueError(f"it is for {mode}")
        self.data = data
        intent, flags = ImageCms.Intent.RELATIVE_COLORIMETRIC, ImageCms.Flags.BLACKPOINTCOMPENSATION
        self._transform = ImageCms.buildTransform(ImageCms.createProfile("sRGB"), profile, "RGB", mode, intent, flags)

    @classmethod
    @lru_cache(maxsize=1)
    def _of(cls, data: bytes) -> Self:
        return cls(data)

    @classmethod
    def read(cls, path: Path) -> Self:
        data = path.read_bytes()
        try:
            return cls._of(data)
        except (ImageCms.PyCMSError, OSError, ValueError) as error:
            raise MorphkitError(
                f"{path}: not an ICC profile that can convert to RGB or CMYK ({error}); "
                "give the printer's profile for this paper"
            ) from None

    def convert(self, image: Image) -> NDArray[np.uint8]:
        return np.asarray(self._transform.apply(Pillow.fromarray(image)))


def lab(colours: Any) -> NDArray[np.float32]:
    """CIELAB of ... x 3 sRGB levels."""
    levels = np.asarray(colours, np.float32)
    return cv2.cvtColor(levels.reshape(1, -1, 3) / 255, cv2.COLOR_RGB2Lab).reshape(levels.shape)


def colour_error(a: Any, b: Any) -> float:
    """The mean CIE76 difference between sRGB colours."""
    return float(np.linalg.norm(lab(a) - lab(b), axis=-1).mean())
