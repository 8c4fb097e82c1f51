"""The Diffusion Autoencoder (Preechakul et al., 2022). Modules bear the names of the official checkpoint's keys."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from morphkit.networks.checkpoints import (
    State,
    WrongFile,
    assemble,
    count_of,
    expecting,
    read_checkpoint,
    size_of,
    tensors_under,
)
from morphkit.networks.pointwise import add, norm_silu

_GROUPS = 32
_ATTENTION_PX = 16


def _at(modules: dict[int, nn.Module]) -> Any:
    """The layers with weights of an official `Sequential`, by their place in it."""
    return nn.ModuleDict({str(place): module for place, module in modules.items()})


def _norm(width: int) -> nn.GroupNorm:
    return nn.GroupNorm(_GROUPS, width)


def _unbiased(conv: Any, x: Tensor) -> Tensor:
    """The convolution without its bias. The next step adds that, which saves a pass over the output."""
    return functional.conv2d(x, conv.weight, padding=conv.padding)


class _Residual(nn.Module):
    """A residual block of the encoder or, given the sizes of the time and identity codes, of the UNet."""

    def __init__(self, inputs: int, width: int, conditions: tuple[int, int] | None, zoom: float = 1) -> None:
        super().__init__()
        self.zoom = zoom
        self.in_layers = _at({0: _norm(inputs), 2: nn.Conv2d(inputs, width, 3, padding=1)})
        self.skip_connection: Any = None if inputs == width else nn.Conv2d(inputs, width, 1)
        if conditions:
            self.emb_layers = _at({1: nn.Linear(conditions[0], 2 * width)})
            self.cond_emb_layers = _at({1: nn.Linear(conditions[1], width)})
            self.out_layers = _at({0: _norm(width), 3: nn.Conv2d(width, width, 3, padding=1)})

    def _resample(self, x: Tensor) -> Tensor:
        if self.zoom == 1:
            return x
        return functional.avg_pool2d(x, 2) if self.zoom < 1 else functional.interpolate(x, scale_factor=2)

    def forward(self, x: Tensor, codes: tuple[Tensor, Tensor] | None) -> Tensor:
        conv = self.in_layers["2"]
        h = _unbiased(conv, self._resample(norm_silu(self.in_layers["0"], x)))
        if codes:
            scale, shift = self.emb_layers["1"](codes[0]).chunk(2, 1)
            identity = 1 + self.cond_emb_layers["1"](codes[1])
            h = norm_silu(self.out_layers["0"], h, conv.bias, ((1 + scale) * identity, shift * identity))
            conv = self.out_layers["3"]
            h = _unbiased(conv, h)
        if self.skip_connection is None:
            return add(h, self._resample(x), conv.bias)
        return add(h, _unbiased(self.skip_connection, x), conv.bias + self.skip_connection.bias)


class _Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = _norm(width)
        self.qkv, self.proj_out = nn.Conv1d(width, 3 * width, 1), nn.Conv1d(width, width, 1)

    def forward(self, x: Tensor, _codes: object) -> Tensor:
        qkv = functional.linear(self.norm(x).flatten(2).mT, self.qkv.weight[..., 0], self.qkv.bias)
        q, k, v = qkv[:, None].chunk(3, 3)
        mixed = functional.scaled_dot_product_attention(q, k, v)[:, 0]
        return x + functional.linear(mixed, self.proj_out.weight[..., 0], self.proj_out.bias).mT.reshape(x.shape)


class _Chain(nn.Sequential):
    def forward(self, x: Tensor, codes: tuple[Tensor, Tensor] | None = None) -> Tensor:
        for module in self:
            x = module(x) if isinstance(module, nn.Conv2d) else module(x, codes)
        return x


def _level_block(inputs: int, width: int, side: int, conditions: tuple[int, int] | None) -> _Chain:
    return _Chain(_Residual(inputs, width, conditions), *([_Attention(width)] if side == _ATTENTION_PX else []))


class _DownPath(nn.Module):
    def __init__(self, side: int, widths: Sequence[int], conditions: tuple[int, int] | None) -> None:
        super().__init__()
        self.input_blocks = nn.ModuleList([_Chain(nn.Conv2d(3, widths[0], 3, padding=1))])
        self.skip_widths = [widths[0]]
        for level, width in enumerate(widths):
            blocks = [
                _level_block(inputs, width, side >> level, conditions) for inputs in (self.skip_widths[-1], width)
            ]
            if level < len(widths) - 1:
                blocks.append(_Chain(_Residual(width, width, conditions, zoom=0.5)))
            self.input_blocks.extend(blocks)
            self.skip_widths += [width] * len(blocks)
        first, second = (_Residual(widths[-1], widths[-1], conditions) for _ in range(2))
        self.middle_block = _Chain(first, _Attention(widths[-1]), second)


class _Encoder(_DownPath):
    def __init__(self, side: int, widths: Sequence[int], code: int) -> None:
        super().__init__(side, widths, None)
        self.out = _at({0: _norm(widths[-1]), 3: nn.Conv2d(widths[-1], code, 1)})

    def forward(self, x: Tensor) -> Tensor:
        for block in (*self.input_blocks, self.middle_block):
            x = block(x)
        return self.out["3"](norm_silu(self.out["0"], x).mean((2, 3), keepdim=True)).flatten(1)


class DiffAE(_DownPath):
    """The diffusion autoencoder.

    Images are N x 3 x side x side RGB in [-1, 1]. `encoder(image)` is the identity code z.
    """

    def __init__(self, side: int, widths: Sequence[int], encoder_widths: Sequence[int], code: int) -> None:
        conditions = (code, code)
        super().__init__(side, widths, conditions)
        self.side, self.code = side, code
        self.encoder = _Encoder(side, encoder_widths, code)
        self.time_embed: Any = nn.ModuleDict(
            {"time_embed": nn.Sequential(nn.Linear(widths[0], code), nn.SiLU(), nn.Linear(code, code))}
        )
        self.output_blocks = nn.ModuleList()
        skips, inputs = list(self.skip_widths), widths[-1]
        for level, width in reversed(list(enumerate(widths))):
            for _ in range(3):
                block, inputs = _level_block(inputs + skips.pop(), width, side >> level, conditions), width
                self.output_blocks.append(block)
            if level:
                block.append(_Residual(width, width, conditions, zoom=2))
        self.out = _at({0: _norm(widths[0]), 2: nn.Conv2d(widths[0], 3, 3, padding=1)})

    def forward(self, x: Tensor, timesteps: Tensor, z: Tensor) -> Tensor:
        """The noise in `x` at the original timesteps, 0 to 999: one for each sample, or one for all."""
        half = self.skip_widths[0] // 2
        angles = timesteps[:, None] * 10_000 ** (-torch.arange(half, device=x.device) / half)
        time = self.time_embed["time_embed"](torch.cat([angles.cos(), angles.sin()], 1))
        codes = functional.silu(time), functional.silu(z)
        skips = [x.to(self.out["2"].weight.dtype)]
        for block in self.input_blocks:
            skips.append(block(skips[-1], codes))
        h = self.middle_block(skips[-1], codes)
        for block in self.output_blocks:
            h = block(torch.cat([h, skips.pop()], 1), codes)
        return self.out["2"](norm_silu(self.out["0"], h)).float()

    def mix_precision(self, dtype: torch.dtype) -> "DiffAE":
        """Run the UNet's feature maps in `dtype`. The encoder, the codes and all sums stay in float32."""
        for part in (self.input_blocks, self.middle_block, self.output_blocks, self.out):
            for module in part.modules():
                if isinstance(module, nn.Conv2d | nn.Conv1d | nn.GroupNorm):
                    module.to(dtype)
        return self


def _widths(state: State, prefix: str) -> list[int]:
    """Each level's width. A level has three blocks, but the last has two."""
    pattern = prefix + "input_blocks.{}.0.in_layers.2.weight"
    return [size_of(state, pattern.format(at)) for at in range(1, max(count_of(state, pattern, 1), 1) + 1, 3)]


def load_diffae(path: Path, what: str) -> DiffAE:
    """The averaged (EMA) network of a Lightning checkpoint. Its side and widths are read from the file."""
    with expecting(path, what):
        state = tensors_under(read_checkpoint(path), "state_dict", "ema_model.")
        if not state:
            raise WrongFile("it has no ema_model in a state_dict")
        widths, encoder_widths = _widths(state, ""), _widths(state, "encoder.")
        attending = [level for level in range(len(widths)) if f"input_blocks.{3 * level + 1}.1.qkv.weight" in state]
        if not attending:
            raise WrongFile("its UNet has no attention")
        side, code = _ATTENTION_PX << attending[0], size_of(state, "encoder.out.3.weight")
        return assemble(lambda: DiffAE(side, widths, encoder_widths, code), state)
