"""Reading checkpoints without running code from them, and loading all of a network's weights or none."""

import warnings
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import nn

from morphkit.errors import MorphkitError, first_few

State = dict[str, torch.Tensor]
Network = TypeVar("Network", bound=nn.Module)


class WrongFile(Exception):
    """Why a file is not the expected checkpoint. `expecting` adds the file's name."""


@contextmanager
def expecting(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except WrongFile as error:
        raise MorphkitError(f"{path}: expected {what}, but {error}") from None


class _Inert:
    """Stands in for each class and function that a checkpoint names, such as Lightning's callbacks."""

    def __new__(cls, *arguments: Any) -> Any:
        # A subclass of dict is made without arguments and then filled, which torch allows only for real dicts.
        return super().__new__(cls) if arguments else OrderedDict()

    def __setstate__(self, state: Any) -> None:
        pass


def read_checkpoint(path: Path) -> Mapping[Any, Any]:
    """What `torch.save` or safetensors wrote, on the CPU."""
    if path.is_dir():
        raise WrongFile("it is a folder")
    path.open("rb").close()  # a file that cannot be opened is not a damaged one
    try:
        if path.suffix == ".safetensors":
            from safetensors.torch import load_file

            return load_file(path)
        zipped = zipfile.is_zipfile(path)
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path) if zipped else []
        with torch.serialization.safe_globals([(_Inert, name) for name in names]), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            content = torch.load(path, map_location="cpu", weights_only=True, mmap=zipped)
    except Exception:  # torch and safetensors raise many kinds for a bad file
        raise WrongFile(
            "it is truncated, no PyTorch checkpoint, or one that cannot load without running code"
        ) from None
    if not isinstance(content, Mapping):
        raise WrongFile("it holds no dictionary of tensors")
    return content


def tensors_under(content: Mapping[Any, Any], entry: str | None, prefix: str = "") -> State:
    """The tensors of one entry (or of the top level) whose keys have the prefix, without it."""
    found = content if entry is None else content.get(entry)
    return {
        key.removeprefix(prefix): value
        for key, value in (found.items() if isinstance(found, Mapping) else ())
        if isinstance(key, str) and key.startswith(prefix) and isinstance(value, torch.Tensor)
    }


def size_of(state: State, key: str, axis: int = 0) -> int:
    if key not in state:
        raise WrongFile(f"it lacks {key}")
    if state[key].ndim <= axis or not state[key].numel():
        raise WrongFile(f"{key} has the shape {tuple(state[key].shape)}")
    return state[key].shape[axis]


def count_of(state: State, pattern: str, start: int = 0) -> int:
    """How many keys follow a pattern such as `layer1.{}.conv1.weight`, numbered without a gap."""
    count = 0
    while pattern.format(start + count) in state:
        count += 1
    return count


def assemble(make: Callable[[], Network], state: State) -> Network:
    """The network with exactly these weights. It is made without storage, so no random weight ever exists."""
    try:
        with torch.device("meta"):
            network = make()
    except ValueError as error:
        raise WrongFile(f"its sizes fit no such network ({error})") from None
    wanted = network.state_dict()
    counters = {key: torch.tensor(0) for key in wanted if key.endswith("num_batches_tracked")}  # old files lack them
    state = state | counters
    if missing := [key for key in wanted if key not in state]:
        raise WrongFile(f"it lacks {first_few(missing, most=2)}")
    if extra := [key for key in state if key not in wanted]:
        raise WrongFile(f"it also holds {first_few(extra, most=2)}")
    for key, tensor in state.items():
        if tensor.shape != wanted[key].shape:
            raise WrongFile(f"{key} has the shape {tuple(tensor.shape)}, not {tuple(wanted[key].shape)}")
        if key not in counters and not (tensor.is_floating_point() and tensor.sum(dtype=torch.float32).isfinite()):
            raise WrongFile(f"{key} does not hold finite real numbers")
    network.load_state_dict({key: state[key].to(wanted[key].dtype, copy=True) for key in wanted}, assign=True)
    return network.eval().requires_grad_(False)
