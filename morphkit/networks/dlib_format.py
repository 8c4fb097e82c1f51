"""The layers of a network that dlib serialised, read without dlib."""

import re
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

# A layer starts with its tag, serialised as a string: the length, then the bytes.
_TAG = re.compile(rb"\x01\x05con_[45]|\x01\x07affine_|\x01\x07bn_con2|\x01\x04fc_[23]")


class Affine(nn.Module):
    """A scale and a shift per channel: what a batch normalisation is at inference."""

    scale: torch.Tensor
    shift: torch.Tensor

    def __init__(self, scale: torch.Tensor, shift: torch.Tensor) -> None:
        super().__init__()
        self.register_buffer("scale", scale.reshape(-1, 1, 1))
        self.register_buffer("shift", shift.reshape(-1, 1, 1))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.addcmul(self.shift, x, self.scale)


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def integer(self) -> int:
        control = self.data[self.at]
        start, self.at = self.at + 1, self.at + 1 + (control & 0x0F)
        value = int.from_bytes(self.data[start : self.at], "little")
        return -value if control & 0x80 else value

    def integers(self, count: int) -> list[int]:
        return [self.integer() for _ in range(count)]

    def real(self) -> float:
        mantissa, exponent = self.integers(2)
        return mantissa * 2.0**exponent

    def tensor(self) -> torch.Tensor:
        _version, *shape = self.integers(5)
        values = np.frombuffer(self.data, "<f4", int(np.prod(shape)), self.at)
        self.at += values.nbytes
        return torch.from_numpy(values.copy())


def _convolution(reader: _Reader) -> nn.Conv2d:
    values = reader.tensor()
    filters, height, width, stride_y, stride_x, pad_y, pad_x = reader.integers(7)
    _version, _filters, channels, *_ = reader.integers(5)  # the weights' shape
    count = filters * channels * height * width
    layer = nn.Conv2d(channels, filters, (height, width), (stride_y, stride_x), (pad_y, pad_x), device="meta")
    layer.weight = nn.Parameter(values[:count].reshape(filters, channels, height, width))
    layer.bias = nn.Parameter(values[count:] if len(values) > count else torch.zeros(filters))
    return layer


def _batch_norm(reader: _Reader) -> Affine:
    scale, shift = reader.tensor().chunk(2)
    reader.integers(10)
    _, _, mean, variance = (reader.tensor() for _ in range(4))
    reader.integers(2)
    eps = [reader.real() for _ in range(5)][-1]
    scale = scale / (variance + eps).sqrt()
    return Affine(scale, shift - mean * scale)


def _linear(reader: _Reader) -> nn.Linear:
    outputs, inputs = reader.integers(2)
    layer = nn.Linear(inputs, outputs, bias=False, device="meta")
    layer.weight = nn.Parameter(reader.tensor().reshape(inputs, outputs).T.contiguous())
    return layer


def read_layers(data: bytes) -> Iterator[nn.Module]:
    """The convolutions, affines and linear layers in the file's order."""
    reader = _Reader(data)
    while match := _TAG.search(data, reader.at):
        reader.at = match.end()
        tag = match.group()[2:]
        if tag.startswith(b"con"):
            yield _convolution(reader)
        elif tag == b"affine_":
            yield Affine(*reader.tensor().chunk(2))
        else:
            yield _batch_norm(reader) if tag == b"bn_con2" else _linear(reader)
