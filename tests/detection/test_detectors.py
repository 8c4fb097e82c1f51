import json
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from morphkit import MorphkitError, PhotoDetector, detect_photo
from morphkit.detection import run_detector
from morphkit.detection.backbone import Backbone
from morphkit.detection.card import Card, ModelRecord
from morphkit.detection.differential import Differential
from morphkit.detection.framing import reframe
from morphkit.detection.onnx import OnnxDetector
from morphkit.detection.texture import TextureDetector
from morphkit.detection.trained import TrainedDetector, load_trained, save_trained
from morphkit.detection.training import Classifier
from morphkit.images import write_image
from morphkit.origin import morph_origin
from tests.detection.plain import plain_texture
from tests.support import orl_photo, refusal, run

TEXTURE_FEATURES = 992


@pytest.fixture
def photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_image(tmp_path / "photo.png", orl_photo(1), {})
    return tmp_path / "photo.png"


def trained_file(path, kind="texture", size=TEXTURE_FEATURES, familiarity=None, **more):
    counts = dict.fromkeys(["subjects", "bona_fides", "warped", "morphs"], 12)
    card = Card(
        detector={"kind": kind, "settings": {}, "weights": {}},
        recognizer=None,
        portrait_size=600,
        **more,
        trained_on={"dataset": "lab", "label": "", "media": ["digital", "simulated"], "methods": ["gan"], **counts},
    )
    save_trained(
        path, TrainedDetector(card, Classifier(np.random.default_rng(0).normal(size=size) / size, 0.25), familiarity)
    )
    return path


def onnx_file(path, shape, inputs=1):
    """The mean of each channel; of the second input less the first, if there are two."""
    onnx = pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    make, names = onnx.helper, ["a", "b"][:inputs]
    nodes = [
        make.make_node("Sub" if inputs == 2 else "Identity", names[::-1], ["x"]),
        make.make_node("ReduceMean", ["x"], ["y"], axes=[2, 3] if shape[1] == 3 else [1, 2], keepdims=0),
    ]
    images = [make.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name in names]
    graph = make.make_graph(nodes, "means", images, [make.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)])
    onnx.save(make.make_model(graph, opset_imports=[make.make_opsetid("", 13)], ir_version=8), path)
    return path


def test_texture_features_against_a_plain_version():
    """Stored detectors rest on these features: if they change on purpose, raise `trained.FORMAT`."""
    rng = np.random.default_rng(0)
    # Colours whose luma is far from a half, which libraries round differently.
    colours = rng.integers(256, size=(500, 3), dtype=np.uint8)
    portraits = rng.choice(colours[np.abs(colours @ [0.299, 0.587, 0.114] % 1 - 0.5) > 0.1], (2, 480, 480))
    found = TextureDetector().features(portraits)
    assert found.shape == (2, TEXTURE_FEATURES)
    assert np.array_equal(TextureDetector().features(portraits[1:]), found[1:])
    assert found[0] == pytest.approx(plain_texture(portraits[0]), abs=1e-3)
    assert np.isfinite(TextureDetector().features(np.zeros_like(portraits))).all()


@pytest.mark.slow
def test_the_pinned_backbone_tells_a_face_from_its_blend(portraits):
    backbone = Backbone()
    try:
        backbone.weight_files()
    except MorphkitError as error:
        if "cannot fetch" not in str(error):
            raise
        pytest.skip("needs Hugging Face")
    a, b = (reframe(each.image, each.landmarks) for each in portraits[:2])
    face, shifted, blend = backbone.features(np.stack([a, np.roll(a, 1, 0), a // 2 + b // 2]))
    assert face.shape == (512,) and np.linalg.norm(face - blend) > 2 * np.linalg.norm(face - shifted)


def test_a_card_from_before_the_setting_keeps_timm_in_float32():
    assert ModelRecord(kind="timm", settings={}, weights={}).settings == {"precision": "float32"}


def test_cosine_templates_count_by_direction_alone():
    a, b = np.array([[3.0, 0]]), np.array([[0, 5.0]])
    assert Differential(recognizer="x").compare(a, b, "cosine").tolist() == [[1, -1, 1, 1]]
    assert Differential(recognizer="x").compare(a, b, "euclidean").tolist() == [[3, -5, 9, 25]]


@pytest.mark.parametrize(
    ("member", "output", "cause"),
    [("score", [0, 1.5], "score 1.5"), ("score", np.zeros((2, 2)), "one each"), ("features", [1, 2], "N x D")],
)
def test_a_users_wrong_output_is_named(member, output, cause):
    with pytest.raises(MorphkitError, match=cause):
        run_detector(type("Own", (), {member: lambda self, portraits: output})(), np.zeros(2))


@pytest.mark.parametrize("shape", [[1, 3, 64, 64], ["n", 128, 128, 3], ["n", 3, "h", "w"]])
def test_onnx_gets_the_pixels_that_its_settings_say(shape, tmp_path):
    portraits = np.zeros((2, 480, 480, 3), np.uint8)
    portraits[0, 128:384, 112:368] = (51, 102, 204)

    def score(**settings):
        return OnnxDetector(weights=onnx_file(tmp_path / "m.onnx", shape), **settings).score(portraits)

    assert score(morph_column=0) == pytest.approx([0.2, 0], abs=1e-3)
    assert score(morph_column=0, channels="bgr", mean=(-0.1, 0, 0), std=(2, 1, 1))[0] == pytest.approx(0.45, abs=1e-3)
    assert score(morph_column=2, region="head")[0] == pytest.approx(0.8 * 4 / 9, abs=0.01)
    softmax = np.exp(0.4) / np.exp([0.2, 0.4, 0.8]).sum()
    assert score(morph_column=1, logits=True) == pytest.approx([softmax, 1 / 3], abs=1e-3)
    with pytest.raises(MorphkitError, match="gives 3 numbers; set `morph_column`"):
        score()
    with pytest.raises(MorphkitError, match="for logits"):
        score(morph_column=0, mean=(1, 1, 1))


def test_onnx_with_a_live_photo_and_its_faults(photo, monkeypatch):
    model = onnx_file(photo.with_name("m.onnx"), [1, 3, 32, 32], inputs=2)
    found = detect_photo(photo, model, live=photo, differential=True, morph_column=0)
    assert (found.score, found.trained_on) == (0, None)
    with pytest.raises(MorphkitError, match="has 2 inputs"):
        detect_photo(photo, model)
    model.write_bytes(model.read_bytes()[:30])
    with pytest.raises(MorphkitError, match="not a readable ONNX model"):
        detect_photo(photo, model)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(MorphkitError, match="need onnxruntime"):
        detect_photo(photo, model)


def test_the_command_says_what_its_detector_was_trained_on(photo):
    model = trained_file(photo.with_name("d.safetensors"))
    assert "lab: 12 morphs (gan)" in (text := run("morphkit", "detect", photo, "--detector", model).stdout)
    assert "simulated (a simulation)" in text
    found = json.loads(run("morphkit", "detect", photo, "--detector", model, "--json").stdout)
    assert found["score"] == pytest.approx(float(text.split()[0]), abs=1e-4) and found["trained_on"]["dataset"] == "lab"
    assert "ships no trained detector" in refusal("detect", photo, "--detector", "texture")


def test_a_saved_detector_keeps_its_face_finder(photo, mirror):
    scores = {
        finder: detect_photo(photo, model := trained_file(photo.with_name("d.safetensors"), landmarks=finder)).score
        for finder in ("dlib", "mesh")
    }
    assert scores["dlib"] != scores["mesh"] == detect_photo(photo, model, landmarks="mesh").score
    with pytest.raises(MorphkitError, match="faces that mesh found"):
        detect_photo(photo, model, landmarks="dlib")


def test_only_pixels_count(photo):
    detector = PhotoDetector(trained_file(photo.with_name("d.safetensors")))
    write_image(photo.with_name("morph.png"), orl_photo(1), morph_origin(("a", "b"), "landmark", {}))
    assert detector.detect(photo.with_name("morph.png")).score == detector.detect(photo).score
    with pytest.raises(MorphkitError, match="takes no live photo"):
        detector.detect(photo, live=photo)
    write_image(photo, np.zeros((600, 600, 3), np.uint8), {})
    with pytest.raises(MorphkitError, match=r"photo\.png: no face found"):
        detector.detect(photo)


def test_a_file_runs_no_code_unless_it_is_trusted(photo, monkeypatch):
    monkeypatch.syspath_prepend(photo.parent)
    source = "open('ran', 'w').close()\nclass Own:\n    def features(self, x): return [[0.0, 0.0]]\n"
    photo.with_name("own_features.py").write_text(source)
    model = trained_file(photo.with_name("d.safetensors"), "own_features:Own", 2)
    with pytest.raises(MorphkitError, match="name it with --trust"):
        PhotoDetector(model)
    assert not photo.with_name("ran").exists()
    assert detect_photo(photo, model, trust=["own_features:Own"]).score == pytest.approx(1 / (1 + np.exp(-0.25)))


def test_other_files_are_refused(photo):
    model = trained_file(photo.with_name("d.safetensors"))
    tensors, whole = load_file(model), model.read_bytes()
    for data in (b"", whole[:-8], photo.read_bytes()):
        model.write_bytes(data)
        with pytest.raises(MorphkitError, match="not a whole detector"):
            load_trained(model)
    for changed, card, cause in [
        ({}, None, "not a whole detector"),
        ({}, {"morphkit_detector": "{}"}, "card is damaged"),
        ({"format": np.array([4])}, {"morphkit_detector": "{}"}, "has format 4"),
        ({"format": np.array([2]), "network.x": np.ones(1)}, {"morphkit_detector": "{}"}, "train it again"),
    ]:
        save_file(tensors | changed, model, card)
        with pytest.raises(MorphkitError, match=cause):
            load_trained(model)
    with pytest.raises(MorphkitError, match="was trained with 5"):
        detect_photo(photo, trained_file(model, size=5))
