import numpy as np
import pytest

from morphkit import MorphkitError, load_recognizer
from morphkit.recognition.scores import score_matrix


@pytest.fixture
def answers(shared, mirror):
    return np.load(shared / "reference/faces/sface.npz")


@pytest.mark.parametrize(
    ("precision", "least"),
    [("float32", 0.99999), ("bfloat16", 0.999), pytest.param("float16", 0.999, marks=pytest.mark.slow)],
)
def test_templates_are_opencvs_whatever_the_batch(answers, precision, least):
    sface, crops = load_recognizer("sface", precision=precision), answers["crops"]
    templates = sface.embed(crops)
    assert score_matrix(templates, answers["crop_embeddings"], "cosine").diagonal().min() >= least
    assert (sface.embed(crops[2:3]) == templates[2]).all() and sface.embed(crops[:0]).shape == (0, 128)


def test_other_files_are_refused_by_name(answers, mirror, tmp_path):
    [whole], [yunet] = load_recognizer("sface").weight_files(), mirror.glob("ShiqiYu/*/*/onnx/*.onnx")
    pointer = b"version https://git-lfs.github.com/spec/v1\n"
    for data in (b"", pointer, whole.read_bytes()[:-5000], yunet.read_bytes()):
        (tmp_path / "other.onnx").write_bytes(data)
        with pytest.raises(MorphkitError, match=r"other\.onnx: expected OpenCV's SFace"):
            load_recognizer("sface", tmp_path / "other.onnx").embed(answers["crops"])


@pytest.mark.cuda
def test_cuda_meets_opencv(answers):
    templates = load_recognizer("sface").embed(answers["crops"])
    np.testing.assert_allclose(templates, answers["crop_embeddings"], atol=1e-4)
