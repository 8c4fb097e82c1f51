import numpy as np
import pytest
from scipy import ndimage

from morphkit.printscan.layout import Box
from morphkit.printscan.rectify import crop
from morphkit.printscan.warp import SheetWarp


@pytest.mark.parametrize("density", [1, 1.5, 2, 2.016, 2.5, 3, 3.5, 4])
@pytest.mark.parametrize("degrees", [0.7, 91])
def test_a_crop_is_the_mean_over_each_pixel_with_no_shift_of_place_or_level(density, degrees):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).standard_normal((600, 600)), 2 * density)
    scan = np.rint(128 + 25 * noise / noise.std()).astype(np.uint8)
    cos, sin = density * np.cos(np.radians(degrees)), density * np.sin(np.radians(degrees))
    affine = np.array([[cos, -sin, 300.3], [sin, cos, 299.6]])
    y, x = (np.indices((400, 400)) + 0.5) / 4 - 50  # 4 x 4 points in each pixel
    where = np.tensordot(affine, [x, y, np.ones_like(x)], 1)[::-1] - 0.5
    expected = ndimage.map_coordinates(scan.astype(float), where).reshape(100, 4, 100, 4).mean((1, 3))
    error = crop(scan, SheetWarp((100, 100), affine), Box(-50, -50, 100, 100), (100, 100)) - expected
    assert error.std() < 0.7 and abs(error.mean()) < 0.03


@pytest.mark.parametrize("cycles_per_pixel", [0.05, 0.15, 0.25, 0.33])
@pytest.mark.parametrize("degrees", [0.7, 45, 181])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_scan_at_the_crops_resolution_keeps_its_contrast(cycles_per_pixel, degrees, dtype):
    def wave(x):
        return np.cos(2 * np.pi * cycles_per_pixel * x)

    white = np.iinfo(dtype).max
    scan = np.tile(np.rint(white * (0.5 + 0.5 * wave(np.arange(200) + 0.5))).astype(dtype), (200, 1))
    cos, sin = 1.004 * np.cos(np.radians(degrees)), 1.004 * np.sin(np.radians(degrees))
    y, x = np.indices((100, 100)) + 0.5 - 50
    expected = wave(cos * x - sin * y + 100.3)
    warp = SheetWarp((100, 100), np.array([[cos, -sin, 100.3], [sin, cos, 99.6]]))
    found = 2 * (crop(scan, warp, Box(-50, -50, 100, 100), (100, 100)) / white) - 1
    assert (found * expected).sum() / (expected**2).sum() == pytest.approx(1, abs=0.02)
    assert (found - expected).std() < 0.04
