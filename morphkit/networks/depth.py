"""Networks that embed depth maps: Led3D (Mu et al., CVPR 2019), and four of torchvision's."""

from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from morphkit.errors import MorphkitError
from morphkit.networks.checkpoints import assemble, expecting, read_checkpoint, tensors_under

_FORMAT = {"morphkit_depth_format": "1"}
_CLASSIFIERS = ("fc.", "classifier.", "AuxLogits.")


def _block(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs))


class Led3D(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(map(_block, (3, 32, 64, 128), (32, 64, 128, 256)))
        self.fuse = _block(480, 960)
        self.attend = nn.Conv2d(960, 960, 8, groups=960, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        # Each ReLU follows its pools. That is the same function, on a quarter of the values.
        scales = []
        for block, stride in zip(self.blocks, (16, 8, 4, None), strict=True):
            x = block(x)
            if stride:
                scales.append(functional.max_pool2d(x, 2 * stride + 1, stride, stride).relu_())
            x = functional.max_pool2d(x, 3, 2, 1).relu_()
        # The depthwise convolution covers the whole map, and is much quicker as a product.
        return (self.fuse(torch.cat([*scales, x], 1)).relu_() * self.attend.weight[:, 0]).sum((2, 3))


def _backbone(architecture: str) -> tuple[nn.Module, int]:
    """The network without its classifier, and the size of its output."""
    if architecture == "led3d":
        return Led3D(), 960
    from torchvision import models

    if architecture == "resnet34":
        network, size = models.resnet34(), 512
    elif architecture == "inception_v3":
        network, size = models.inception_v3(aux_logits=False, init_weights=False), 2048
    elif architecture == "mobilenet_v2":
        network, size = models.mobilenet_v2(), 1280
    else:
        features = models.vgg.make_layers(models.vgg.cfgs["D"], batch_norm=True)
        network = nn.Sequential()
        network.add_module("features", features)
        return network.append(nn.Flatten()), 512 * 4 * 4
    setattr(network, "fc" if hasattr(network, "fc") else "classifier", nn.Identity())
    return network, size


class DepthNetwork(nn.Module):
    """N x 128 x 128 depth in millimetres, NaN off the face, to embeddings."""

    def __init__(self, architecture: str) -> None:
        super().__init__()
        self.backbone, size = _backbone(architecture)
        self.neck = nn.BatchNorm1d(size, affine=False)

    def forward(self, depth: Tensor) -> Tensor:
        near, far = (depth.nan_to_num(fill).flatten(1) for fill in (-1e9, 1e9))
        top, bottom = near.amax(1)[:, None, None], far.amin(1)[:, None, None]
        scaled = ((depth - bottom) / (top - bottom).clamp(min=1e-6)).nan_to_num(0)
        image = scaled[:, None].expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)
        return self.neck(self.backbone(image).float())


def save_network(network: DepthNetwork) -> bytes:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    return safetensors.torch.save(tensors, _FORMAT)


def _check_format(path: Path) -> None:
    with safetensors.safe_open(path, "pt") as file:
        if any((file.metadata() or {}).get(key, known) != known for key, known in _FORMAT.items()):
            raise MorphkitError(f"{path}: written by a newer morphkit; upgrade to read it")


def load_network(architecture: str, path: Path) -> DepthNetwork:
    """The network in a file from morphkit's training, or in a state dict of the bare architecture."""
    with expecting(path, f"weights of {architecture}"):
        content = read_checkpoint(path)
        if path.suffix == ".safetensors":
            _check_format(path)
        found = tensors_under(content, "state_dict" if "state_dict" in content else None)
        state = {key.removeprefix("module."): tensor for key, tensor in found.items()}
        state = {key: tensor for key, tensor in state.items() if not key.startswith(_CLASSIFIERS)}
        if any(key.startswith("backbone.") for key in state):
            return assemble(lambda: DepthNetwork(architecture), state)
        network = DepthNetwork(architecture)
        network.backbone = assemble(lambda: _backbone(architecture)[0], state)
        return network
