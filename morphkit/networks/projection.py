"""Finding an image's w in StyleGAN2, with the settings of NVIDIA's projector (Karras et al., 2020, appendix D)."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from morphkit.networks.perceptual import Perceptual
from morphkit.networks.stylegan2 import Generator

_LOSS_PX = 256
_NOISE_WEIGHT = 1e5


def learning_rate(progress: float) -> float:
    return 0.1 * (0.5 - 0.5 * math.cos(math.pi * min(1, (1 - progress) / 0.25))) * min(1, progress / 0.05)


def noise_penalty(noises: Sequence[Tensor]) -> Tensor:
    """Each sample's autocorrelation of neighbours, at every scale from 8 px up. It keeps the face out of the noise."""
    terms: list[Tensor] = []
    maps = noises[0][:, :0]
    for side in sorted({noise.shape[-1] for noise in noises}, reverse=True):
        # All maps of one side, the halved larger ones too, go through together as channels.
        halved = [functional.avg_pool2d(maps, 2)] if terms and side >= 8 else []
        maps = torch.cat(halved + [noise for noise in noises if noise.shape[-1] == side], 1)
        terms += [(maps * maps.roll(1, axis)).mean((2, 3)).square().sum(1) for axis in (2, 3)]
    return torch.stack(terms).sum(0)


class Projector:
    def __init__(self, generator: Generator, perceptual: Perceptual) -> None:
        self.generator, self.perceptual = generator, perceptual
        z = np.random.RandomState(123).randn(10_000, generator.code)
        samples = generator.mapping(generator.to_rgb1.bias.new_tensor(z))
        self.mean = samples.mean(0)
        self.spread = (samples - self.mean).square().sum(1).mean().sqrt().item()

    def _features(self, images: Tensor, dtype: torch.dtype) -> list[Tensor]:
        return self.perceptual.features(functional.avg_pool2d(images, max(images.shape[-1] // _LOSS_PX, 1)), dtype)

    def __call__(self, images: Tensor, steps: int, dtype: torch.dtype = torch.float32) -> Tensor:
        """One w for each of N x 3 x side x side images in [-1, 1].

        All images get the same random numbers, so that none depends on its place in a batch.
        """
        targets = self._features(images, dtype)
        w = self.mean.repeat(len(images), 1).requires_grad_()
        noises = [noise.repeat(len(images), 1, 1, 1).requires_grad_() for noise in self.generator.random_noise(1)]
        jitters = w.new_tensor(np.random.RandomState(2).randn(steps, self.generator.code))
        optimiser = torch.optim.Adam([w, *noises], fused=True)
        for step, jitter in enumerate(jitters):
            progress = step / steps
            optimiser.param_groups[0]["lr"] = learning_rate(progress)
            tried = w + 0.05 * self.spread * max(0, 1 - progress / 0.75) ** 2 * jitter
            distances = self.perceptual(self._features(self.generator(tried, noises, dtype), dtype), targets)
            optimiser.zero_grad()
            (distances + _NOISE_WEIGHT * noise_penalty(noises)).sum().backward()
            optimiser.step()
            with torch.no_grad():
                for noise in noises:
                    deviation, mean = torch.std_mean(noise, (2, 3), correction=0, keepdim=True)
                    noise.sub_(mean).div_(deviation)
        return w.detach()
