"""Files laid out as the networks' makers write them, and small networks in such files."""

import enum
import pickle
import re
import sys
import types
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import torch

from morphkit.networks.diffae import DiffAE
from morphkit.networks.iresnet import DEPTHS, Family, IResNet
from morphkit.networks.stylegan2 import Generator
from tests.networks.fill import fill, shapes_of


@contextmanager
def _installed(*classes):
    """Lets pickle find classes of packages that the loaders must do without."""
    modules = {}
    for cls in classes:
        parts = cls.__module__.split(".")
        for name in (".".join(parts[: at + 1]) for at in range(len(parts))):
            modules.setdefault(name, types.ModuleType(name))
        setattr(modules[cls.__module__], cls.__name__, cls)
    with patch.dict(sys.modules, modules):
        yield


def _class(dotted, *bases):
    module, _, name = dotted.rpartition(".")
    return type(name, bases, {"__module__": module})


def save_lightning(path, state):
    """Lightning 1.4 keys its callbacks by class; the hyperparameters bring in more classes."""
    callback = _class("pytorch_lightning.callbacks.model_checkpoint.ModelCheckpoint")
    attributes = _class("pytorch_lightning.utilities.parsing.AttributeDict", dict)
    choice = enum.Enum("ModelName", {"autoencoder": "beatgans_autoenc"}, module="choices")
    content = {
        "epoch": 25,
        "pytorch-lightning_version": "1.4.5",
        "state_dict": state,
        "callbacks": {callback: {"best_model_score": torch.tensor(0.9), "dirpath": "checkpoints"}},
        "optimizer_states": [{"state": {}, "param_groups": [{"lr": np.float64(0.1)}]}],
        "hyper_parameters": attributes(model_name=choice.autoencoder, betas=np.linspace(0, 1, 3)),
    }
    with _installed(callback, attributes, choice):
        torch.save(content, path)
    return path


def save_recognizer(path, kind, state):
    """With the training heads that the official files hold beside the backbone."""
    if kind == "adaface":
        return save_lightning(path, {**state, "head.kernel": torch.ones(512, 9), "head.t": torch.zeros(1)})
    if kind == "magface":
        optimizer = {"state": {}, "param_groups": [{"lr": 0.1}]}
        state = {**state, "fc.weight": torch.ones(512, 9)}
        state = {"epoch": 25, "arch": "iresnet100", "state_dict": state, "optimizer": optimizer}
    torch.save(state, path)
    return path


def save_diffae(path, state):
    """`state` has the prefix ema_model. The copy that is not averaged must not be the one that loads."""
    raw = {key.removeprefix("ema_"): torch.zeros(()).expand(tensor.shape) for key, tensor in state.items()}
    return save_lightning(path, {"x_T": torch.zeros(2, 3, 8, 8), **raw, **state})


_TO_TENSORFLOW = {
    "same": lambda array: array,
    "reshape": lambda array: array,
    "transpose": lambda array: array.T,
    "plus1": lambda array: array - 1,
    "conv": lambda array: array[0].transpose(2, 3, 1, 0),
    "conv_flip": lambda array: array[0].transpose(2, 3, 1, 0)[::-1, ::-1],
}


def save_nvidia(path, state, names, protocol=4):
    """The tuple (G, D, Gs). `names` are rows of tensorflow_names.tsv."""
    network, options = _class("dnnlib.tflib.network.Network"), _class("dnnlib.util.EasyDict", dict)

    def make(variables=(), **components):
        made = network()
        source = "raise SystemExit('the embedded source ran')"
        vars(made).update(version=4, static_kwargs=options(resolution=1024), build_module_src=source)
        vars(made).update(components=components, variables=list(variables))
        return made

    parts = {"mapping": [], "synthesis": []}
    for row in names:
        part, _, name = row["variable"].partition("/")
        array = _TO_TENSORFLOW[row["conversion"]](state[row["key"]].numpy()).reshape(row["shape"]).copy()
        parts[part].append((name, array[()]))  # TensorFlow gives a scalar variable as a NumPy scalar
    averaged = make([("lod", np.float32(0)), ("dlatent_avg", np.zeros(512))], **{k: make(v) for k, v in parts.items()})
    with _installed(network, options):
        path.write_bytes(pickle.dumps((make(mapping=make(), synthesis=make()), make(), averaged), protocol))
    return path


def _adaface_key(key):
    inner = {name: f"res_layer.{at}" for at, name in enumerate(["bn1", "conv1", "bn2", "prelu", "conv2", "bn3"])}
    if block := re.fullmatch(r"layer(\d)\.(\d)\.(\w+)(\..*)", key):
        return f"body.{2 * int(block[1]) - 2 + int(block[2])}.{inner.get(block[3], 'shortcut_layer')}{block[4]}"
    outer = {"conv1": "input_layer.0", "bn1": "input_layer.1", "prelu": "input_layer.2"}
    outer |= {"bn2": "output_layer.0", "fc": "output_layer.3", "features": "output_layer.4"}
    return re.sub(r"^\w+", lambda name: outer[name[0]], key)


def small_recognizer_state(kind):
    shapes = shapes_of(lambda: IResNet(Family(lean=kind == "adaface"), DEPTHS[18], (8, 8 + 4, 16, 24), 64))
    prefix = {"adaface": "model.", "magface": "features.module."}.get(kind, "")
    return fill({prefix + (_adaface_key(key) if kind == "adaface" else key): shapes[key] for key in shapes})


def small_recognizer(path, kind):
    return save_recognizer(path, kind, small_recognizer_state(kind))


def small_diffae_network():
    return DiffAE(32, (32, 32), (32, 32, 32), 32)


def small_diffae(path):
    return save_diffae(
        path, fill({f"ema_model.{key}": shape for key, shape in shapes_of(small_diffae_network).items()})
    )


def small_stylegan2(path):
    """32 px, with weak noise and an image that mostly stays in [-1, 1], as a trained generator has."""
    state = fill(shapes_of(lambda: Generator(16, (32, 32, 16, 16))), "stylegan2")
    for key in state:
        if key.endswith(".noise.weight") or re.fullmatch(r"to_rgb.*\.conv\.weight", key):
            state[key] *= 0.08
        elif re.fullmatch(r"style\.[3-8]\.weight", key):  # eight random layers would map every z to nearly one w
            state[key] = 100 * 8**0.5 * torch.eye(16)
    torch.save({"g_ema": state, "latent_avg": torch.zeros(16)}, path)
    return path


def filled_vgg16(path):
    from torchvision.models import vgg16

    shapes = {key: shape for key, shape in shapes_of(vgg16).items() if key.startswith("features.")}
    torch.save(fill(shapes, gain=2**0.5), path)
    return path
