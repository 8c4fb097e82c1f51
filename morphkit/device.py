"""Where torch runs. torch is imported on first use."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import torch

ON_CLUSTER = "MORPHKIT_ON_CLUSTER"  # set in the environment of a cluster's workers
Precision = Literal["auto", "float32", "bfloat16"]


def default_device() -> torch.device:
    """The torch device: `MORPHKIT_DEVICE` if set, else CUDA when there is one, else the CPU."""
    import torch

    return torch.device(os.environ.get("MORPHKIT_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu"))


def describe_device() -> str:
    import torch

    device = default_device()
    return f"cuda ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else device.type


def chosen_precision(setting: str) -> str:
    """`auto` is bfloat16 on a processor that has it, since emulating it is slow, and float32 on any other or a GPU.

    On a cluster it is float32, because the machines may differ and must all compute alike.
    """
    if setting != "auto":
        return setting
    if os.environ.get("MORPHKIT_RAY") or os.environ.get(ON_CLUSTER):
        return "float32"
    import torch

    return "bfloat16" if default_device().type == "cpu" and torch.cpu._is_avx512_bf16_supported() else "float32"


@contextmanager
def exact_float32() -> Iterator[None]:
    """Inference with repeatable kernels and without TF32, which moves GPU embeddings by about 1e-4."""
    import torch

    with (
        torch.inference_mode(),
        torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False),
    ):
        yield
