"""Diffusion morphs (DiM; Blasingame and Liu, 2024): mix two faces' codes and noises in a Diffusion Autoencoder."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from morphkit.morph2d.generative import GenerativeMorpher, Latent
from morphkit.networks import samplers
from morphkit.networks.duration import seconds_of
from morphkit.networks.published import WEIGHTS, Published


class _Variant(NamedTuple):
    encode: Callable[..., Any]
    encode_steps: int
    decode: Callable[..., Any]
    decode_steps: int


_VARIANTS = {
    "dim": _Variant(samplers.ddim_encode, 250, samplers.first_order_decode, 100),
    "fast_dim": _Variant(samplers.ddim_encode, 250, samplers.second_order_decode, 50),
    "fast_dim_ode": _Variant(samplers.first_order_encode, 100, samplers.second_order_decode, 50),
    "diffae": _Variant(samplers.ddim_encode, 250, samplers.ddim_decode, 20),
}


def slerp(a: Latent, b: Latent, alpha: float) -> Latent:
    """A point on the great circle between two latents, which keeps the variance that noise must have."""
    x, y = a.astype(np.float64), b.astype(np.float64)
    turn = np.arccos(np.clip((x * y).sum() / np.sqrt((x * x).sum() * (y * y).sum()), -1, 1)) / np.pi
    # sin(share * angle) / sin(angle), in a form that holds at an angle of 0.
    first, second = (share * np.sinc(share * turn) / np.sinc(turn) for share in (1 - alpha, alpha))
    return (first * x + second * y).astype(np.float32)


class DimMorpher(GenerativeMorpher):
    """The diffusion morph. A latent is the identity code z, then the noise x_T."""

    published: ClassVar[Published] = Published(
        "the Diffusion Autoencoder's ffhq256_autoenc/last.ckpt",
        "https://drive.google.com/drive/folders/1-5zfxT6Gl-GjxM7z9ZO2AHlB70tfmF6V (phizaz/diffae)",
        "the repository is MIT; see also the terms of its training set, FFHQ",
    )
    cuda_batch: ClassVar[int] = 32

    weights: Path = WEIGHTS / "diffae/last.ckpt"
    variant: Literal["dim", "fast_dim", "fast_dim_ode", "diffae"] = "dim"
    encode_steps: int | None = Field(None, ge=2, le=999)
    decode_steps: int | None = Field(None, ge=2, le=999)

    @property
    def _plan(self) -> _Variant:
        encode, encode_steps, decode, decode_steps = _VARIANTS[self.variant]
        return _Variant(encode, self.encode_steps or encode_steps, decode, self.decode_steps or decode_steps)

    @model_validator(mode="after")
    def _check_steps(self) -> Self:
        for sampler, steps in (self._plan[:2], self._plan[2:]):
            if sampler in (samplers.ddim_encode, samplers.ddim_decode):
                samplers.ddim_timesteps(steps)
        return self

    @cached_property
    def network(self) -> Any:
        path = self.published.found(self.weights)
        import torch

        from morphkit.networks.batches import ready
        from morphkit.networks.diffae import load_diffae

        return ready(load_diffae(path, self.published.what).mix_precision(getattr(torch, self.used_precision())))

    @property
    def crop_px(self) -> int:
        return self.network.side

    def inversion_settings(self) -> tuple[object, ...]:
        return self._plan.encode.__name__, self._plan.encode_steps

    def recorded(self) -> dict[str, Any]:
        return super().recorded() | {"encode_steps": self._plan.encode_steps, "decode_steps": self._plan.decode_steps}

    def seconds(self, faces: int, morphs: int) -> float:
        import torch

        x, denoise = torch.zeros(1, 3, self.crop_px, self.crop_px), self._denoiser(torch.zeros(1, self.network.code))
        calls = faces * (self._plan.encode_steps + 1) + morphs * self._plan.decode_steps
        return calls * seconds_of(lambda: denoise(x, 0))

    def _cuda_precision(self) -> str:
        return "float16"  # as the official sampler

    def _denoiser(self, z: Any) -> samplers.Denoiser:
        return lambda x, timestep: self.network(x, x.new_full((1,), timestep), z)

    def _invert(self, images: Any) -> Any:
        import torch

        z = self.network.encoder(images)
        return torch.cat([z, self._plan.encode(self._denoiser(z), images, self._plan.encode_steps).flatten(1)], 1)

    def _mix(self, a: Latent, b: Latent) -> Latent:
        code = self.network.code
        return np.concatenate([super()._mix(a[:code], b[:code]), slerp(a[code:], b[code:], self.alpha)])

    def _decode(self, latents: Any) -> Any:
        z, noise = latents[:, : self.network.code], latents[:, self.network.code :]
        images = self._plan.decode(
            self._denoiser(z), noise.unflatten(1, (3, self.crop_px, -1)), self._plan.decode_steps
        )
        # Multiplying by 0 keeps an overflow in sight, which the clamp would hide.
        return (127.5 * (images + 1)).round().clamp(0, 255) + 0 * images
