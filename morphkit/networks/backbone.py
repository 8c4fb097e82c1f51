"""A timm network's first feature maps, averaged over the head and over the face."""

from pathlib import Path
from typing import Any

import timm
import torch
from safetensors.torch import load_file
from torch import nn

from morphkit.errors import MorphkitError

_SIDE_PX = 256


class Stages(nn.Module):
    """A timm network's first stages, on uint8 images."""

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

    def maps(self, images: torch.Tensor) -> list[torch.Tensor]:
        """Each stage's N x H x W x C maps."""
        found = self.network(((images - self.mean) / self.std).permute(0, 3, 1, 2))
        return [maps if self.channels_last else maps.permute(0, 2, 3, 1) for maps in found]


class PooledStages(Stages):
    """A network's first stages, pooled: N x side x side x 3 uint8 heads in, N x D out."""

    def __init__(self, network: Any, bfloat16: bool) -> None:
        super().__init__(network)
        self.bfloat16_inside = bfloat16

    def forward(self, heads: torch.Tensor) -> torch.Tensor:
        with torch.autocast(heads.device.type, torch.bfloat16, enabled=self.bfloat16_inside):
            stages = self.maps(heads)
        pooled = []
        for maps in (each.float() for each in stages):
            side = maps.shape[1]
            face = maps[:, side // 4 : side * 15 // 16, side * 3 // 16 : side * 13 // 16]
            pooled += [maps.mean((1, 2)), face.mean((1, 2))]
        return torch.cat(pooled, 1)


def first_stages(model: str, weights: Path | None, stages: int) -> Any:
    """timm's network, cut off after some feature maps. Without `weights` it is random."""
    if not timm.is_model(model):
        raise MorphkitError(f"timm has no model '{model}'")
    try:
        return timm.create_model(
            model,
            pretrained=weights is not None,
            pretrained_cfg_overlay={"state_dict": load_file(weights), "custom_load": False} if weights else None,
            features_only=True,
            out_indices=tuple(range(stages)),
        )
    except Exception as error:  # timm and safetensors raise many kinds
        raise MorphkitError(
            f"{weights or 'the detector'}: not safetensors weights of a {model} with {stages} stages "
            f"({type(error).__name__})"
        ) from None


def load_backbone(model: str, weights: Path, stages: int, *, bfloat16: bool = False) -> PooledStages:
    return PooledStages(first_stages(model, weights, stages), bfloat16)
