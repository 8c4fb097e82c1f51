"""A timm network's first stages, trained end to end to tell morphs from bona fides."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from morphkit.device import default_device
from morphkit.errors import MorphkitError
from morphkit.networks.backbone import Stages, first_stages

Batch = tuple[NDArray[np.uint8], NDArray[np.bool_]]
"""N x H x W x 3 images, and which are morphs."""

_PROBE_PX = 64
_WARM_UP = 0.1  # of the steps
_WEIGHT_DECAY = 0.05
_SMOOTHING = 0.1  # keeps a score from saturating on the training subjects


class StageMeans(Stages):
    """N x H x W x 3 uint8 in; the N x D means of all stages out. It takes patches and whole faces alike."""

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return torch.cat([maps.float().mean((1, 2)) for maps in self.maps(images)], 1)


def untrained(model: str, weights: Path | None, stages: int) -> StageMeans:
    network = StageMeans(first_stages(model, weights, stages))
    if network.network.pretrained_cfg.get("fixed_input_size"):
        raise MorphkitError(f"{model} takes images of one size only; choose a convolutional network")
    return network


def restored(model: str, stages: int, state: Mapping[str, NDArray[Any]]) -> StageMeans:
    network = untrained(model, None, stages)
    try:
        network.load_state_dict({name: torch.tensor(values) for name, values in state.items()})
    except RuntimeError:
        raise MorphkitError(f"the detector's weights are not those of a {model} with {stages} stages") from None
    return network


def state_of(network: nn.Module) -> dict[str, NDArray[Any]]:
    return {name: values.cpu().contiguous().numpy() for name, values in network.state_dict().items()}


def _freeze_first_half(network: StageMeans) -> None:
    """Keep the early stages as they are. Training them would take half as long again, and gains nothing."""
    maps, weights = network.eval().maps(torch.zeros(1, _PROBE_PX, _PROBE_PX, 3)), list(network.parameters())
    if frozen := len(maps) // 2:
        gradients = torch.autograd.grad(maps[frozen - 1].sum(), weights, allow_unused=True)
        for values, gradient in zip(weights, gradients, strict=True):
            values.requires_grad_(gradient is None)


def finetune(
    network: StageMeans, batches: Iterable[Batch], *, steps: int, rate: float, bfloat16: bool
) -> tuple[NDArray[np.float64], float]:
    """Train the network in place on `steps` batches. Returns the weights and the bias of the logit on its output."""
    device = default_device()
    _freeze_first_half(network)
    *earlier, last = network.network.feature_info.channels()
    head = nn.Linear(last, 1)
    for values in head.parameters():
        nn.init.zeros_(values)
    whole: Any = nn.Sequential(network, head).to(device).train()
    whole.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(whole.parameters(), rate, weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP * steps), 1, (1 - step / steps) / (1 - _WARM_UP))
    )
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        for images, is_morph in batches:
            with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
                maps = network.maps(torch.from_numpy(images).to(device))[-1]
            # Each cell has to decide by itself, from the traces near it. Their mean would rather learn the faces.
            logits = head(maps.float()).flatten(1)
            targets = torch.from_numpy(is_morph).to(device) * (1 - 2 * _SMOOTHING) + _SMOOTHING
            nn.functional.binary_cross_entropy_with_logits(logits, targets[:, None].expand_as(logits)).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    # The earlier stages add nothing to the score. They describe the camera, and so tell an unfamiliar image.
    return np.r_[np.zeros(sum(earlier)), head.weight.detach()[0].cpu().numpy()], head.bias.item()
