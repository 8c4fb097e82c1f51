"""The two Inception-v3 extractors of FID. Both take N x 299 x 299 x 3 RGB in [0, 1] and give N x 2048."""

from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from morphkit.errors import MorphkitError
from morphkit.networks.checkpoints import read_checkpoint

_EXACT_CONVOLUTIONS = 3  # rounding in the first ones would triple the features' error


def _rounded(kernels: torch.Tensor) -> torch.Tensor:
    """Kernels in bfloat16. Each tap makes up for the last one's rounding, so that a smooth input loses least."""
    taps, error = kernels.flatten(2).clone(), torch.zeros(kernels.shape[:2])
    for tap in taps.unbind(2):
        wanted = tap + error
        error = wanted - tap.copy_(wanted.bfloat16())
    return taps.view(kernels.shape)


class _Features(nn.Module):
    def __init__(self, network: nn.Module, bfloat16: bool) -> None:
        super().__init__()
        self.network = network.eval()
        units: list[Any] = [unit for unit in network.modules() if hasattr(unit, "conv") and hasattr(unit, "bn")]
        for unit in units:
            # timm's normalisation layer holds the activation too.
            unit.conv, unit.bn = fuse_conv_bn_eval(unit.conv, unit.bn), getattr(unit.bn, "act", nn.Identity())
        if bfloat16:
            for unit in units[_EXACT_CONVOLUTIONS:]:
                unit.conv.weight.data = _rounded(unit.conv.weight.data)
                unit.bfloat16()
            units[_EXACT_CONVOLUTIONS].register_forward_pre_hook(lambda _, inputs: inputs[0].bfloat16())

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.network(2 * images.permute(0, 3, 1, 2) - 1)


def _pytorch_fid(weights: Path) -> nn.Module:
    """torchvision's network with pytorch-fid's blocks. That library's own constructor can only download its weights."""
    from pytorch_fid import inception
    from torchvision.models import Inception3

    network = Inception3(num_classes=1008, aux_logits=False, init_weights=False)
    for name, (inputs, pooled) in {"5b": (192, 32), "5c": (256, 64), "5d": (288, 64)}.items():
        network.add_module(f"Mixed_{name}", inception.FIDInceptionA(inputs, pooled))
    for name, channels in {"6b": 128, "6c": 160, "6d": 160, "6e": 192}.items():
        network.add_module(f"Mixed_{name}", inception.FIDInceptionC(768, channels))
    network.Mixed_7b, network.Mixed_7c = inception.FIDInceptionE_1(1280), inception.FIDInceptionE_2(2048)
    network.load_state_dict(read_checkpoint(weights))
    network.fc = nn.Identity()
    return network


def _timm(weights: Path) -> nn.Module:
    import timm

    network = timm.create_model("inception_v3", num_classes=0)
    state = {key: value for key, value in read_checkpoint(weights).items() if not key.startswith(("fc.", "AuxLogits."))}
    network.load_state_dict(state)
    return network


def load_inception(kind: str, weights: Path, *, bfloat16: bool = False) -> nn.Module:
    try:
        return _Features(_pytorch_fid(weights) if kind == "pytorch_fid" else _timm(weights), bfloat16)
    except Exception as error:  # torch and safetensors raise many kinds for a bad file
        raise MorphkitError(f"{weights}: not whole weights for {kind} ({type(error).__name__})") from None
