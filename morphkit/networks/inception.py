"""The two Inception-v3 extractors of FID. Both take N x 299 x 299 x 3 RGB in [0, 1] and give N x 2048."""

from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from morphkit.errors import MorphkitError
from morphkit.networks.checkpoints import read_checkpoint


class _Features(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network.eval()
        units: list[Any] = [unit for unit in network.modules() if hasattr(unit, "conv") and hasattr(unit, "bn")]
        for unit in units:
            # timm's normalisation layer holds the activation too.
            unit.conv, unit.bn = fuse_conv_bn_eval(unit.conv, unit.bn), getattr(unit.bn, "act", nn.Identity())

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        features = self.network(2 * images.permute(0, 3, 1, 2) - 1)
        return (features[0] if isinstance(features, list) else features).flatten(1)


def _pytorch_fid(weights: Path) -> nn.Module:
    from pytorch_fid import inception

    state = read_checkpoint(weights)
    # The library can only download its weights; hand it the checked file instead.
    with patch.object(inception, "load_state_dict_from_url", return_value=state):
        return inception.InceptionV3(resize_input=False, normalize_input=False)


def _timm(weights: Path) -> nn.Module:
    import timm

    network = timm.create_model("inception_v3", num_classes=0)
    state = {key: value for key, value in read_checkpoint(weights).items() if not key.startswith(("fc.", "AuxLogits."))}
    network.load_state_dict(state)
    return network


def load_inception(kind: str, weights: Path) -> nn.Module:
    try:
        return _Features(_pytorch_fid(weights) if kind == "pytorch_fid" else _timm(weights))
    except Exception as error:  # torch and safetensors raise many kinds for a bad file
        raise MorphkitError(f"{weights}: not whole weights for {kind} ({type(error).__name__})") from None
