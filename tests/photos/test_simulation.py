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
def test_the_harsh_tone_curve(level, expected):
    assert apply(np.full((600, 600, 3), level, np.uint8), preset="harsh").mean() == pytest.approx(expected, abs=0.6)


@pytest.mark.parametrize("side", [600, 1200])
def test_blurs_add_up_and_grow_with_the_image(side):
    edge = np.zeros((side, side, 3), np.uint8)
    edge[:, side // 2 :] = 255
    slope = np.diff(apply(edge, **PERFECT | {"printer_blur": 3, "scanner_blur": 4})[9, :, 0].astype(float))
    assert np.sqrt(np.cov(np.arange(side - 1), aweights=slope, ddof=0)) == pytest.approx(side / 120, rel=0.04)


def test_the_default_keeps_lashes_catchlights_and_tone():
    image = np.full((600, 600, 3), 150, np.uint8)
    image[:, 100], image[300:302, 300:302] = 30, 255  # a lash, and a catchlight
    mild, harsh = (apply(image, **settings).astype(float) for settings in ({}, {"preset": "harsh"}))
    lash = [(each[:, 110].mean() - each[:, 100].mean()) / 120 for each in (mild, harsh)]
    assert lash[0] > 0.6 and lash[1] < 0.25 and mild[300:302, 300:302].mean() > 215
    assert mild[400:, 200:].mean() == pytest.approx(150, abs=1.5) and 1 < mild[400:, 200:].std() < 3


def test_ink_shows_its_dots_in_the_mid_tones_only():
    spread = [apply(np.full((200, 200, 3), level, np.uint8), **PERFECT, ink_texture=6).std() for level in (0, 128, 255)]
    assert spread == pytest.approx([0, 6, 0], abs=0.1)


def test_a_setting_changes_only_its_part_of_a_preset():
    for preset in ({}, {"preset": "harsh"}):
        changed, plain = SimulatedMedium(**preset, scanner_blur=3), SimulatedMedium(**preset)
        assert changed.model_dump() == plain.model_dump() | {"scanner_blur": 3}
        assert SimulatedMedium(**plain.model_dump()).model_dump() == plain.model_dump()


def test_a_fitted_entry_takes_nothing_from_the_mild_preset():
    fitted = {
        "printer_blur": 1,
        "scanner_blur": 1,
        "edge_noise": 0.1,
        "dark_noise": 0,
        "tone": [9, 240],
        "grain": [1, 2],
    }
    assert SimulatedMedium(**fitted).model_dump() == SimulatedMedium(**fitted, preset="harsh").model_dump()
    assert SimulatedMedium(**fitted).ink_texture == 0
