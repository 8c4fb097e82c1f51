"""Photos as cameras and scanners save them, read as upright 8-bit sRGB; and written with their origin."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, ImageOps, UnidentifiedImageError
from PIL import Image as Pillow

from morphkit.errors import MorphkitError, SampleError
from morphkit.files import staged_file, write_bytes
from morphkit.origin import KEY, Origin, describe, parse_record, record
from morphkit.png import decode_own_png, encode_png

Image = NDArray[np.uint8]
"""H x W x 3, sRGB."""


MAX_PHOTO_PIXELS = 120_000_000
PHOTO_SUFFIXES = frozenset(
    [".avif", ".bmp", ".gif", ".jp2", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"]
)
_FORMATS = ("PNG", "JPEG", "TIFF", "PPM", "BMP", "WEBP", "JPEG2000", "GIF", "AVIF")
_EXIF_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".tif": "TIFF", ".tiff": "TIFF"}


@contextmanager
def _opened(source: Path | bytes) -> Iterator[Pillow.Image]:
    too_large = SampleError(f"larger than the limit of {MAX_PHOTO_PIXELS // 10**6} megapixels")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Pillow.open(io.BytesIO(source) if isinstance(source, bytes) else source, "r", _FORMATS) as photo:
                if photo.width * photo.height > MAX_PHOTO_PIXELS:
                    raise too_large
                yield photo
    except Pillow.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise SampleError("not an image that morphkit reads (use JPEG, PNG or TIFF)") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise SampleError(getattr(error, "strerror", None) or f"truncated or damaged ({error})") from None


def to_srgb(photo: Pillow.Image) -> Image:
    """Apply a decoded photo's rotation, bit depth, colour profile and transparency (over white)."""
    ImageOps.exif_transpose(photo, in_place=True)
    profile = photo.info.get("icc_profile")
    if photo.mode == "F":
        raise SampleError("floating-point pixels have no set range; save it with 8 or 16 bits")
    if photo.mode.startswith("I"):
        photo = Pillow.fromarray(np.rint(np.asarray(photo, np.float32) / 257).clip(0, 255).astype(np.uint8))
    alpha = photo.convert("RGBA").getchannel("A") if photo.has_transparency_data else None
    if profile:
        photo = _apply_profile(photo, profile)
    if photo.mode != "RGB":
        photo = photo.convert("RGB")
    if alpha is not None:
        photo = Pillow.composite(photo, Pillow.new("RGB", photo.size, "white"), alpha)
    return np.asarray(photo)


def _apply_profile(photo: Pillow.Image, profile: bytes) -> Pillow.Image:
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = {"GRAY": "L", "CMYK": "CMYK"}.get(source.profile.xcolor_space.strip(), "RGB")
        # Editors that change the mode often leave the old profile behind; it describes other pixels.
        if (mode == "CMYK") != (photo.mode == "CMYK") or (mode == "L" and photo.mode not in ("1", "L", "LA")):
            return photo
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
        return transform.apply(photo.convert(mode))
    except (ImageCms.PyCMSError, OSError):
        raise SampleError("its ICC colour profile is damaged") from None


def decode_image(source: Path | bytes) -> Image:
    """A photo's upright sRGB pixels. Unlike `read_image`, it leaves the file's name out of a refusal."""
    with _opened(source) as photo:
        if photo.format == "PNG" and "srgb" in photo.info:
            image = decode_own_png(source if isinstance(source, bytes) else source.read_bytes(), *photo.size)
            if image is not None:
                return image
        return to_srgb(photo)


@contextmanager
def errors_about(path: Path | str) -> Iterator[None]:
    """Put a file's name before the reason why it cannot be used."""
    try:
        yield
    except SampleError as error:
        raise SampleError(f"{path}: {error}") from None


def read_image(path: Path | str) -> Image:
    """A photo as an upright H x W x 3 uint8 sRGB array."""
    with errors_about(path):
        return decode_image(Path(path))


def checked_like(original: Image, made: Any, maker: str) -> Image:
    """What a morpher or a medium returned, checked to have the original's shape and type."""
    made = np.asarray(made)
    if made.shape != original.shape or made.dtype != np.uint8:
        raise MorphkitError(f"{maker} must return uint8 {original.shape}, not {made.dtype} {made.shape}")
    return np.ascontiguousarray(made)


def read_origin(source: Path | bytes) -> Origin:
    """What `write_image` recorded; empty for other people's files."""
    with _opened(source) as photo:
        text = photo.info.get(KEY) if photo.format == "PNG" else photo.getexif().get(ExifTags.Base.Software)
    return parse_record(str(text))


def check_output_format(path: Path) -> None:
    if path.suffix.lower() not in {".png", *_EXIF_FORMATS}:
        raise MorphkitError(f"{path}: end the name in .png, .jpg or .tif, which can record an image's origin")


def png_bytes(image: Image, origin: Origin) -> bytes:
    return encode_png(image, {"Description": describe(origin), KEY: record(origin)} if origin else {})


def write_image(path: Path, image: Image, origin: Origin) -> None:
    """Write a PNG, JPEG or TIFF whose metadata gives its origin, as a sentence and as JSON."""
    check_output_format(path)
    if path.suffix.lower() == ".png":
        write_bytes(path, png_bytes(image, origin))
        return
    exif = Pillow.Exif()
    exif[ExifTags.Base.ImageDescription] = describe(origin).encode("ascii", "backslashreplace").decode()
    exif[ExifTags.Base.Software] = record(origin)
    kind = _EXIF_FORMATS[path.suffix.lower()]
    quality = {"quality": 95, "subsampling": 0} if kind == "JPEG" else {}
    with staged_file(path) as partial:
        Pillow.fromarray(image).save(partial, kind, exif=exif, **quality)
