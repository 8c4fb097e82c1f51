"""The StyleGAN2 generator (Karras et al., 2020). Modules bear the names of rosinality's PyTorch port."""

import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from morphkit.networks.checkpoints import (
    WrongFile,
    assemble,
    count_of,
    expecting,
    read_checkpoint,
    size_of,
    tensors_under,
)
from morphkit.networks.nvidia_pickle import read_generator

_GAIN = math.sqrt(2)
_SLOPE = 0.2
_MAPPING_LAYERS = 8
_MAPPING_RATE = 0.01


def _named(**shapes: Sequence[int]) -> nn.ParameterDict:
    return nn.ParameterDict({name: torch.empty(*shape) for name, shape in shapes.items()})


class _Dense(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x / math.sqrt(self.in_features))


class _Modulated(nn.Module):
    """A modulated convolution. It scales the channels and not the kernel, so that all samples share one convolution."""

    def __init__(self, inputs: int, width: int, kernel: int, code: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(1, width, inputs, kernel, kernel))
        self.modulation = _Dense(code, inputs)

    def forward(self, x: Tensor, w: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The styled input, the kernel and the style."""
        style = self.modulation(w)
        return x * style.to(x.dtype)[..., None, None], self.weight[0] / math.sqrt(self.weight[0, 0].numel()), style


def upsample_in_two_steps(x: Tensor, kernel: Tensor, blur: Tensor) -> Tensor:
    """A transposed convolution, then the filter."""
    x = functional.conv_transpose2d(x, kernel.transpose(0, 1).to(x.dtype), stride=2)
    return functional.conv2d(x, blur.to(x.dtype).repeat(x.shape[1], 1, 1, 1), padding=1, groups=x.shape[1])


def upsample_by_phases(x: Tensor, kernel: Tensor, blur: Tensor) -> Tensor:
    """`upsample_in_two_steps` as one 3 x 3 kernel for each pixel of a 2 x 2 block: more work, but on tensor cores."""
    spread = functional.conv2d(torch.eye(9, device=x.device).view(9, 1, 3, 3), blur[None, None], padding=3)
    filtered = (kernel.flatten(2) @ spread.view(9, 36)).unflatten(2, (3, 2, 3, 2))
    phases = filtered.flip(2, 4).permute(3, 5, 0, 1, 2, 4).flatten(0, 2)
    blocks = functional.conv2d(x, phases.to(x.dtype), padding=1).permute(0, 2, 3, 1).unflatten(3, (2, 2, -1))
    return blocks.transpose(2, 3).reshape(len(x), 2 * x.shape[2], 2 * x.shape[3], -1).permute(0, 3, 1, 2)


class _Styled(nn.Module):
    def __init__(self, inputs: int, width: int, code: int, *, up: bool = False) -> None:
        super().__init__()
        self.up = up
        self.conv = _Modulated(inputs, width, 3, code)
        self.noise, self.activate = _named(weight=[1]), _named(bias=[width])

    def forward(self, x: Tensor, w: Tensor, noise: Tensor, blur: Tensor) -> Tensor:
        x, kernel, style = self.conv(x, w)
        demodulation = (style.square() @ kernel.square().sum((2, 3)).T + 1e-8).rsqrt()
        if self.up:
            mixed = x.is_cuda and x.dtype != torch.float32
            x = (upsample_by_phases if mixed else upsample_in_two_steps)(x, kernel, blur)
        else:
            x = functional.conv2d(x, kernel.to(x.dtype), padding=1)
        # The activation's gain goes into the small factors, which saves a pass over x.
        bias = (_GAIN * self.activate["bias"]).to(x.dtype)[:, None, None]
        x = torch.addcmul(bias, x, (_GAIN * demodulation).to(x.dtype)[..., None, None])
        return functional.leaky_relu_(x.add_((_GAIN * self.noise["weight"] * noise).to(x.dtype)), _SLOPE)


class _ToRgb(nn.Module):
    def __init__(self, inputs: int, code: int) -> None:
        super().__init__()
        self.conv = _Modulated(inputs, 3, 1, code)
        self.bias = nn.Parameter(torch.empty(1, 3, 1, 1))

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        x, kernel, _ = self.conv(x, w)
        return functional.conv2d(x, kernel.to(x.dtype)).float() + self.bias


class Generator(nn.Module):
    """StyleGAN2's generator. `widths` are its channels at 4, 8, 16... pixels."""

    def __init__(self, code: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.code, self.side = code, 2 << len(widths)
        self.style = nn.ModuleDict({str(at + 1): _Dense(code, code) for at in range(_MAPPING_LAYERS)})
        self.input = _named(input=[1, widths[0], 4, 4])
        self.conv1, self.to_rgb1 = _Styled(widths[0], widths[0], code), _ToRgb(widths[0], code)
        self.convs, self.to_rgbs = nn.ModuleList(), nn.ModuleList()
        for inputs, width in pairwise(widths):
            self.convs.extend([_Styled(inputs, width, code, up=True), _Styled(width, width, code)])
            self.to_rgbs.append(_ToRgb(width, code))

    def mapping(self, z: Tensor) -> Tensor:
        w = z * (z.square().mean(1, keepdim=True) + 1e-8).rsqrt()
        for layer in self.style.values():
            w = _GAIN * functional.leaky_relu(_MAPPING_RATE * layer(w), _SLOPE)
        return w

    def random_noise(self, seed: int) -> list[Tensor]:
        """One 1 x 1 x side x side map for each convolution, the same on every device."""
        random = np.random.RandomState(seed)
        sides = [4 << (at + 1) // 2 for at in range(len(self.convs) + 1)]
        return [self.to_rgb1.bias.new_tensor(random.randn(1, 1, side, side)) for side in sides]

    def forward(self, w: Tensor, noises: Sequence[Tensor], dtype: torch.dtype = torch.float32) -> Tensor:
        """N x 3 x side x side RGB, nominally in [-1, 1], from one w (N x code) or one for each layer.

        Feature maps are in `dtype`; styles and the image stay in float32.
        """
        rows = w.unbind(1) if w.ndim == 3 else [w] * (len(self.convs) + 2)
        taps = torch.tensor([1.0, 3, 3, 1], device=w.device)
        blur = torch.outer(taps, taps) / 16
        x = self.input["input"].expand(len(w), -1, -1, -1).to(dtype, memory_format=torch.channels_last)
        x = self.conv1(x, rows[0], noises[0], blur)
        image = self.to_rgb1(x, rows[1])
        for level, to_rgb in enumerate(self.to_rgbs):
            for at in (2 * level, 2 * level + 1):
                x = self.convs[at](x, rows[at + 1], noises[at + 1], blur)
            image = functional.conv_transpose2d(image, blur.repeat(3, 1, 1, 1), stride=2, padding=1, groups=3)
            image = image + to_rgb(x, rows[2 * level + 3])
        return image


def load_stylegan2(path: Path, what: str) -> Generator:
    """The averaged generator of NVIDIA's .pkl or of its .pt conversion. Its sizes are read from the file."""
    with expecting(path, what):
        found = read_generator(path) if path.suffix.lower() == ".pkl" else tensors_under(read_checkpoint(path), "g_ema")
        if not found:
            raise WrongFile("it has no g_ema")
        # The filter is fixed, and morphs use noise of their own.
        state = {key: found[key] for key in found if not key.startswith("noises.") and not key.endswith(".kernel")}
        layers = ["to_rgb1", *(f"to_rgbs.{at}" for at in range(count_of(state, "to_rgbs.{}.bias")))]
        widths = [size_of(state, f"{layer}.conv.weight", 2) for layer in layers]
        return assemble(lambda: Generator(size_of(state, "style.1.weight"), widths), state)
