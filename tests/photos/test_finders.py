"""Both finders at any roll, and the mesh against outside answers."""

import cv2
import numpy as np
import pytest

from morphkit import MorphkitError, compare_photos, read_image
from morphkit.errors import SampleError
from morphkit.faces.align import chip_from_points, dlib_chip
from morphkit.faces.detect import Face, find_face, locate
from morphkit.faces.found import Pyramid, transform_points, whole_view
from morphkit.faces.hog import place_landmarks
from morphkit.tables import read_own_table
from tests.support import orl_photo


@pytest.fixture(params=["dlib", "mesh"])
def finder(request):
    if request.param == "mesh":
        request.getfixturevalue("mirror")
    return request.param


@pytest.mark.parametrize("roll", [45, 90, 180, -120])
def test_a_turned_head_has_the_landmarks_of_its_upright_self(portraits, finder, roll):
    for portrait in portraits[:3]:
        upright = locate(portrait.image, finder)
        turned, back = whole_view(portrait.image, roll)
        errors = np.linalg.norm(transform_points(back, locate(turned, finder)) - upright, axis=1)
        assert errors.mean() < 0.04 * np.linalg.norm(upright[45] - upright[36])


def test_an_upside_down_face_that_passes_for_an_upright_one(finder):
    for photo in (orl_photo(4, 5), orl_photo(2)):
        landmarks = locate(photo[::-1, ::-1], finder)
        assert landmarks[8, 1] < landmarks[33, 1] < landmarks[27, 1]


@pytest.mark.parametrize("quarters", [0, 1])
def test_a_second_face_is_refused_at_the_firsts_roll(portraits, finder, quarters):
    one, other = portraits[0].image, portraits[1].image
    with pytest.raises(SampleError, match="2 faces of comparable size"):
        find_face(np.rot90(np.hstack([one, other]), quarters), finder)
    small = cv2.copyMakeBorder(cv2.resize(other, (200, 200)), 400, 0, 0, 0, cv2.BORDER_CONSTANT)
    width = np.ptp(locate(np.rot90(np.hstack([small, one]), quarters), finder), axis=0).max()
    assert width == pytest.approx(np.ptp(portraits[0].landmarks, axis=0).max(), rel=0.15)


@pytest.mark.parametrize("shape", [(200, 260), (1, 1), pytest.param((2, 300), marks=pytest.mark.slow)])
def test_noise_holds_no_face(finder, shape):
    noise = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    with pytest.raises(SampleError, match="no face"):
        find_face(cv2.GaussianBlur(noise, (0, 0), 2), finder)


@pytest.mark.slow
def test_the_mesh_meets_frlls_own_points(shared, mirror):
    """On the photos that its corrections were not fitted to."""
    rows = read_own_table(shared / "reference/faces/frll_points.csv")
    [folder], errors = mirror.glob("debruine/*/*/inst/neutral_front"), []
    for name in list(dict.fromkeys(row["photo"] for row in rows))[1::2]:
        own = [row for row in rows if row["photo"] == name]
        *points, right, left = np.array([(row["x"], row["y"]) for row in own], float)
        found = locate(read_image(folder / f"{name}.jpg"), "mesh")[[int(row["dlib"]) for row in own[:-2]]]
        errors.append(np.linalg.norm(found - points, axis=1).mean() / np.linalg.norm(right - left))
    assert len(errors) == 25 and np.mean(errors) < 0.027


def test_the_chip_made_without_dlib_is_dlibs(portraits):
    for image in (portraits[0].image, cv2.resize(portraits[1].image, (250, 250))):
        face = find_face(image)
        ours = chip_from_points(image, np.rint(place_landmarks(image, face, 5)))
        assert np.abs(ours.astype(int) - dlib_chip(image, face)).mean() < 2.5


@pytest.mark.parametrize("scale", [2, 0.6, 0.11])
def test_a_views_matrix_leads_back_to_the_photo(scale):
    ramps = np.dstack(np.meshgrid(*map(np.arange, np.float32([901, 703]))))
    view, back = Pyramid(ramps).view(np.array([440.3, 350.0]), 33, scale, (30, 20))
    np.testing.assert_allclose(view, transform_points(back, np.dstack(np.meshgrid(range(30), range(20)))), atol=0.2)
    np.testing.assert_allclose(view.mean((0, 1)), (440.3, 350), atol=0.1)


def test_a_face_survives_the_cache():
    for landmarks in (None, np.arange(136.0).reshape(68, 2)):
        again = Face.from_array(Face(np.arange(4.0), -90, landmarks).to_array())
        assert again.roll == -90 and list(again.box) == [0, 1, 2, 3] and np.array_equal(again.landmarks, landmarks)


def test_a_misspelt_finder_is_named():
    with pytest.raises(MorphkitError, match=r"^unknown landmarks 'mseh'; did you mean 'mesh'"):
        compare_photos("a.png", "b.png", landmarks="mseh")
