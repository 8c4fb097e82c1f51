from typing import get_args

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from morphkit.detection.augmentation import random_view
from morphkit.detection.conditions import CONDITIONS
from morphkit.detection.demorph import Demorph
from morphkit.detection.familiarity import Familiarity
from morphkit.detection.framing import crop, reframe, surroundings
from morphkit.detection.sharpness import Sharpness
from morphkit.detection.training import Classifier
from morphkit.faces.detect import find_face, find_landmarks
from morphkit.faces.portrait import Portrait
from morphkit.images import write_image
from morphkit.morph2d.landmark import LandmarkMorpher, morph_images
from morphkit.pipeline.detectors.synthesis import Order, StoredMorph, make_examples, mirrored
from morphkit.study.detector_settings import ConditionName, DetectionSettings
from morphkit.study.detector_trials import Training


def under(name, image):
    return CONDITIONS[name].apply(image, 1, np.random.default_rng(0))


def test_conditions_are_off_unless_set():
    assert DetectionSettings().conditions == ()
    assert DetectionSettings(conditions="all").conditions == tuple(CONDITIONS) == get_args(ConditionName)


@pytest.mark.parametrize("name", CONDITIONS)
def test_a_condition_changes_a_face_a_little(name, portraits):
    found = under(name, image := portraits[0].image)
    assert found.dtype == np.uint8 and found.shape == image.shape and np.array_equal(found, under(name, image))
    assert 0 < np.abs(found - image.astype(float)).mean() < 25


def test_conditions_are_as_described():
    image = np.random.default_rng(0).integers(80, 170, (90, 70, 3), dtype=np.uint8)
    blurred = {sigma: gaussian_filter(image.astype(float), (sigma, sigma, 0), mode="mirror") for sigma in (1, 1.5)}
    assert under("blur", image) == pytest.approx(blurred[1], abs=1)
    assert under("sharpen", image) == pytest.approx(image + 0.5 * (image - blurred[1.5]), abs=1.1)
    assert (under("noise", image) - image.astype(float)).std() == pytest.approx(4, abs=0.1)
    assert under("tone", image) == pytest.approx(127.5 + 1.2 * (255 * (image / 255) ** 0.8 - 127.5), abs=0.51)


def test_the_control_follows_sharpness(portraits):
    face = reframe(portraits[0].image, portraits[0].landmarks)
    soft, plain, sharp = Sharpness().features(np.stack([under("blur", face), face, under("sharpen", face)]))[:, 0]
    assert soft < plain < sharp


def test_demorphing_inverts_a_morph(portraits):
    a, b = portraits[:2]
    image = morph_images(a.image, b.image, a.landmarks, b.landmarks, alpha=0.4)
    left = Demorph(recognizer="x", factor=0.4).remainder(Portrait(image, 0.6 * a.landmarks + 0.4 * b.landmarks), b)
    face = np.s_[250:420, 230:370]
    errors = [np.abs(each[face] - a.image[face].astype(float)).mean() for each in (left, image)]
    assert errors[0] < errors[1] / 4
    assert np.abs(Demorph(recognizer="x").remainder(a, a) - a.image.astype(float)).max() <= 1


def test_a_mirrored_faces_landmarks_are_where_the_finder_puts_them(portraits):
    face = mirrored(portraits[0])
    assert np.linalg.norm(face.landmarks - find_landmarks(face.image, find_face(face.image)), axis=1).max() < 15
    assert mirrored(face).landmarks == pytest.approx(portraits[0].landmarks)


def test_views_follow_their_seed(portraits):
    face = surroundings(portraits[0].image, (0, 0, 480))
    views = [random_view(face, 128, np.random.default_rng(seed % 30)) for seed in range(31)]
    assert np.stack(views).shape == (31, 128, 128, 3) and len({view.tobytes() for view in views}) == 30


def test_an_example_is_framed_as_a_detector_sees_it_and_differs_from_its_warp_only_by_the_blend(portraits, tmp_path):
    files = tmp_path / "a.png", tmp_path / "b.png"
    for file, portrait in zip(files, portraits, strict=False):
        write_image(file, portrait.image, {})
        np.save(file.with_suffix(".npy"), portrait.landmarks)
    morphers = (
        LandmarkMorpher(texture=0, shape=0.2),
        LandmarkMorpher(texture=1, splice="b", alpha=0.3),
        LandmarkMorpher(),
    )
    write_image(tmp_path / "moved.png", np.roll(portraits[0].image, 30, 1), {})
    moved = StoredMorph(tmp_path / "moved.png", portraits[0].landmarks + np.array([30, 0]))
    *unblended, blended, stored = make_examples([Order(files, each) for each in (*morphers, moved)])
    assert all(np.abs(each.warp - each.morph.astype(int)).max() <= 1 for each in unblended)
    assert np.abs(blended.warp - blended.morph.astype(int)).mean() > 3
    assert np.abs(stored.morph - stored.photo.astype(int)).max() <= 1
    seen = crop(reframe(portraits[0].image, portraits[0].landmarks)[None], "inner_face")[0]
    assert np.abs(blended.photo[24:-24, 24:-24] - seen.astype(int)).mean() < 1


def test_scores_keep_their_order_far_from_the_training():
    logits = np.array([-1e5, -900, -800, -19, 0, 3, 19, 40, 41, 900, 1e5])
    scores = Classifier(np.ones(1), 0).score(logits[:, None])
    assert (np.diff(scores) > 0).all() and scores == pytest.approx(expit(logits), abs=3e-9)


def test_new_samples_are_familiar_and_shifted_ones_are_not():
    rng = np.random.default_rng(0)
    familiarity = Familiarity.of(rng.normal(5, [1, 100] * 10, (2000, 20)))
    new = rng.normal(5, [1, 100] * 10, (2000, 20))
    assert familiarity.distance(new).max() < 1 < familiarity.distance(new + np.array([12, 0] * 10)).min()


def test_features_that_stop_moving_together_are_unfamiliar():
    rng = np.random.default_rng(0)
    together = rng.normal(size=(900, 3)) @ rng.normal(size=(3, 40)) + rng.normal(0, 0.1, (900, 40))
    familiarity = Familiarity.of(together[:800])
    apart = rng.permuted(together[800:], axis=0)  # each feature keeps its own distribution
    assert familiarity.distance(together[800:]).max() < 1 < familiarity.distance(apart).min()


@pytest.mark.parametrize("name", ["digital", "digital+conditions:spliced", "digital+simulated:no-landmark"])
def test_a_trainings_name_says_which_methods_it_has(name):
    training = Training.parse(name)
    assert str(training) == name and training.has_method("spliced")
    assert training.has_method("landmark") == training.on_all_methods == (":" not in name)
