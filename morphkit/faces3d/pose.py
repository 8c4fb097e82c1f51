"""A face's pose, and refining it by fitting the mean face to its points."""

from dataclasses import dataclass
from functools import cache

import numba
import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from morphkit.clouds import Array
from morphkit.faces3d.sculpted import face_depth, steadiness

_HALF_MM, _CELL_MM = 64, 8  # the window round the nose tip in which the fit is made, and judged by cells
_FAR_MM = 25
_EMPTY_CELL_MM = 3.0


@dataclass(frozen=True)
class Pose:
    """The move from a file's frame to the face's: millimetres, the nose tip near the origin, +y up and +z out."""

    linear: Array  # a rotation times a scale
    shift: Array

    def apply(self, points: Array) -> Array:
        return points @ self.linear.T + self.shift

    def undo(self, points: Array) -> Array:
        return (points - self.shift) @ np.linalg.inv(self.linear).T

    @property
    def scale(self) -> float:
        return float(np.linalg.norm(self.linear[0]))


IN_PLACE = Pose(np.eye(3), np.zeros(3))


@cache
def _template(steady: bool) -> Array:
    """The mean face's z, normal and weight, for each millimetre of y + 8 and of x, from -64."""
    x = np.arange(-_HALF_MM, _HALF_MM + 1.0)
    y = x[:, None] + _CELL_MM
    z = face_depth(x, y[:, 0])
    slope_y, slope_x = np.gradient(z)
    normals = np.stack([-slope_x, -slope_y, np.ones_like(z)], axis=-1)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    weight = steadiness(x, y) if steady else (x / 54) ** 2 + ((y - 10) / 62) ** 2 < 1
    return np.dstack([z, normals, weight])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _linearise(points: Array, poses: Array, template: Array, width: float, sums: Array, cells: Array) -> None:
    """For each 3 x 4 pose: the 7 x 8 sums of a robust point-to-plane fit, and each cell's residual and weight."""
    row = np.empty(8)
    for h in range(len(poses)):
        m = poses[h]
        for px, py, pz in points:
            x = m[0, 0] * px + m[0, 1] * py + m[0, 2] * pz + m[0, 3]
            y = m[1, 0] * px + m[1, 1] * py + m[1, 2] * pz + m[1, 3]
            if not (abs(x) < _HALF_MM - 1 and abs(y - _CELL_MM) < _HALF_MM - 1):
                continue
            i, j = int(y - _CELL_MM + _HALF_MM + 0.5), int(x + _HALF_MM + 0.5)
            z = m[2, 0] * px + m[2, 1] * py + m[2, 2] * pz + m[2, 3]
            nx, ny, nz = template[i, j, 1], template[i, j, 2], template[i, j, 3]
            residual = nx * (x + _HALF_MM - j) + ny * (y - _CELL_MM + _HALF_MM - i) + nz * (z - template[i, j, 0])
            if template[i, j, 4] == 0 or abs(residual) > _FAR_MM:
                continue
            weight = template[i, j, 4] / (1 + (residual / (2 * width)) ** 2) ** 2
            cells[h, i // _CELL_MM, j // _CELL_MM, 0] += weight * residual
            cells[h, i // _CELL_MM, j // _CELL_MM, 1] += weight
            row[0], row[1], row[2] = y * nz - z * ny, z * nx - x * nz, x * ny - y * nx
            row[3], row[4], row[5], row[6], row[7] = nx, ny, nz, x * nx + y * ny + z * nz - residual, residual
            for a in range(7):
                for b in range(8):
                    sums[h, a, b] += weight * row[a] * row[b]


def _misfits(cells: Array) -> Array:
    """The RMS of the residual's relief, in mm. Faces differ in their broad curves but share their relief.

    What is lopsided counts thrice, which tells a nose from an ear.
    """
    judged = _template(False)[_CELL_MM // 2 : -1 : _CELL_MM, _CELL_MM // 2 : -1 : _CELL_MM, 4] > 0
    filled, residuals = cells[..., 1] > 0, cells[..., 0] / cells[..., 1].clip(min=1e-12)
    broad, cover = (gaussian_filter(each, (0, 1.5, 1.5), mode="constant") for each in (residuals, 1.0 * filled))
    relief = np.where(filled, residuals - 0.9 * broad / cover.clip(min=1e-12), _EMPTY_CELL_MM)
    lopsided = np.where(filled & filled[..., ::-1], relief - relief[..., ::-1], 0) / 2
    return np.sqrt((relief**2 + 2 * lopsided**2)[:, judged].mean(1))


def refine(points: Array, poses: Array, widths: Array, *, steady: bool, scaled: bool) -> tuple[Array, Array]:
    """Gauss-Newton steps on H x 3 x 4 poses, one for each robust width in mm. Returns them with their misfits."""
    template, free = _template(steady), 7 if scaled else 6
    points, poses = np.ascontiguousarray(points), poses.copy()
    for width in widths:
        sums, cells = np.zeros((len(poses), 7, 8)), np.zeros((len(poses), *[2 * _HALF_MM // _CELL_MM] * 2, 2))
        _linearise(points, poses, template, float(width), sums, cells)
        damping = np.diag([400, 400, 400, 0.2, 0.2, 0.2, 2000])[:free, :free]
        step = -np.linalg.solve(sums[:, :free, :free] + damping, sums[:, :free, 7:])[..., 0]
        growth = np.exp(step[:, 6:, None].clip(-0.1, 0.1)) if scaled else 1
        poses = growth * Rotation.from_rotvec(step[:, :3]).as_matrix() @ poses
        poses[:, :, 3] += step[:, 3:6]
    return poses, _misfits(cells)


def settle(points: Array) -> Pose:
    """The rigid move that puts an evenly sampled face, nearly in place, exactly there. A smile hardly changes it."""
    start = np.eye(4)[None, :3]
    widths = np.concatenate([np.geomspace(8, 3, 6), [3] * 10])
    [pose], _ = refine(points[:: len(points) // 8000 + 1], start, widths, steady=True, scaled=False)
    return Pose(pose[:, :3], pose[:, 3])
