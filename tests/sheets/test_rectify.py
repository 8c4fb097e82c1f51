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
