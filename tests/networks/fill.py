"""Weights and images made by rule, as they were when the official networks' outputs were recorded."""

import csv
import hashlib
import json
import math

import numpy as np
import torch


def _bytes(name, count):
    return hashlib.shake_128(name.encode()).digest(count)


def uniform(name, shape):
    """Float64 in (-1, 1), the same in every version of NumPy."""
    return ((np.frombuffer(_bytes(name, 2 * math.prod(shape)), "<u2") + 0.5) / 32768 - 1).reshape(shape)


def image(name, side):
    coarse = np.frombuffer(_bytes(f"{name}/coarse", 192), np.uint8).reshape(8, 8, 3).astype(int)
    fine = np.frombuffer(_bytes(f"{name}/fine", 3 * side * side), np.uint8).reshape(side, side, 3)
    return ((3 * coarse.repeat(side // 8, 0).repeat(side // 8, 1) + fine) // 4).astype(np.uint8)


def _plain(key, shapes, gain):
    """A tensor's centre and spread."""
    stem, _, leaf = key.rpartition(".")
    if leaf == "running_var":
        return 0.01, 0.005
    if leaf in ("running_mean", "bias"):
        return 0, 0.05
    if len(shapes[key]) >= 2:
        return 0, gain * math.sqrt(3 / math.prod(shapes[key][1:]))
    if f"{stem}.running_var" in shapes:
        return 0.07, 0.02
    return (1, 0.3) if f"{stem}.bias" in shapes else (0.25, 0.2)


def _stylegan2(key):
    if key.startswith("style."):
        return (0, 100 * math.sqrt(3)) if key.endswith(".weight") else (0, 10)
    if key.endswith(".bias"):
        return int(key.endswith(".modulation.bias")), 0.1
    return (0.25, 0.2) if key.endswith(".noise.weight") else (0, math.sqrt(3))


def fill(shapes, scheme="plain", gain=1):
    """A state dict for these keys and shapes."""
    state = {}
    for key, shape in shapes.items():
        if key.endswith("num_batches_tracked"):
            state[key] = torch.tensor(0)
        elif key.endswith(".kernel"):
            state[key] = torch.tensor(np.outer([1, 3, 3, 1], [1, 3, 3, 1]) / 16).float()
        else:
            centre, spread = _plain(key, shapes, gain) if scheme == "plain" else _stylegan2(key)
            state[key] = torch.from_numpy(centre + spread * uniform(key, shape)).float()
    return state


def shapes_of(make):
    with torch.device("meta"):
        return {key: tuple(tensor.shape) for key, tensor in make().state_dict().items()}


class Case:
    """One folder of reference/networks."""

    def __init__(self, shared, name):
        self.folder = shared / "reference/networks" / name
        self.meta = json.loads((self.folder / "meta.json").read_text())
        self.expected = np.load(self.folder / "expected.npz")

    def table(self, name):
        with (self.folder / name).open() as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        return [row | {"shape": tuple(int(size) for size in row["shape"].split(",") if size)} for row in rows]

    def state(self):
        shapes = {row["key"]: row["shape"] for row in self.table("manifest.tsv")}
        state = fill(shapes, self.meta["scheme"], self.meta.get("gain", 1))
        digest = hashlib.sha256()
        for tensor in state.values():
            digest.update(tensor.numpy().tobytes())
        assert digest.hexdigest() == self.meta["weights_sha256"], "the fault is in the fill, not in the network"
        return state

    def check(self, name, result, tolerance="tolerance"):
        found = np.asarray(result.cpu() if isinstance(result, torch.Tensor) else result, np.float64)
        assert list(found.shape) == self.meta["full_shapes"][name]
        expected = self.expected[name].ravel()
        stored = np.arange(len(expected)) * (1 if len(expected) == found.size else 1000003) % found.size
        error = np.linalg.norm(found.ravel()[stored] - expected) / np.linalg.norm(expected)
        print(f"{self.folder.name} {name}: relative error {error:.1e}")
        assert error <= self.meta[tolerance]
