"""Deterministic diffusion samplers: DiffAE's own DDIM, and the solvers of DiM and Fast-DiM (Blasingame and Liu)."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

Denoiser = Callable[["Tensor", int], "Tensor"]
"""The noise in x at a timestep."""

TIMESTEPS = 1000
SIGNAL: list[float] = np.cumprod(1 - np.linspace(1e-4, 0.02, TIMESTEPS)).tolist()
"""The share of x's variance that is image at each timestep: the papers' alpha-bar."""
_STABLE_STEPS = 15  # with fewer, the second-order solver ends on a first-order step


def _scales(signal: float) -> tuple[float, float]:
    return math.sqrt(signal), math.sqrt(1 - signal)


def ddim_timesteps(steps: int) -> range:
    """That many ascending timesteps, with the smallest whole stride that gives them."""
    timesteps = range(0, TIMESTEPS, math.ceil(TIMESTEPS / steps))
    if len(timesteps) != steps:
        raise ValueError(f"DiffAE's DDIM has no even stride for {steps} steps; the next below is {len(timesteps)}")
    return timesteps


def solver_timesteps(steps: int) -> list[int]:
    """Timesteps from 999 down to 0. The last is only stepped to."""
    return np.rint(np.linspace(0, TIMESTEPS - 1, steps + 1)).astype(int)[::-1].tolist()


def _ddim(denoise: Denoiser, x: Tensor, timesteps: Sequence[int], final_signal: float) -> Tensor:
    targets = [*(SIGNAL[t] for t in timesteps[1:]), final_signal]
    for t, target in zip(timesteps, targets, strict=True):
        (alpha, sigma), (next_alpha, next_sigma) = _scales(SIGNAL[t]), _scales(target)
        image = ((x - sigma * denoise(x, t)) / alpha).clamp(-1, 1)
        x = next_alpha * image + next_sigma / sigma * (x - alpha * image)
    return x


def _solve(denoise: Denoiser, x: Tensor, timesteps: Sequence[int], *, second_order: bool) -> Tensor:
    """DPM-Solver++ (Lu et al., 2022) between the timesteps, in either direction."""
    previous: tuple[Tensor, float] | None = None
    for s, t in pairwise(timesteps):
        (alpha, sigma), (next_alpha, next_sigma) = _scales(SIGNAL[s]), _scales(SIGNAL[t])
        h = math.log(next_alpha / next_sigma) - math.log(alpha / sigma)
        image = target = (x - sigma * denoise(x, s)) / alpha
        if second_order and previous and (t != timesteps[-1] or len(timesteps) > _STABLE_STEPS):
            target = image + h / (2 * previous[1]) * (image - previous[0])
        x, previous = next_sigma / sigma * x - next_alpha * math.expm1(-h) * target, (image, h)
    return x


def ddim_encode(denoise: Denoiser, image: Tensor, steps: int) -> Tensor:
    return _ddim(denoise, image, ddim_timesteps(steps), 0)


def ddim_decode(denoise: Denoiser, noise: Tensor, steps: int) -> Tensor:
    return _ddim(denoise, noise, ddim_timesteps(steps)[::-1], 1)


def first_order_encode(denoise: Denoiser, image: Tensor, steps: int) -> Tensor:
    return _solve(denoise, image, solver_timesteps(steps)[::-1], second_order=False)


def first_order_decode(denoise: Denoiser, noise: Tensor, steps: int) -> Tensor:
    return _solve(denoise, noise, solver_timesteps(steps), second_order=False)


def second_order_decode(denoise: Denoiser, noise: Tensor, steps: int) -> Tensor:
    return _solve(denoise, noise, solver_timesteps(steps), second_order=True)
