"""Training a depth network so that one identity's maps lie close together (a supervised contrastive loss)."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from morphkit.device import chosen_precision, default_device
from morphkit.networks.depth import DepthNetwork

_IDENTITIES_PER_STEP = 16
_TEMPERATURE = 0.15
_LEARNING_RATE = 2e-3
_JITTER = 0.02  # of the pose: radians, and shares of the map's half width
_HALF_WIDTH_MM = 80


def _jittered(maps: Tensor, rng: np.random.Generator) -> Tensor:
    """The maps with noise and with small errors of pose. Both maps of an identity are mirrored, or neither."""
    count = len(maps)
    roll, across, up, pitch, yaw = torch.tensor(rng.normal(0, _JITTER, (5, count)), dtype=torch.float32).to(maps.device)
    mirror = torch.tensor(rng.choice([-1.0, 1.0], count // 2).repeat(2), dtype=torch.float32).to(maps.device)
    moves = torch.stack([mirror, roll, across / 2, -roll * mirror, torch.ones_like(roll), up / 2], 1).view(-1, 2, 3)
    grid = functional.affine_grid(moves, [count, 1, *maps.shape[1:]], align_corners=False)
    moved = functional.grid_sample(maps[:, None], grid, "nearest", "border", align_corners=False)[:, 0]
    tilt = (grid * torch.stack([yaw, pitch], 1)[:, None, None]).sum(3) * _HALF_WIDTH_MM
    return moved + tilt + 0.1 * torch.randn_like(moved)


def train_network(
    architecture: str,
    identities: list[NDArray[Any]],
    *,
    steps: int,
    seed: int,
    watch: Callable[[range], Iterable[int]] = iter,
) -> tuple[DepthNetwork, list[float]]:
    """A trained network, and each step's loss. `identities` holds each one's depth maps, n x 128 x 128."""
    rng, device, losses = np.random.default_rng(seed), default_device(), []
    bfloat16 = architecture == "led3d" and chosen_precision("auto") == "bfloat16"  # the deeper ones learn less steadily
    size = min(_IDENTITIES_PER_STEP, len(identities))
    partners, same = torch.arange(2 * size, device=device) ^ 1, torch.eye(2 * size, dtype=torch.bool, device=device)
    with torch.random.fork_rng(), torch.backends.cudnn.flags(enabled=True, deterministic=True):
        torch.manual_seed(seed)
        network: Any = DepthNetwork(architecture).to(device)
        network = network.to(memory_format=torch.channels_last).train()
        optimiser = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, weight_decay=0.05, fused=True)
        for step in watch(range(steps)):
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min((step + 1) / (0.1 * steps), 1 - step / steps)
            chosen = (identities[at] for at in rng.choice(len(identities), size, replace=False))
            maps = np.concatenate([own[np.resize(rng.permutation(len(own)), 2)] for own in chosen], dtype=np.float32)
            jittered = _jittered(torch.from_numpy(maps).to(device), rng)
            with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
                embeddings = functional.normalize(network(jittered))
            logits = (embeddings @ embeddings.T / _TEMPERATURE).masked_fill(same, -torch.inf)
            loss = functional.cross_entropy(logits, partners)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.item())
    return network.eval(), losses
