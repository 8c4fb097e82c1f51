"""A portrait as a passport's chip holds it: cropped to another shape, and compressed."""

import io
from bisect import bisect_right
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from PIL import Image as Pillow
from pydantic import Field, model_validator

from morphkit.errors import MorphkitError
from morphkit.images import Image, decode_image
from morphkit.origin import Origin, record
from morphkit.resizing import resized
from morphkit.settings import Settings

Side = Annotated[int, Field(ge=64, le=2400)]

# Every file has a comment of this length, so a morph's origin leaves its pixels as many bytes as a bona fide's have.
_COMMENT_BYTES = 320
_NOTICE = "FACE MORPH, made for evaluating biometric systems"
_JPEG_QUALITIES = range(1, 101)
_RATIO_STEP, _RATIO_TRIES = 1.01, 40


def _comment(origin: Origin) -> bytes:
    """The origin in a fixed number of bytes. It loses its settings, and the ends of texts that are too long."""
    brief: Origin = {key: origin[key] for key in ("morph", "contributors", "method", "medium") if key in origin}
    brief |= {"notice": _NOTICE} if origin.get("morph") else {}
    length = _COMMENT_BYTES
    while len(text := record(brief).encode()) > _COMMENT_BYTES:
        length -= 1
        brief |= {key: brief[key][:length] for key in ("method", "medium") if key in brief}
        brief |= {"contributors": [name[:length] for name in brief["contributors"]]} if "contributors" in brief else {}
    return text.ljust(_COMMENT_BYTES)


def _saved(photo: Pillow.Image, kind: str, **options: Any) -> bytes:
    photo.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


class CompressedMedium(Settings):
    simulated: ClassVar[bool] = False

    format: Literal["jpeg", "jpeg2000"] = "jpeg"
    kilobytes: float | None = Field(None, ge=1, le=10_000)  # of 1,000 bytes, for the whole file
    quality: int | None = Field(None, ge=1, le=100)
    size: tuple[Side, Side] | None = None  # width and height

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if (self.kilobytes is None) == (self.quality is None):
            raise ValueError("give either `kilobytes` or `quality`")
        return self

    @property
    def description(self) -> str:
        target = f"within {self.kilobytes:g} kB" if self.kilobytes else f"at quality {self.quality}"
        size = " and {} x {} px".format(*self.size) if self.size else ""
        return f"{'JPEG' if self.format == 'jpeg' else 'JPEG 2000'} {target}{size}"

    @property
    def suffix(self) -> str:
        return ".jpg" if self.format == "jpeg" else ".jp2"

    def _shaped(self, image: Image) -> Image:
        """The largest centred part that has the wanted shape, at the wanted size."""
        if self.size is None:
            return image
        whole = np.array(image.shape[1::-1])
        width, height = np.rint(np.array(self.size) * (whole / self.size).min()).astype(int)
        left, top = (whole - (width, height)) // 2
        return resized(image[top : top + height, left : left + width], self.size)

    def _jpeg(self, photo: Pillow.Image, comment: bytes, budget: int) -> bytes:
        """The file at `quality`, or at the highest quality that fits."""

        def at(quality: int) -> bytes:
            return _saved(photo, "JPEG", quality=quality, optimize=True, comment=comment)

        return at(self.quality or max(bisect_right(_JPEG_QUALITIES, budget, key=lambda quality: len(at(quality))), 1))

    def _jpeg2000(self, photo: Pillow.Image, comment: bytes, budget: int) -> bytes:
        def at(mode: str, target: float) -> bytes:
            options = {"irreversible": True, "mct": 1, "comment": comment}
            return _saved(photo, "JPEG2000", quality_mode=mode, quality_layers=[target], **options)

        if self.quality:
            return at("dB", 20 + 0.3 * self.quality)
        ratio = 3 * photo.width * photo.height / budget * _RATIO_STEP
        for _ in range(_RATIO_TRIES):  # the encoder's own aim can overshoot a little
            if len(data := at("rates", max(ratio, 1))) <= budget:
                break
            ratio *= _RATIO_STEP * len(data) / budget
        return data

    def encode(self, image: Image, origin: Origin) -> bytes:
        """The compressed file, with the origin in its comment. Its pixels do not depend on the origin."""
        photo, budget = Pillow.fromarray(self._shaped(image)), int(1000 * (self.kilobytes or 0))
        data = (self._jpeg if self.format == "jpeg" else self._jpeg2000)(photo, _comment(origin), budget)
        if budget and len(data) > budget:
            raise MorphkitError(
                f"{self.description} is too small: the least is {len(data):,} bytes for this image; raise `kilobytes`"
            )
        return data

    def apply(self, image: Image, rng: np.random.Generator) -> Image:
        return decode_image(self.encode(image, {}))
