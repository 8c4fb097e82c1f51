import numpy as np
import pytest

from morphkit import MorphkitError, morph_images
from morphkit.faces.warp import TriangleWarp, resample


def noise(seed, shape=(90, 120, 3)):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def awkward_points(seed):
    """On the border, beyond it, doubled and in line."""
    rng = np.random.default_rng(seed)
    points = rng.uniform(-40, 160, (30, 2)).round(seed % 3)
    return np.concatenate([points, points[:2], [(0, 0), (119, 89), (0, 40), (60, 0), (30, 30), (40, 40), (50, 50)]])


@pytest.mark.parametrize("seed", range(12))
def test_a_morph_with_itself_and_the_ends_of_alpha(seed):
    a, b, points_a, points_b = noise(seed), noise(seed + 1), awkward_points(seed), awkward_points(seed + 50)
    assert (morph_images(a, a, points_a, points_a, alpha=0.37) == a).all()
    assert (morph_images(a, b, points_a, points_b, alpha=0) == a).all()
    assert (morph_images(a, b, points_a, points_b, alpha=1) == b).all()


@pytest.mark.parametrize("seed", range(12))
def test_no_pixel_is_left_out(seed):
    from scipy.interpolate import LinearNDInterpolator

    rng = np.random.default_rng(seed)
    target = np.concatenate([rng.uniform(-20, 140, (25, 2)), [(-21, -21), (141, 141)]])
    source = np.clip(target + rng.normal(0, 4, target.shape), -21, 141)
    frame = [(x, y) for x in (-22, 60, 142) for y in (-22, 60, 142) if (x, y) != (60, 60)]
    expected = LinearNDInterpolator([*target, *frame], [*source, *frame])(*np.meshgrid(range(120), range(90)))
    warp = TriangleWarp((90, 120), target, [source])
    np.testing.assert_allclose(np.moveaxis(warp.maps()[0], 0, 2), expected, atol=1e-3)
    noise = rng.integers(256, size=(90, 120, 4), dtype=np.uint8)
    bands = [warp.band([noise], np.s_[top : top + 7])[0] for top in range(0, 90, 7)]
    np.testing.assert_array_equal(np.concatenate(bands), resample(noise, warp.maps()[0]))
    white = np.full((90, 120, 3), 255, np.uint8)
    assert (morph_images(white, white, awkward_points(seed), awkward_points(seed + 50)) == 255).all()


def test_shape_and_texture_are_separate():
    corners = np.array([(20, 20), (60, 20), (20, 60), (60, 60)])
    a, b = np.zeros((2, 90, 120, 3), np.uint8)
    a[40, 40], b[40, 60] = 200, 100
    morph = morph_images(a, b, corners, corners + np.array([20, 0]), shape=0.25, texture=0.8)
    assert np.argwhere(morph[..., 0]).tolist() == [[40, 45]] and morph[40, 45, 0] == 120


def test_splicing_keeps_one_contributors_surroundings(portraits):
    a, b = portraits[:2]
    arguments = a.image, b.image, a.landmarks, b.landmarks
    spliced, whole = morph_images(*arguments, splice="b"), morph_images(*arguments)
    assert (spliced[:150] == morph_images(*arguments, texture=1)[:150]).all()
    assert np.ptp(spliced[280:380, 260:340].astype(int) - whole[280:380, 260:340]) <= 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"b": noise(0, (9, 9, 3))}, "of one size"),
        ({"a": noise(0) / 255}, "uint8"),
        ({"landmarks_b": np.zeros((3, 2))}, "N x 2"),
        ({"landmarks_a": np.full((4, 2), np.nan)}, "finite"),
        ({"alpha": 50}, "between 0 and 1"),
    ],
)
def test_bad_arguments(change, cause):
    good = {"a": noise(0), "b": noise(1), "landmarks_a": np.ones((4, 2)), "landmarks_b": np.ones((4, 2))}
    with pytest.raises(MorphkitError, match=cause):
        morph_images(**good | change)


@pytest.mark.parametrize("splice", [None, "a", "b"])
@pytest.mark.parametrize("rows", [1, 7, 89])
def test_bands_leave_no_seam(monkeypatch, rows, splice):
    rng = np.random.default_rng(rows)
    a, b = rng.integers(256, size=(2, 90, 120, 3), dtype=np.uint8)
    points = rng.uniform(10, 80, (2, 20, 2))
    whole = morph_images(a, b, *points, alpha=0.3, splice=splice)
    monkeypatch.setattr("morphkit.morph2d.landmark._BAND_PIXELS", 120 * rows)
    np.testing.assert_array_equal(morph_images(np.asfortranarray(a), b, *points, alpha=0.3, splice=splice), whole)
