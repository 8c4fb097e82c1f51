"""A timm network's first feature maps, averaged over the head and over the face."""

from pathlib import Path
from typing import Any

import timm
import torch
from safetensors.torch import load_file
from torch import nn

from morphkit.errors import MorphkitError

_SIDE_PX = 256


class PooledStages(nn.Module):
    """A network's first stages, pooled: N x side x side x 3 uint8 heads in, N x D out."""

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, network: Any) -> None:
        super().__init__()
        config = network.pretrained_cfg
        self.network = network
        self.side: int = config["input_size"][-1] if config.get("fixed_input_size") else _SIDE_PX
        self.channels_last = getattr(network, "output_fmt", "NCHW") == "NHWC"
        self.register_buffer("mean", 255 * torch.tensor(config["mean"]))
        self.register_buffer("std", 255 * torch.tensor(config["std"]))

    def forward(self, heads: torch.Tensor) -> torch.Tensor:
        pooled = []
        for maps in self.network(((heads - self.mean) / self.std).permute(0, 3, 1, 2)):
            maps = maps if self.channels_last else maps.permute(0, 2, 3, 1)
            side = maps.shape[1]
            face = maps[:, side // 4 : side * 15 // 16, side * 3 // 16 : side * 13 // 16]
            pooled += [maps.mean((1, 2)), face.mean((1, 2))]
        return torch.cat(pooled, 1)


def load_backbone(model: str, weights: Path, stages: int) -> PooledStages:
    if not timm.is_model(model):
        raise MorphkitError(f"timm has no model '{model}'")
    try:
        network = timm.create_model(
            model,
            pretrained=True,
            pretrained_cfg_overlay={"state_dict": load_file(weights), "custom_load": False},
            features_only=True,
            out_indices=tuple(range(stages)),
        )
    except Exception as error:  # timm and safetensors raise many kinds
        raise MorphkitError(
            f"{weights}: not safetensors weights of a {model} with {stages} stages ({type(error).__name__})"
        ) from None
    return PooledStages(network)
