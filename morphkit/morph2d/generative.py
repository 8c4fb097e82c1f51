"""What the generative morphers share: each face is inverted to a latent once, and pairs of latents are decoded."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from morphkit.assets import Requirement
from morphkit.device import default_device
from morphkit.errors import MorphkitError
from morphkit.faces.ffhq import crop_to_photo, ffhq_corners, ffhq_crop
from morphkit.faces.inset import inset
from morphkit.faces.portrait import Portrait
from morphkit.images import Image
from morphkit.networks.duration import on_the_cpu
from morphkit.networks.published import Published
from morphkit.settings import Settings, options_of

Latent = NDArray[np.float32]
"""One face, as a flat vector."""


class GenerativeMorpher(Settings):
    published: ClassVar[Published]
    cuda_batch: ClassVar[int]

    weights: Path
    alpha: float = Field(0.5, ge=0, le=1)
    splice: Literal["a", "b"] = "a"
    precision: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    batch: int | None = Field(None, ge=1, le=256)
    restricted: bool = True

    @property
    def crop_px(self) -> int:
        """The side of the network's images, in pixels."""
        raise NotImplementedError

    def inversion_settings(self) -> tuple[object, ...]:
        """The settings, other than weights and precision, that a latent depends on."""
        raise NotImplementedError

    def seconds(self, faces: int, morphs: int) -> float:
        """How long the CPU would take, from timing one step."""
        raise NotImplementedError

    def _cuda_precision(self) -> str:
        raise NotImplementedError

    def _invert(self, images: Any) -> Any:
        """An N x 3 x side x side tensor in [-1, 1] in, N latents out."""
        raise NotImplementedError

    def _mix(self, a: Latent, b: Latent) -> Latent:
        return (1 - self.alpha) * a + self.alpha * b

    def _decode(self, latents: Any) -> Any:
        """N latents in, an N x 3 x side x side tensor of whole numbers from 0 to 255 out."""
        raise NotImplementedError

    def weight_files(self) -> list[Path]:
        return [self.published.found(self.weights)]

    def requirements(self) -> list[Requirement]:
        return [self.published.requirement(self.weights)]

    def used_precision(self) -> str:
        if self.precision != "auto":
            return self.precision
        return self._cuda_precision() if default_device().type == "cuda" else "float32"

    def recorded(self) -> dict[str, Any]:
        """The settings for a morph's metadata."""
        names = {key: value.name for key, value in self if isinstance(value, Path)}
        return options_of(self) | names | {"precision": self.used_precision()}

    def batch_size(self) -> int:
        return self.batch or (self.cuda_batch if default_device().type == "cuda" else 1)

    @cached_property
    def _batches(self) -> Any:
        from morphkit.networks.shrinking import Batches

        return Batches(self.batch_size())

    def _in_batches(self, work: Callable[[Any], Any], items: Sequence[NDArray[Any]], of: int) -> Iterator[Any]:
        import torch

        def run(batch: NDArray[Any]) -> NDArray[Any]:
            outputs = work(torch.from_numpy(batch).to(default_device()))
            if not outputs.isfinite().all():
                raise MorphkitError(f"{self.weights}: the network overflows in {self.used_precision()}")
            return outputs.cpu().numpy()

        return self._batches.map(run, items, of)

    def crop(self, portrait: Portrait) -> Image:
        return ffhq_crop(portrait.image, portrait.landmarks, self.crop_px)

    def invert(self, crops: Sequence[Image], of: int = 0) -> Iterator[Latent]:
        """Each crop's latent. Work done in parts gives `of`, the size of the whole, to get the same batches."""
        return self._in_batches(lambda batch: self._invert(batch.permute(0, 3, 1, 2) / 127.5 - 1), crops, of)

    def generate(self, pairs: Sequence[Sequence[Latent]], of: int = 0) -> Iterator[Image]:
        """The morphed crop of each pair of latents."""
        for image in self._in_batches(self._decode, [self._mix(*pair) for pair in pairs], of):
            yield np.ascontiguousarray(image.transpose(1, 2, 0), np.uint8)

    def frame(self, crop: Image, a: Portrait, b: Portrait) -> Image:
        """A morphed crop as a portrait like its contributors'."""
        corners = (1 - self.alpha) * ffhq_corners(a.landmarks) + self.alpha * ffhq_corners(b.landmarks)
        landmarks = (1 - self.alpha) * a.landmarks + self.alpha * b.landmarks
        return inset(crop, crop_to_photo(corners, len(crop)), landmarks, a if self.splice == "a" else b)

    def morph(self, a: Portrait, b: Portrait) -> Image:
        [crop] = self.generate([list(self.invert([self.crop(a), self.crop(b)]))])
        return self.frame(crop, a, b)

    def estimate(self, faces: int, morphs: int) -> str | None:
        """A sentence on how long this work takes, if it runs on the CPU and that is long."""
        if default_device().type != "cpu" or not faces + morphs:
            return None
        work = f"Inverting {faces:,} faces and decoding {'one morph' if morphs == 1 else f'{morphs:,} morphs'}"
        return on_the_cpu(work, self.seconds(faces, morphs))
