"""StyleGAN2 morphs (Sarkar et al., 2022): project both faces into W, and decode the mean."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field

from morphkit.assets import HubFile, Requirement
from morphkit.device import default_device
from morphkit.morph2d.generative import GenerativeMorpher
from morphkit.networks.duration import seconds_of
from morphkit.networks.published import WEIGHTS, Published

_VGG16 = HubFile("timm/vgg16.tv_in1k", "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8")


class StyleGan2Morpher(GenerativeMorpher):
    published: ClassVar[Published] = Published(
        "StyleGAN2's stylegan2-ffhq-config-f.pkl or its .pt conversion",
        "https://nvlabs-fi-cdn.nvidia.com/stylegan2/networks/stylegan2-ffhq-config-f.pkl",
        "NVIDIA Source Code License-NC: non-commercial",
    )
    cuda_batch: ClassVar[int] = 8

    weights: Path = WEIGHTS / "stylegan2/stylegan2-ffhq-config-f.pkl"
    vgg_weights: Path | None = None
    steps: int = Field(1000, ge=2, le=100_000)
    stretch: bool = True
    # The network was trained in float32 without bounds on its activations, which float16 would need.
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    def weight_files(self) -> list[Path]:
        return [*super().weight_files(), self.vgg_weights or _VGG16.fetch()]

    def requirements(self) -> list[Requirement]:
        what = "VGG16 for the LPIPS loss" + (f" at {self.vgg_weights}" if self.vgg_weights else "")
        return [*super().requirements(), _VGG16.requirement(what, "BSD-3-Clause", self.vgg_weights, commercial=True)]

    @cached_property
    def network(self) -> Any:
        path = self.published.found(self.weights)
        from morphkit.networks.stylegan2 import load_stylegan2

        return load_stylegan2(path, self.published.what).to(default_device())

    @cached_property
    def projector(self) -> Any:
        from morphkit.networks.batches import ready
        from morphkit.networks.perceptual import load_perceptual
        from morphkit.networks.projection import Projector

        perceptual: Any = ready(load_perceptual(self.weight_files()[1]))
        return Projector(self.network, perceptual)

    @cached_property
    def _noise(self) -> list[Any]:
        return self.network.random_noise(0)

    @property
    def crop_px(self) -> int:
        return self.network.side

    def inversion_settings(self) -> tuple[object, ...]:
        return (self.steps,)

    def seconds(self, faces: int, morphs: int) -> float:
        import torch

        image, w = torch.zeros(1, 3, self.crop_px, self.crop_px), torch.zeros(1, self.network.code)
        projector = self.projector if faces else None
        step = seconds_of(lambda: projector(image, 1, getattr(torch, self.used_precision()))) if projector else 0
        return faces * self.steps * step + morphs * seconds_of(lambda: self._decode(w))

    def _cuda_precision(self) -> str:
        import torch

        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float32"

    def _invert(self, images: Any) -> Any:
        import torch

        return self.projector(images, self.steps, getattr(torch, self.used_precision()))

    def _decode(self, latents: Any) -> Any:
        """The latents' images. They are always made in float32, as it is only one call for each morph."""
        images = self.network(latents, self._noise)
        if not self.stretch:
            return (127.5 * (images + 1)).round().clamp(0, 255)
        low, high = images.amin((1, 2, 3), keepdim=True), images.amax((1, 2, 3), keepdim=True)
        return ((images - low) / (high - low) * 255).floor()
