import cv2
import numpy as np
import pytest

from morphkit.errors import SampleError
from morphkit.faces.align import fit_similarity, five_points, transform_points
from morphkit.faces.detect import find_face
from morphkit.faces.patterns import pattern_histograms
from morphkit.faces.portrait import frame_portrait, make_portrait
from tests.support import orl_photo


def test_similarity_is_scikit_images():
    from skimage.transform import estimate_transform

    source, target = np.random.default_rng(0).normal(size=(2, 5, 2))
    np.testing.assert_allclose(
        fit_similarity(source, target), estimate_transform("similarity", source, target).params[:2]
    )


@pytest.mark.parametrize(("degrees", "scale"), [(12, 2.5), (-8, 0.6)])
def test_a_turned_and_scaled_photo_gives_the_same_portrait(portraits, degrees, scale):
    original = portraits[0]
    matrix = cv2.getRotationMatrix2D((300, 300), degrees, scale) + np.array([[0, 0, 600], [0, 0, 500]])
    photo = cv2.warpAffine(original.image, matrix, (1900, 1700), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    known = frame_portrait(photo, transform_points(matrix, original.landmarks))
    np.testing.assert_allclose(known.landmarks, original.landmarks, atol=1e-6)
    assert np.abs(known.image.astype(int) - original.image).mean() < 0.5
    eyes = five_points(make_portrait(photo).landmarks)[:2]
    assert eyes[0, 1] == pytest.approx(eyes[1, 1]) and np.abs(eyes - five_points(original.landmarks)[:2]).max() < 4


def test_a_tight_photo_is_padded_with_one_colour():
    image = make_portrait(orl_photo(1), 400).image
    assert image.shape == (400, 400, 3)
    assert len(np.unique(np.concatenate([image[:, :30], image[:, -30:]]).reshape(-1, 3), axis=0)) == 1


def test_no_face_and_rival_faces(portraits):
    with pytest.raises(SampleError, match="no face"):
        find_face(np.full((300, 400, 3), 128, np.uint8))
    with pytest.raises(SampleError, match="no face"):
        find_face(np.zeros((1, 5000, 3), np.uint8))
    one, other = portraits[0].image, portraits[1].image
    for scale, rival in ((1, True), (0.8, True), (0.35, False)):
        second = np.zeros_like(other)
        second[: round(600 * scale), : round(600 * scale)] = cv2.resize(other, None, fx=scale, fy=scale)
        for pair, left in ((np.hstack([one, second]), 0), (np.hstack([second, one]), 600)):
            if rival:
                with pytest.raises(SampleError, match="2 faces of comparable size"):
                    find_face(pair)
            else:
                assert left < find_face(pair).box[0] < left + 300


def test_patterns_ignore_brightness_and_count_each_pixel_once():
    image = np.random.default_rng(0).integers(100, size=(30, 30), dtype=np.uint8)
    histograms = pattern_histograms(image, cells=2)
    assert histograms.shape == (4, 59) and np.allclose(histograms.sum(1), 1)
    assert (histograms == pattern_histograms(2 * image + 9, cells=2)).all()
    assert pattern_histograms(np.zeros((9, 9), np.uint8))[0, 57] == 1  # all eight bits: the last uniform pattern


@pytest.mark.parametrize("saved", ["whole", "truncated", "unwritable"])
def test_the_saved_detector_is_dlibs_own(portraits, tmp_path, monkeypatch, saved):
    import dlib

    from morphkit.faces.hog import _detector

    monkeypatch.setenv("MORPHKIT_DOWNLOADS", str(folder := tmp_path / "downloads"))
    if saved == "unwritable":
        folder.touch()
    _detector.__wrapped__()
    if saved == "truncated":
        [file] = folder.iterdir()
        file.write_bytes(file.read_bytes()[:70_000])
    boxes, confidences, _ = _detector.__wrapped__().run(portraits[0].image)
    expected = dlib.get_frontal_face_detector().run(portraits[0].image)
    assert (list(boxes), confidences) == (list(expected[0]), expected[1]) and len(boxes) == 1
