"""StyleGAN2's TensorFlow pickle. NVIDIA's loader runs the source code inside it; this one reads only its arrays."""

import codecs
import pickle
import re
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from morphkit.networks.checkpoints import State, WrongFile

_LAYER = re.compile(r"(\d+)x\d+/(Conv|Conv0_up|Conv1|ToRGB)/(\w+)")


class _Holder(dict[str, Any]):
    """Stands in for dnnlib's classes, and keeps their state."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.update(state)


_ALLOWED = {
    "collections.OrderedDict": OrderedDict,
    "_codecs.encode": lambda text, _: codecs.latin_1_encode(text)[0],
    "numpy.dtype": np.dtype,
    "numpy.ndarray": None,  # only ever passed to _reconstruct
    "numpy.core.multiarray._reconstruct": lambda *_: np.empty(0),
    "numpy.core.multiarray.scalar": lambda dtype, data: np.frombuffer(data, dtype)[0],
    "numpy.core.numeric._frombuffer": lambda data, dtype, shape, order: np.frombuffer(data, dtype).reshape(
        shape, order=order
    ),
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "dnnlib":
            return _Holder
        if (dotted := f"{module}.{name}".replace("numpy._core", "numpy.core")) not in _ALLOWED:
            raise WrongFile(f"loading it would run {dotted}")
        return _ALLOWED[dotted]


def _mapping(name: str, array: NDArray[Any]) -> tuple[str, NDArray[Any]]:
    found = re.fullmatch(r"Dense(\d+)/(weight|bias)", name)
    return (f"style.{int(found[1]) + 1}.{found[2]}", array.T) if found else (name, array)


def _synthesis(name: str, array: NDArray[Any]) -> tuple[str, NDArray[Any]]:
    if name == "4x4/Const/const":
        return "input.input", array
    if not (found := _LAYER.fullmatch(name)):
        return re.sub(r"^noise", "noises.noise_", name), array
    level, layer, leaf = int(found[1]).bit_length() - 4, found[2], found[3]  # 8 px is level 0
    owner = {
        "Conv": "conv1",
        "Conv0_up": f"convs.{2 * level}",
        "Conv1": f"convs.{2 * level + 1}",
        "ToRGB": "to_rgb1" if level < 0 else f"to_rgbs.{level}",
    }[layer]
    match leaf:
        case "weight":
            kernel = array[::-1, ::-1] if layer == "Conv0_up" else array
            return f"{owner}.conv.weight", kernel.transpose(3, 2, 0, 1)[None]
        case "mod_weight":
            return f"{owner}.conv.modulation.weight", array.T
        case "mod_bias":
            return f"{owner}.conv.modulation.bias", array + 1
        case "noise_strength":
            return f"{owner}.noise.weight", array.reshape(1)
        case "bias" if layer == "ToRGB":
            return f"{owner}.bias", array.reshape(1, -1, 1, 1)
        case "bias":
            return f"{owner}.activate.bias", array
    return name, array


def read_generator(path: Path) -> State:
    """The weights of Gs, the averaged generator, under the keys of the PyTorch port."""
    with path.open("rb") as file:
        try:
            _, _, averaged = _Unpickler(file).load()
            converted = [
                convert(name, np.asarray(array))
                for part, convert in (("mapping", _mapping), ("synthesis", _synthesis))
                for name, array in averaged["components"][part]["variables"]
            ]
            return {key: torch.from_numpy(array.copy()) for key, array in converted}
        except WrongFile:
            raise
        except Exception:  # a damaged pickle raises many kinds
            raise WrongFile("it is truncated, or not a pickle of the three networks G, D and Gs") from None
