"""dlib's face ResNet and BAREL's face DenseNet. Both take N x 150 x 150 x 3 uint8 RGB and give N x 128."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from morphkit.networks.dlib_format import Affine, read_layers

_MEAN_RGB = (122.782, 117.001, 104.298)
_DENSE_BLOCKS = (3, 6, 12, 8)
_RESNET_LAYERS = [nn.Conv2d, Affine] * 29 + [nn.Linear]
_DENSENET_LAYERS = (
    [Affine, nn.Conv2d] * 2 * sum(_DENSE_BLOCKS) + [nn.Conv2d, Affine] + [Affine, nn.Conv2d] * 3 + [Affine, nn.Linear]
)


def _layers(data: bytes, expected: list[Any]) -> list[Any]:
    layers = list(read_layers(data))
    if [type(layer) for layer in layers] != expected:
        raise ValueError(f"{len(layers)} layers found, {len(expected)} expected")
    return layers


def _fold(convolution: nn.Conv2d, affine: Affine) -> nn.Conv2d:
    """One convolution that does the work of both."""
    assert convolution.bias is not None
    convolution.weight.data *= affine.scale[..., None]
    convolution.bias.data = convolution.bias.data * affine.scale.flatten() + affine.shift.flatten()
    return convolution


class _Input(nn.Module):
    mean: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(_MEAN_RGB))

    def forward(self, chips: torch.Tensor) -> torch.Tensor:
        return chips.float().sub_(self.mean).div_(256).permute(0, 3, 1, 2)


class _Output(nn.Module):
    """The global mean and the linear layer, in float64 so that a chip's place in the batch cannot show."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.linear = linear.double()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.linear(x.double().mean((2, 3))).float()


class _Residual(nn.Module):
    def __init__(self, first: nn.Conv2d, second: nn.Conv2d) -> None:
        super().__init__()
        self.first, self.second = first, second

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        branch = self.second(self.first(x).relu_())
        if self.first.stride[0] == 1:
            return branch.add_(x).relu_()
        # dlib adds tensors of unequal size by padding each with zeros at the end.
        shortcut = functional.avg_pool2d(x, 2)
        rows, columns = shortcut.shape[2:]
        total = functional.pad(branch, (0, columns - branch.shape[3], 0, rows - branch.shape[2]))
        total[:, : shortcut.shape[1]] += shortcut
        return total.relu_()


class _Dense(nn.Module):
    def __init__(self, norm: Affine, squeeze: nn.Conv2d, second_norm: Affine, grow: nn.Conv2d) -> None:
        super().__init__()
        self.branch = nn.Sequential(norm, nn.ReLU(True), _fold(squeeze, second_norm), nn.ReLU(True), grow)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.cat([x, self.branch(x)], 1)


def resnet(data: bytes) -> nn.Module:
    *layers, linear = _layers(data, _RESNET_LAYERS)
    stem, *rest = (_fold(*layers[i : i + 2]) for i in range(0, len(layers), 2))
    blocks = [_Residual(*rest[i : i + 2]) for i in range(0, len(rest), 2)]
    return nn.Sequential(_Input(), stem, nn.MaxPool2d(3, 2), nn.ReLU(True), *blocks, _Output(linear))


def densenet(data: bytes) -> nn.Module:
    layers = _layers(data, _DENSENET_LAYERS)
    split = 4 * sum(_DENSE_BLOCKS)
    dense = [_Dense(*layers[i : i + 4]) for i in range(0, split, 4)]  # last layer first
    rest = iter(layers[split:])
    network = [_Input(), _fold(next(rest), next(rest)), nn.MaxPool2d(3, 2, 1), nn.ReLU(True)]
    for size in _DENSE_BLOCKS:
        network += [*(dense.pop() for _ in range(size)), next(rest), nn.ReLU(True)]
        # A mean commutes with a 1x1 convolution, and leaves it a quarter of the work.
        network += [nn.AvgPool2d(2), next(rest)] if dense else [_Output(next(rest))]
    return nn.Sequential(*network)
