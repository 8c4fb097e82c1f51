import numpy as np
import pytest

from morphkit import MorphkitError, load_recognizer
from tests.networks.fill import image

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

CROPS = np.stack([image(f"face{at}", 112) for at in range(5)])
MEANS = CROPS.mean((1, 2))


def save_model(path, shape=("n", 3, 112, 112), *, mxnet=False, external=False):
    """It gives the mean of each channel, after MXNet's own normalising if asked."""
    node, constants = onnx.helper.make_node, {"centre": 127.5, "factor": 1 / 128, "one": np.ones((1, 3))}
    nodes = [
        node("Sub", ["data", "centre"], ["centred"], name="_minusscalar0"),
        node("Mul", ["centred", "factor"], ["scaled"], name="_mulscalar0"),
    ] * mxnet + [
        node(
            "ReduceMean",
            ["scaled" if mxnet else "data"],
            ["mean"],
            axes=[2, 3] if shape[1] == 3 else [1, 2],
            keepdims=0,
        ),
        node("Div", ["mean", "one"], ["fc1"]),
    ]
    inputs, outputs = (
        [onnx.helper.make_tensor_value_info(name, 1, size)] for name, size in (("data", shape), ("fc1", (1, 3)))
    )
    tensors = [onnx.numpy_helper.from_array(np.array(value, np.float32), name) for name, value in constants.items()]
    graph = onnx.helper.make_graph(nodes, "means", inputs, outputs, tensors)
    model = onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 13)])
    onnx.save(model, path, save_as_external_data=bool(external), location=external or None, size_threshold=0)
    return path


@pytest.mark.parametrize("shape", [("n", 3, 112, 112), (1, 3, 112, 112), (2, 112, 112, 3)])
def test_insightfaces_range_in_any_layout_and_batch(shape, tmp_path):
    recognizer = load_recognizer("onnx", save_model(tmp_path / "model.onnx", shape))
    assert recognizer.embed(CROPS) == pytest.approx(MEANS / 127.5 - 1, abs=1e-4)


def test_a_graph_from_mxnet_normalises_by_itself(tmp_path):
    recognizer = load_recognizer("onnx", save_model(tmp_path / "model.onnx", mxnet=True))
    assert recognizer.embed(CROPS) == pytest.approx((MEANS - 127.5) / 128, abs=1e-4)


def test_a_vendors_channels_and_range(tmp_path):
    recognizer = load_recognizer("onnx", save_model(tmp_path / "model.onnx"), channels="bgr", mean=[1, 2, 3], std=255)
    assert recognizer.embed(CROPS) == pytest.approx((MEANS[:, ::-1] - [1, 2, 3]) / 255, abs=1e-4)


def test_a_pack_gives_its_recognizer(tmp_path):
    save_model(tmp_path / "genderage.onnx", ("n", 3, 96, 96))
    with pytest.raises(MorphkitError, match=r"takes N x 3 x 112 x 112 crops.*found 0"):
        load_recognizer("onnx", tmp_path).embed(CROPS)
    model = save_model(tmp_path / "glintr100.onnx")
    assert load_recognizer("onnx", tmp_path).weight_files() == [model]


def test_tensors_beside_the_model_are_weights_too(tmp_path):
    model = save_model(tmp_path / "model.onnx", external="model.onnx.data")
    recognizer = load_recognizer("onnx", model)
    assert recognizer.weight_files() == [model, *recognizer.input_files()] == [model, tmp_path / "model.onnx.data"]
    assert recognizer.embed(CROPS).shape == (5, 3)
    with pytest.raises(MorphkitError, match=r"also needs .*tensors\.bin"):
        load_recognizer("onnx", save_model(tmp_path / "other.onnx", external="tensors.bin")).embed(CROPS)


def test_a_truncated_model(tmp_path):
    model = save_model(tmp_path / "model.onnx")
    model.write_bytes(model.read_bytes()[:100])
    with pytest.raises(MorphkitError, match=r"model\.onnx: expected an ONNX model"):
        load_recognizer("onnx", model).embed(CROPS)
