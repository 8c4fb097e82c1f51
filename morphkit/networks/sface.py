"""SFace's network (Zhong et al., 2021), a MobileNet, with the weights of the ONNX file that OpenCV publishes."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from morphkit.networks.checkpoints import State, WrongFile, assemble, expecting

_STEM_WIDTH, _LAST_SIDE_PX, _TEMPLATE_SIZE = 32, 7, 128
# The width and stride of each depthwise separable convolution.
_BLOCKS = ((64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), *[(512, 1)] * 5, (1024, 2), (1024, 1))
_BODY_EPS, _HEAD_EPS = 1e-3, 2e-5
# For each kind of node that has weights, torch's names for its inputs after the first.
_TENSORS = {
    "Conv": ("weight", "bias"),
    "BatchNormalization": ("weight", "bias", "running_mean", "running_var"),
    "PRelu": ("weight",),
    "Gemm": ("weight", "bias"),
}


def _unit(inputs: int, width: int, side: int, stride: int = 1, groups: int = 1) -> list[nn.Module]:
    # Dilation does not change a 1 x 1 convolution, but without it torch on one thread picks a far slower kernel.
    dilation = 2 if side == 1 else 1
    convolution = nn.Conv2d(inputs, width, side, stride, side // 2, dilation, groups, bias=False)
    return [convolution, nn.BatchNorm2d(width, _BODY_EPS), nn.PReLU(width)]


def _layers() -> nn.ModuleList:
    """The layers that have weights, in the graph's order."""
    layers, inputs = _unit(3, _STEM_WIDTH, 3), _STEM_WIDTH
    for width, stride in _BLOCKS:
        layers += _unit(inputs, inputs, 3, stride, groups=inputs) + _unit(inputs, width, 1)
        inputs = width
    linear = nn.Linear(inputs * _LAST_SIDE_PX**2, _TEMPLATE_SIZE)
    return nn.ModuleList(
        [*layers, nn.BatchNorm2d(inputs, _HEAD_EPS), linear, nn.BatchNorm1d(_TEMPLATE_SIZE, _HEAD_EPS)]
    )


def _scale_and_shift(norm: Any) -> tuple[torch.Tensor, torch.Tensor]:
    scale = norm.weight / (norm.running_var + norm.eps).sqrt()
    return scale, norm.bias - scale * norm.running_mean


def _folded_head(before: Any, linear: Any, after: Any) -> nn.Linear:
    """One linear layer for the three, which takes its input with the channels last."""
    (scale_in, shift_in), (scale_out, shift_out) = _scale_and_shift(before), _scale_and_shift(after)
    weight = linear.weight.view(_TEMPLATE_SIZE, len(scale_in), -1).transpose(1, 2)
    linear.bias = nn.Parameter(scale_out * (linear.bias + weight.sum(1) @ shift_in) + shift_out)
    linear.weight = nn.Parameter((weight * scale_in).flatten(1) * scale_out[:, None])
    return linear


class SFaceNetwork(nn.Module):
    """N x 112 x 112 x 3 uint8 RGB in, N x 128 out. Each batch norm is folded into its neighbour."""

    def __init__(self, layers: Any) -> None:
        super().__init__()
        *body, before, linear, after = layers
        self.body = nn.Sequential()
        for convolution, norm, activation in zip(body[::3], body[1::3], body[2::3], strict=True):
            self.body.extend([fuse_conv_bn_eval(convolution, norm), activation])
        self.head = _folded_head(before, linear, after)

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        x = ((crops.permute(0, 3, 1, 2) - 127.5) / 128).to(self.head.weight.dtype)
        return self.head(self.body(x).permute(0, 2, 3, 1).flatten(1))


def _dequantised(node: Any, values: NDArray[Any], scales: NDArray[Any], zeros: NDArray[Any]) -> NDArray[Any]:
    """The result of ONNX's DequantizeLinear in blocks."""
    settings = {attribute.name: attribute.i for attribute in node.attribute}
    axis = settings.get("axis", 1)
    block = np.arange(values.shape[axis]) // settings["block_size"]
    return (values.astype(np.float32) - zeros.take(block, axis)) * scales.take(block, axis)


def _read_state(data: bytes) -> State:
    """The graph's weights as real numbers, under the keys of `_layers`."""
    import onnx

    graph = onnx.load_model_from_string(data).graph
    if any(map(onnx.external_data_helper.uses_external_data, graph.initializer)):
        raise WrongFile("its weights are in another file")
    arrays = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "DequantizeLinear":
            arrays[node.output[0]] = _dequantised(node, *(arrays[name] for name in node.input))
    for node in graph.node:
        if node.op_type == "Reshape" and node.input[0] in arrays:
            arrays[node.output[0]] = arrays[node.input[0]].reshape(arrays[node.input[1]])
    return {
        f"{at}.{key}": torch.tensor(arrays[name].ravel() if node.op_type == "PRelu" else arrays[name])
        for at, node in enumerate(node for node in graph.node if node.op_type in _TENSORS)
        for key, name in zip(_TENSORS[node.op_type], node.input[1:], strict=False)
    }


def load_sface(path: Path, dtype: torch.dtype) -> SFaceNetwork:
    """The network of OpenCV's file, whether that is quantised in blocks or holds floats."""
    from google.protobuf.message import DecodeError

    with expecting(path, "OpenCV's SFace as an ONNX file"):
        try:
            state = _read_state(path.read_bytes())
        except (DecodeError, LookupError, TypeError, ValueError):
            raise WrongFile("it is truncated, no ONNX file, or not quantised in blocks") from None
        return SFaceNetwork(assemble(_layers, state)).to(dtype)
