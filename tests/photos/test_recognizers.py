import numpy as np
import pytest

from morphkit import MorphkitError, load_recognizer, verification
from morphkit.assets import dlib_model
from morphkit.faces.align import dlib_chip
from morphkit.faces.detect import find_face
from morphkit.recognition.scores import higher_is_match, score_matrix
from tests.support import orl_photo

RESNET = dlib_model("dlib_face_recognition_resnet_model_v1")


@pytest.fixture(scope="module")
def chips():
    """Three photos each of eight subjects."""
    photos = [orl_photo(subject, photo) for subject in range(1, 9) for photo in (1, 3, 5)]
    return np.stack([dlib_chip(photo, find_face(photo, alone=False)) for photo in photos])


def test_embeddings_are_dlibs_own(chips):
    import dlib

    inputs = [
        *(chips[:6] * [1.0, 0.8, 0.6]).astype(np.uint8),
        np.random.default_rng(0).integers(256, size=(150, 150, 3), dtype=np.uint8),
    ]
    expected = dlib.face_recognition_model_v1(str(RESNET)).compute_face_descriptor(inputs)
    assert np.abs(load_recognizer("dlib").embed(np.stack(inputs)) - np.array(expected)).max() < 1e-5


@pytest.mark.parametrize(("kind", "most"), [("dlib", 2), ("densenet", 10), ("lbp", 30)])
def test_subjects_are_told_apart_whatever_the_batch(request, chips, kind, most):
    if kind == "densenet":
        request.getfixturevalue("mirror")
    recognizer = load_recognizer(kind)
    templates = recognizer.embed(chips)
    scores, subjects = score_matrix(templates, templates, recognizer.metric), np.arange(24) // 3
    same, upper = subjects[:, None] == subjects, np.triu(np.ones((24, 24), bool), 1)
    higher = higher_is_match(recognizer.metric)
    assert verification(scores[same & upper], scores[~same & upper], higher_is_match=higher).eer < most
    assert (recognizer.embed(chips[:4:-1]) == templates[:4:-1]).all()
    assert (recognizer.embed(chips[7:8]) == templates[7]).all()
    assert recognizer.embed(chips[:0]).shape == (0, templates.shape[1])


@pytest.mark.cuda
def test_cuda_agrees_with_the_cpu(monkeypatch):
    chips = np.random.default_rng(0).integers(256, size=(200, 150, 150, 3), dtype=np.uint8)
    on_gpu = load_recognizer("dlib").embed(chips)
    monkeypatch.setenv("MORPHKIT_DEVICE", "cpu")
    assert np.abs(on_gpu - load_recognizer("dlib").embed(chips)).max() < 1e-5


def test_scores_are_scipys():
    from scipy.spatial.distance import cdist

    a, b = np.random.default_rng(0).normal(size=(2, 5, 16))
    np.testing.assert_allclose(score_matrix(a, b, "euclidean"), cdist(a, b), rtol=1e-6)
    np.testing.assert_allclose(score_matrix(a, b, "cosine"), 1 - cdist(a, b, "cosine"), atol=1e-7)
    assert (score_matrix(a, a, "euclidean").diagonal() == 0).all()


def test_wrong_weights_and_crops_are_refused(tmp_path, chips):
    (tmp_path / "cut.dat").write_bytes(RESNET.read_bytes()[:-20_000])
    for kind, weights in (("dlib", tmp_path / "cut.dat"), ("densenet", RESNET)):
        with pytest.raises(MorphkitError, match=f"{weights.name}: not a whole"):
            load_recognizer(kind, weights).embed(chips)
    with pytest.raises(MorphkitError, match="150 x 150"):
        load_recognizer("dlib").embed(chips[:, :112, :112])
