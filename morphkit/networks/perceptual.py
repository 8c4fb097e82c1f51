"""The LPIPS distance on VGG16 (Zhang et al., 2018), from its authors' library."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from morphkit.assets import packaged_file
from morphkit.networks.checkpoints import assemble, expecting, read_checkpoint, tensors_under

_SLICE_STARTS = (0, 4, 9, 16, 23)  # where the library cuts torchvision's layers


class Perceptual(nn.Module):
    """LPIPS in two steps, so that a target's features are computed once and not at every step."""

    scaling: nn.Module

    def __init__(self) -> None:
        import lpips

        super().__init__()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it calls torchvision in a deprecated way
            # Left to itself it would download VGG16 unchecked.
            library = lpips.LPIPS(net="vgg", pretrained=False, pnet_rand=True, verbose=False)
        self.net, self.lins = library.net, library.lins

    def features(self, images: Tensor, dtype: torch.dtype = torch.float32) -> list[Tensor]:
        """The features of N x 3 x H x W RGB in [-1, 1]. VGG16 runs in `dtype`."""
        with torch.autocast(images.device.type, dtype, enabled=dtype != torch.float32):
            layers = self.net(self.scaling(images).contiguous(memory_format=torch.channels_last))
        return [functional.normalize(layer.float(), dim=1, eps=1e-10) for layer in layers]

    def forward(self, a: Sequence[Tensor], b: Sequence[Tensor]) -> Tensor:
        """N distances between two results of `features`."""
        layers = zip(self.lins, a, b, strict=True)
        return torch.stack([lin((x - y).square().mean((2, 3), keepdim=True)).flatten() for lin, x, y in layers]).sum(0)


def load_perceptual(vgg16: Path) -> Perceptual:
    """The LPIPS network. `vgg16` holds torchvision's ImageNet weights, as its .pth or timm's .safetensors."""
    from lpips import ScalingLayer

    calibration = tensors_under(read_checkpoint(packaged_file("lpips", "weights/v0.1/vgg.pth")), None, "lin")
    state = {f"lins.{key}": tensor for key, tensor in calibration.items()}
    with expecting(vgg16, "torchvision's VGG16"):
        for key, tensor in tensors_under(read_checkpoint(vgg16), None, "features.").items():
            layer = key.partition(".")[0]
            state[f"net.slice{sum(layer.isdecimal() and int(layer) >= at for at in _SLICE_STARTS)}.{key}"] = tensor
        network = assemble(Perceptual, state)
    network.scaling = ScalingLayer()
    return network
