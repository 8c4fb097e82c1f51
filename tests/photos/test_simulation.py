import numpy as np
import pytest

from morphkit.printscan.simulate import SimulatedMedium

PERFECT = {"printer_blur": 0, "scanner_blur": 0, "edge_noise": 0, "dark_noise": 0, "tone": (0, 255)}


def apply(image, seed=0, **settings):
    return SimulatedMedium(**settings).apply(image, np.random.default_rng(seed))


def test_the_seed_sets_the_noise(portraits):
    image = portraits[0].image
    assert (apply(image) == apply(image)).all() and (apply(image) != apply(image, 1)).mean() > 0.02
    assert (apply(image, **PERFECT) == image).all()


@pytest.mark.parametrize(("level", "expected"), [(0, 30), (60, 77.3), (128, 146), (255, 231.1)])
def test_the_default_tone_curve(level, expected):
    assert apply(np.full((600, 600, 3), level, np.uint8)).mean() == pytest.approx(expected, abs=0.6)


@pytest.mark.parametrize("side", [600, 1200])
def test_blurs_add_up_and_grow_with_the_image(side):
    edge = np.zeros((side, side, 3), np.uint8)
    edge[:, side // 2 :] = 255
    slope = np.diff(apply(edge, **PERFECT | {"printer_blur": 3, "scanner_blur": 4})[9, :, 0].astype(float))
    assert np.sqrt(np.cov(np.arange(side - 1), aweights=slope, ddof=0)) == pytest.approx(side / 120, rel=0.04)
