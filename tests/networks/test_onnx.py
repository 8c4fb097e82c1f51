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
    with pytest.raises(MorphkitError, match=r"genderage\.onnx: not a recogniser"):
        load_recognizer("onnx", tmp_path).embed(CROPS)
    save_model(tmp_path / "2d106det.onnx", ("n", 3, 192, 192))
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


def save_steps(path, steps=(), shape=("n", 3, 112, 112), outputs=("template",)):
    """It applies the steps, which have no names, and gives each channel's mean four times over."""
    node, tensor, nodes = onnx.helper.make_node, onnx.numpy_helper.from_array, []
    for at, (kind, *values) in enumerate(steps):
        names = [f"k{at}.{place}" for place in range(len(values))]
        nodes += [
            node("Constant", [], [name], value=tensor(np.float32(value)))
            for name, value in zip(names, values, strict=True)
        ]
        nodes.append(node(kind, [f"x{at}", *names], [f"x{at + 1}"]))
    nodes += [
        node("ReduceMean", [f"x{len(steps)}"], ["mean"], axes=[2, 3], keepdims=0),
        node("Concat", ["mean"] * (12 // shape[1]), ["template"], axis=1),
        node("ReduceL2", ["template"], ["norm"], axes=[1]),
        node("Div", ["template", "norm"], ["unit"]),
        node("Concat", ["template"] * 2, ["logits"], axis=1),
    ]
    ends = [onnx.helper.make_tensor_value_info(name, 1, None) for name in outputs]
    graph = onnx.helper.make_graph(nodes, "steps", [onnx.helper.make_tensor_value_info("x0", 1, shape)], ends)
    onnx.save(onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 13)]), path)
    return path


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([("Sub", 127.5)], MEANS - 127.5),
        ([("Identity",), ("Div", 255)], MEANS / 255),
        ([("Mul", 1 / 127.5), ("Add", -1)], MEANS / 127.5 - 1),
        ([("Sub", 0.45), ("Div", 0.22)], (MEANS / 255 - 0.45) / 0.22),
        ([("BatchNormalization", [1] * 3, [0] * 3, [120] * 3, [3600] * 3)], (MEANS - 120) / 60),
        ([("BatchNormalization", [1] * 3, [0] * 3, [0.1] * 3, [0.25] * 3)], (MEANS / 127.5 - 1.1) / 0.5),
    ],
)
def test_a_graph_that_normalises_gets_the_range_that_it_expects(tmp_path, steps, expected):
    found = load_recognizer("onnx", save_steps(tmp_path / "model.onnx", steps)).embed(CROPS)
    assert found[:, :3] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("size", [(160, 160), (64, 64), (112, 96)])
def test_any_input_size(tmp_path, size):
    found = load_recognizer("onnx", save_steps(tmp_path / "model.onnx", shape=("n", 3, *size))).embed(CROPS)
    seen = CROPS[:, :, 8:-8].mean((1, 2)) if size == (112, 96) else MEANS
    assert found[:, :3] == pytest.approx(seen / 127.5 - 1, abs=5e-3)


def test_a_grey_model(tmp_path):
    found = load_recognizer("onnx", save_steps(tmp_path / "model.onnx", shape=(1, 1, 112, 112))).embed(CROPS)
    assert found[:, 0] == pytest.approx(MEANS @ [0.299, 0.587, 0.114] / 127.5 - 1, abs=5e-3)


def test_the_template_among_several_outputs(tmp_path):
    expected = pytest.approx(np.tile(MEANS / 127.5 - 1, 4), abs=1e-4)
    path = save_steps(tmp_path / "model.onnx", outputs=("norm", "template", "unit"))
    assert load_recognizer("onnx", path).embed(CROPS) == expected
    save_steps(path, outputs=("logits", "template"))
    with pytest.raises(MorphkitError, match=r"set `output`.*logits, template"):
        load_recognizer("onnx", path).embed(CROPS)
    assert load_recognizer("onnx", path, output="template").embed(CROPS) == expected
