import numpy as np
import pytest

from morphkit.printscan.warp import SheetWarp


def test_a_fit_recovers_ripples_and_stretch_from_shifts_seen_along_one_direction_each():
    rng, size = np.random.default_rng(0), (2216, 2920)

    def shifts(points):
        x, y = points.T
        return np.column_stack([np.sin(y / 150) + x * y / 4e6, np.cos(y / 90) - x / 1500])

    points, angles = rng.random((6000, 2)) * size, rng.uniform(0, np.pi, 6000)
    across_edges = np.column_stack([np.cos(angles), np.sin(angles)])
    precision = 400 * across_edges[:, :, None] * across_edges[:, None, :]
    plain = SheetWarp(size, np.array([[2, 0.02, 5], [-0.02, 2, 7]]))
    warp = plain.fitted(points, precision, np.einsum("nij,nj->ni", precision, shifts(points)))
    others = rng.random((500, 2)) * size
    assert warp.shifts(others) == pytest.approx(shifts(others), abs=0.05)
