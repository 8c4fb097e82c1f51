"""The small recognisers on a GPU, against the same machine's processor. It needs neither dlib nor DVC."""

import os
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.harness import Timing, best_of
from morphkit import load_recognizer


def per_chip(kind, device, chips):
    with patch.dict(os.environ, MORPHKIT_DEVICE=device):
        recognizer = load_recognizer(kind)
        seconds, templates = best_of(lambda: recognizer.embed(chips))
    return seconds / len(chips), templates


def measure():
    if not torch.cuda.is_available():
        yield Timing("`embed` on CUDA", note="there is no GPU")
        return
    chips = np.random.default_rng(0).integers(256, size=(2048, 150, 150, 3), dtype=np.uint8)
    for kind in ("dlib", "densenet"):
        (gpu, found), (cpu, expected) = (per_chip(kind, device, chips) for device in ("cuda", "cpu"))
        note = f"{torch.cuda.get_device_name()}; largest difference {np.abs(found - expected).max():.0e}"
        yield Timing(f"`embed`, {kind}, per chip", warm=gpu).beside(f"{torch.get_num_threads()} cores", cpu, note)
