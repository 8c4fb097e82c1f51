"""Running a network over many inputs."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from morphkit.device import default_device, exact_float32
from morphkit.networks.padding import padded

_CUDA_BATCH = 128


def ready(network: nn.Module) -> nn.Module:
    """The network in evaluation mode, on the default device, in the memory layout that convolves fastest."""
    moved: Any = network.eval().requires_grad_(False).to(default_device())
    return moved.to(memory_format=torch.channels_last)


def run_batched(network: nn.Module, inputs: NDArray[Any], *, cpu_batch: int = 16) -> NDArray[np.float32]:
    """The network's outputs. An input's output does not depend on the others, to the last bit."""
    device = next(network.parameters()).device
    size = _CUDA_BATCH if device.type == "cuda" else cpu_batch
    outputs = []
    with exact_float32():
        for start in range(0, max(len(inputs), 1), size):
            part = inputs[start : start + size]
            outputs.append(network(torch.from_numpy(padded(part, size)).to(device))[: len(part)].float())
        return torch.cat(outputs).cpu().numpy()
