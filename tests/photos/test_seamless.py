from itertools import pairwise

import cv2
import numpy as np
import pytest

from morphkit import MorphkitError, load_recognizer, morph_images, read_image
from morphkit.faces.align import crop_face
from morphkit.faces.detect import find_face
from morphkit.faces.portrait import Portrait, frame_portrait, make_portrait
from morphkit.faces.skin import face_outline, polygon
from morphkit.morph2d.seamless import SeamlessMorpher
from morphkit.recognition.scores import score_matrix

morph = SeamlessMorpher().morph


def difference(one, other):
    return np.abs(one.astype(int) - other).max(2)


def test_the_host_is_kept_whole_at_its_end_and_either_can_be_the_host(portraits):
    a, b = portraits[:2]
    assert difference(SeamlessMorpher(alpha=0).morph(a, b), a.image).max() <= 1
    assert (SeamlessMorpher(alpha=0.75, splice="b").morph(b, a) == SeamlessMorpher(alpha=0.25).morph(a, b)).all()


def test_nothing_of_the_guest_is_outside_the_face(portraits):
    a, b = portraits[:2]
    outside = polygon(a.image.shape, face_outline((a.landmarks + b.landmarks) / 2), grown=14) == 0
    changed = difference(morph(a, b), morph_images(a.image, b.image, a.landmarks, b.landmarks, texture=0))
    assert changed[outside].max() <= 1 and changed[~outside].mean() > 4


def test_the_guests_fringe_leaves_no_mark(portraits):
    host = portraits[0]
    left, right, brows = (round(each) for each in (*host.landmarks[[19, 24], 0], host.landmarks[17:27, 1].min()))
    fringed = host.image.copy()
    fringed[: brows - 25, left:right] = 30
    changed = difference(morph(host, Portrait(fringed, host.landmarks)), morph(host, host))
    assert np.percentile(changed[: brows - 25, left:right], 99) <= 4


def test_darker_skin_leaves_no_seam(portraits):
    host = portraits[0]
    darker = Portrait((host.image * (0.55, 0.45, 0.4)).astype(np.uint8), host.landmarks)
    cheeks = polygon(host.image.shape, host.landmarks[[2, 31, 48, 4]], host.landmarks[[14, 35, 54, 12]]) > 0
    assert difference(morph(host, darker), host.image)[cheeks].mean() < 5


def test_features_that_the_landmarks_miss_are_not_doubled(portraits):
    host = portraits[0]
    moved = [Portrait(np.roll(host.image, pixels, axis=1), host.landmarks) for pixels in (-3, 3)]
    eyes = polygon(host.image.shape, host.landmarks[36:42], host.landmarks[42:48], grown=6) > 0
    plain = cv2.addWeighted(moved[0].image, 0.5, moved[1].image, 0.5, 0)
    assert difference(morph(*moved), morph(host, host))[eyes].mean() < 0.5 * difference(plain, host.image)[eyes].mean()


@pytest.mark.parametrize("size", [200, 1300])
def test_the_size_changes_only_the_resolution(portraits, size):
    resized = morph(*(frame_portrait(each.image, each.landmarks, size) for each in portraits[:2]))
    small = [cv2.resize(each, (100, 100), interpolation=cv2.INTER_AREA) for each in (resized, morph(*portraits[:2]))]
    assert resized.shape == (size, size, 3) and difference(*small).mean() < 1


def test_odd_landmarks_give_an_image_or_a_clear_error(portraits):
    a, b = portraits[:2]
    for landmarks in (a.landmarks + 280, a.landmarks - 900, a.landmarks * 0, a.landmarks * 3):
        assert morph(Portrait(a.image, landmarks), Portrait(b.image, landmarks)).shape == a.image.shape
    with pytest.raises(MorphkitError, match="68 landmarks"):
        morph(Portrait(a.image, a.landmarks[:5]), Portrait(b.image, b.landmarks[:5]))


@pytest.mark.slow
def test_sface_finds_it_about_as_near_to_both(mirror):
    [folder], sface = mirror.glob("debruine/*/*/inst/neutral_front"), load_recognizer("sface")
    people = [make_portrait(read_image(path)) for path in sorted(folder.iterdir())[1:51:3]]

    def embed(images):
        return sface.embed(np.stack([crop_face(image, find_face(image, alone=False), "arcface") for image in images]))

    scores = score_matrix(
        embed(morph(*pair) for pair in pairwise(people)), embed(each.image for each in people), "cosine"
    )
    to_host, to_guest = scores.diagonal(), scores.diagonal(1)
    assert abs(to_host.mean() - to_guest.mean()) < 0.1 and min(*to_host, *to_guest) > 0.363  # OpenCV's
