"""The UNet's steps between convolutions. On a GPU in half precision they take longer than the convolutions,
unless each is one pass over memory."""

import logging
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional


def _launch(x: Tensor, scale: Tensor | None, shift: Tensor, other: Tensor | None) -> Tensor:
    from morphkit.networks.triton_kernels import BLOCK, affine_kernel

    x = x.contiguous(memory_format=torch.channels_last)
    other = None if other is None else other.contiguous(memory_format=torch.channels_last)
    out, size = torch.empty_like(x), x[0].numel()
    with torch.cuda.device(x.device):
        affine_kernel[-(-size // BLOCK), len(x)](out, x, scale, shift, other, size, x.shape[1], BLOCK)
    return out


@cache
def _compiles(device: torch.device) -> bool:
    x = torch.zeros(1, 32, 1, 1, dtype=torch.float16, device=device)
    try:
        _launch(x, None, x.float(), x)
    except Exception as error:  # Triton needs a recent GPU, a C compiler and Python's headers
        logging.getLogger(__name__).warning("Triton does not work here (%s), so DiM is slower", type(error).__name__)
        return False
    return True


def _is_mixed(x: Tensor) -> bool:
    return x.is_cuda and x.dtype != torch.float32


def _per_channel(values: Tensor, x: Tensor) -> Tensor:
    return values.to(x.dtype)[..., None, None]


def add(x: Tensor, other: Tensor, bias: Tensor) -> Tensor:
    """x + other + a bias for each channel. `x` may be overwritten."""
    if _is_mixed(x) and _compiles(x.device):
        return _launch(x, None, bias.float(), other)
    return x.add_(other).add_(_per_channel(bias, x))


def _affine_silu(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    if _is_mixed(x) and _compiles(x.device):
        return _launch(x, scale.contiguous(), shift.contiguous(), None)
    return functional.silu(torch.addcmul(_per_channel(shift, x), x, _per_channel(scale, x)), inplace=True)


def norm_silu(
    norm: nn.GroupNorm, x: Tensor, bias: Tensor | None = None, modulation: tuple[Tensor, Tensor] | None = None
) -> Tensor:
    """SiLU(norm(x + bias) * scale + shift). The bias is for each channel; `modulation` is N x C scales and shifts."""
    if not _is_mixed(x):
        x = norm(x if bias is None else x.add_(_per_channel(bias, x)))
        return _affine_silu(x, *modulation) if modulation else functional.silu(x, inplace=True)
    # CUDA's GroupNorm copies a channels-last tensor to the other layout. These two sums read it in place.
    pixels, groups = x[0, 0].numel(), (len(x), norm.num_groups, -1)
    means = x.mean((2, 3), dtype=torch.float32)
    variances = torch.linalg.vector_norm(x, dim=(2, 3), dtype=torch.float32).square() / pixels - means.square()
    biased = (means if bias is None else means + bias).view(groups)
    deviations = biased - biased.mean(2, keepdim=True)
    variance = (variances.view(groups).clamp_min(0) + deviations.square()).mean(2, keepdim=True)
    scale = ((variance + norm.eps).rsqrt() * norm.weight.view(groups[1:])).flatten(1)
    shift = torch.addcmul(norm.bias, deviations.flatten(1) - means, scale)
    if modulation:
        scale, shift = scale * modulation[0], torch.addcmul(modulation[1], shift, modulation[0])
    return _affine_silu(x, scale, shift)
