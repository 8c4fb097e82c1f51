"""What an ONNX graph does to its input before its first layer."""

from pathlib import Path
from typing import Any

import numpy as np

from morphkit.networks.onnx_session import open_session

# Steps that move pixels, or scale and shift them.
_PREPARING = {
    *("Identity", "Cast", "CastLike", "Transpose", "Reshape", "Squeeze", "Unsqueeze", "Expand", "Resize", "Pad"),
    *("Gather", "Slice", "Split", "Concat", "ReverseSequence"),
    *("Sub", "Add", "Sum", "Mul", "Div", "Neg", "BatchNormalization"),
}


def _prepared(graph: Any, source: str) -> str:
    """The name of the input as the first layer gets it."""
    pixels = {source}
    for node in graph.node:
        if (taken := pixels.intersection(node.input)) and node.op_type not in ("Shape", "Size"):
            if node.op_type not in _PREPARING:
                return next(name for name in node.input if name in taken)
            pixels.update(node.output)
    return source


def _up_to(model: Any, folder: Path, source: Any, end: str) -> bytes:
    """The part of the model that computes `end`."""
    import onnx

    needed, nodes = {end}, []
    for node in reversed(model.graph.node):
        if needed.intersection(node.output):
            needed.update(node.input)
            nodes.append(node)
    constants = [
        onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor, str(folder)), tensor.name)
        for tensor in model.graph.initializer
        if tensor.name in needed
    ]
    graph = onnx.helper.make_graph(nodes[::-1], "start", [source], [onnx.ValueInfoProto(name=end)], constants)
    return onnx.helper.make_model(
        graph, ir_version=max(model.ir_version, 4), opset_imports=model.opset_import
    ).SerializeToString()


def own_scaling(model: Any, path: Path, source: Any, blank: np.ndarray) -> tuple[float, float]:
    """The gain and the offset that the graph gives a pixel by itself, measured by running its first steps.

    `blank` is a batch of zeros, as the input `source` takes it.
    """
    import onnx.inliner

    model = onnx.inliner.inline_local_functions(model) if model.functions else model
    if (end := _prepared(model.graph, source.name)) == source.name:
        return 1, 0
    session = open_session(path, _up_to(model, path.parent, source, end))
    zero, one = (float(np.median(session.run(None, {source.name: blank + level})[0])) for level in (0, 1))
    return one - zero, zero
