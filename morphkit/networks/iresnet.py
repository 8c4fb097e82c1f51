"""The improved ResNet (Deng et al., "ArcFace", 2019) that ArcFace, ElasticFace, AdaFace and MagFace share."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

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

DEPTHS = {18: (2, 2, 2, 2), 34: (3, 4, 6, 3), 50: (3, 4, 14, 3), 100: (3, 13, 30, 3), 200: (6, 26, 60, 6)}


@dataclass(frozen=True)
class Family:
    """How one family's network and files differ from ArcFace's."""

    bgr: bool = False
    centred: bool = True  # pixels in [-1, 1], not [0, 1]
    eps: float = 1e-5
    lean: bool = False  # AdaFace: no projection between equal widths, and a last BatchNorm without scale and shift


_ADAFACE = Family(bgr=True, lean=True)
_CVLFACE = replace(_ADAFACE, bgr=False)  # its authors' later files
_MAGFACE = Family(bgr=True, centred=False, eps=2e-5)
_ADAFACE_NAMES = {
    **{f"input_layer.{at}": name for at, name in enumerate(["conv1", "bn1", "prelu"])},
    **{f"res_layer.{at}": name for at, name in enumerate(["bn1", "conv1", "bn2", "prelu", "conv2", "bn3"])},
    **{f"shortcut_layer.{at}": f"downsample.{at}" for at in (0, 1)},
    **{"output_layer.0": "bn2", "output_layer.3": "fc", "output_layer.4": "features"},
}


class _Block(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int, family: Family) -> None:
        super().__init__()
        self.bn1, self.bn2, self.bn3 = (nn.BatchNorm2d(size, family.eps) for size in (inputs, width, width))
        self.conv1 = nn.Conv2d(inputs, width, 3, 1, 1, bias=False)
        self.prelu = nn.PReLU(width)
        self.conv2 = nn.Conv2d(width, width, 3, stride, 1, bias=False)
        self.downsample: nn.Module = nn.Identity()
        if stride > 1 and family.lean and inputs == width:
            self.downsample = nn.MaxPool2d(1, stride)
        elif stride > 1:
            projection = nn.Conv2d(inputs, width, 1, stride, bias=False)
            self.downsample = nn.Sequential(projection, nn.BatchNorm2d(width, family.eps))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.bn3(self.conv2(self.prelu(self.bn2(self.conv1(self.bn1(x)))))).add_(self.downsample(x))


class IResNet(nn.Module):
    """ArcFace's network: N x 112 x 112 x 3 uint8 RGB in, N x `size` out, not normalised."""

    def __init__(self, family: Family, blocks: Sequence[int], widths: Sequence[int], size: int) -> None:
        super().__init__()
        self.family = family
        self.conv1 = nn.Conv2d(3, widths[0], 3, 1, 1, bias=False)
        self.bn1, self.prelu = nn.BatchNorm2d(widths[0], family.eps), nn.PReLU(widths[0])
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(
                _Block(inputs, width, 2, family), *(_Block(width, width, 1, family) for _ in range(count - 1))
            )
            for inputs, width, count in zip([widths[0], *widths[:-1]], widths, blocks, strict=True)
        )
        self.bn2 = nn.BatchNorm2d(widths[-1], family.eps)
        self.fc = nn.Linear(widths[-1] * 7 * 7, size)
        self.features = nn.BatchNorm1d(size, family.eps, affine=not family.lean)

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        x = (crops.flip(3) if self.family.bgr else crops).permute(0, 3, 1, 2).float()
        x = x / 127.5 - 1 if self.family.centred else x / 255
        x = self.prelu(self.bn1(self.conv1(x.to(self.conv1.weight.dtype))))
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        return self.features(self.fc(self.bn2(x.float()).flatten(1)))


def accelerate(network: IResNet, dtype: torch.dtype) -> IResNet:
    """Fold each BatchNorm into the convolution before it, and convolve in `dtype`. The head stays in float32."""
    blocks = [module for module in network.modules() if isinstance(module, _Block)]
    folds: list[tuple[nn.Module, str, str]] = [(network, "conv1", "bn1")]
    for block in blocks:
        folds += [(block, "conv1", "bn2"), (block, "conv2", "bn3")]
        if isinstance(block.downsample, nn.Sequential):
            folds.append((block.downsample, "0", "1"))
    for owner, conv, norm in folds:
        setattr(owner, conv, fuse_conv_bn_eval(getattr(owner, conv), getattr(owner, norm)))
        setattr(owner, norm, nn.Identity())
    for module in network.modules():
        if isinstance(module, nn.Conv2d | nn.PReLU):
            module.to(dtype)
    return network


def _blocks(counts: Sequence[int] | int) -> tuple[int, ...]:
    """The number of blocks in each layer.

    Only published depths pass, so that a file with blocks missing never loads as a shallower network.
    """
    for blocks in DEPTHS.values():
        if counts in (blocks, sum(blocks)):
            return blocks
    raise WrongFile(f"its {counts} blocks fit none of the depths {', '.join(map(str, DEPTHS))}")


def _from_adaface(state: State) -> State:
    blocks = _blocks(count_of(state, "body.{}.res_layer.1.weight"))
    places = [f"layer{stage + 1}.{at}." for stage, count in enumerate(blocks) for at in range(count)]
    names = _ADAFACE_NAMES | {f"body.{at}.": place for at, place in enumerate(places)}
    parts = re.compile(r"body\.\d+\.|\w+_layer\.\d+")
    return {parts.sub(lambda part: names.get(part[0], part[0]), key): tensor for key, tensor in state.items()}


def _unwrapped(content: Mapping[Any, Any], entry: str | None, prefix: str = "") -> State:
    """As `tensors_under`, without the `module.` that training on several GPUs puts into keys."""
    state = {re.sub(r"(^|(?<=\.))module\.", "", key): value for key, value in tensors_under(content, entry).items()}
    return tensors_under(state, None, prefix)


def _backbone(content: Mapping[Any, Any]) -> tuple[dict[str, Family], State]:
    """The families that write such a file, by kind, and its backbone under ArcFace's keys."""
    if "conv1.weight" in (state := _unwrapped(content, None)):
        return {"arcface": Family(), "elasticface": Family()}, state
    if "input_layer.0.weight" in (state := _unwrapped(content, "state_dict", "model.")):
        return {"adaface": _ADAFACE}, _from_adaface(state)
    for prefix in ("net.", "model.net."):
        if "input_layer.0.weight" in (state := _unwrapped(content, None, prefix)):
            return {"adaface": _CVLFACE}, _from_adaface(state)
    if "conv1.weight" in (state := _unwrapped(content, "state_dict", "features.")):
        return {"magface": _MAGFACE}, state
    raise WrongFile("it holds no IResNet")


def load_iresnet(kind: str, path: Path, what: str) -> IResNet:
    """The network of a family's official file. Its depth and widths are read from the file."""
    with expecting(path, what):
        kinds, state = _backbone(read_checkpoint(path))
        if kind not in kinds:
            raise WrongFile(f"it is laid out as a file of the kind {' or '.join(kinds)}")
        stages = [f"layer{stage}" for stage in (1, 2, 3, 4)]
        blocks = _blocks(tuple(count_of(state, stage + ".{}.conv1.weight") for stage in stages))
        widths = [size_of(state, f"{stage}.0.conv1.weight") for stage in stages]
        return assemble(lambda: IResNet(kinds[kind], blocks, widths, size_of(state, "fc.weight")), state)
