"""Finding a face in a scan by its shape alone, at any pose and in any unit, by fitting the mean face to it."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.sparse import coo_array
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from morphkit.clouds import voxel_numbers
from morphkit.errors import SampleError
from morphkit.faces.sculpted import face_depth

Array = NDArray[Any]

Unit = Literal["um", "mm", "cm", "in", "m"]
UNITS_MM = {"um": 0.001, "mm": 1.0, "cm": 10.0, "in": 25.4, "m": 1000.0}
_UNIT_SLACK = 1.4  # a face this much larger or smaller than the mean is still taken at its size
_RADII_MM = (42, 55, 72, 94, 122, 160, 210, 275)  # RMS radii to try: from a tight face to a bust
_NOSES, _ROLLS = 6, 10
_HALF_MM, _CELL_MM = 64, 8  # the window round the nose tip in which the fit is made, and judged by cells
_FAR_MM = 25
_EMPTY_CELL_MM = 3.0
_FACE_MISFIT_MM = 2.2  # faces measure about 1.2; the back of a head, from 2.3


@dataclass(frozen=True)
class Pose:
    """From a scan's frame to the face's: millimetres, the nose tip near the origin, +y up and +z out."""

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


def steadiness(x: Array, y: Array) -> Array:
    """From 1 on the forehead, nose and eye sockets to 0 on what a smile moves and at the face's edge."""
    inside = 1 - (x / 62) ** 4 - (np.abs(y - 15) / 62) ** 4
    above_the_smile = (y + 28 - 0.6 * np.abs(x)) / 12
    return inside.clip(0, 1) * above_the_smile.clip(0, 1)


@cache
def _template(steady: bool) -> Array:
    """By millimetre of y + 8 and x, from -64: the mean face's z, its normal, and the weight of the place."""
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


def _refine(points: Array, poses: Array, widths: Array, *, steady: bool, scaled: bool) -> tuple[Array, Array]:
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


def _thinned(points: Array, side: float) -> Array:
    return points[np.unique(voxel_numbers(points, side), return_index=True)[1]]


def _noses(points: Array) -> list[tuple[Array, Array]]:
    """The places that stand out most from the 40 mm round them, each with its outward direction."""
    coarse = _thinned(points, 8)
    near = KDTree(coarse).query_pairs(40, output_type="ndarray")
    links = coo_array((np.ones(len(near)), near.T), shape=(len(coarse),) * 2)
    powers = np.column_stack([np.ones(len(coarse)), coarse, (coarse[:, :, None] * coarse[:, None]).reshape(-1, 9)])
    moments = powers + links @ powers + links.T @ powers
    means, squares = moments[:, 1:4] / moments[:, :1], moments[:, 4:].reshape(-1, 3, 3) / moments[:, :1, None]
    normals = np.linalg.eigh(squares - means[:, :, None] * means[:, None]).eigenvectors[..., 0]
    heights = ((coarse - means) * normals).sum(1)
    rank, found = np.abs(heights), []
    for _ in range(_NOSES):
        at = rank.argmax()
        found.append((coarse[at], normals[at] * np.copysign(1, heights[at])))
        rank[np.linalg.norm(coarse - coarse[at], axis=1) < 25] = -1
    return found


def _guesses(points: Array) -> tuple[Array, Array]:
    """For each likely nose in a cloud that may be in millimetres, the best pose and its misfit."""
    rolls = Rotation.from_rotvec(np.arange(_ROLLS)[:, None] * (0, 0, 2 * np.pi / _ROLLS))
    points, found = _thinned(points, 5.5), []
    for tip, outward in _noses(points):
        turns = (rolls * Rotation.align_vectors([0, 0, 1], outward)[0]).as_matrix()
        near = points[np.linalg.norm(points - tip, axis=1) < 88]
        start = np.dstack([turns, -turns @ tip])
        poses, misfits = _refine(near, start, np.geomspace(6, 3, 7), steady=False, scaled=True)
        found.append((poses[misfits.argmin()], misfits.min()))
    return np.array([pose for pose, _ in found]), np.array([misfit for _, misfit in found])


def search(points: Array) -> tuple[Pose, float]:
    """The pose in which a cloud without stray points is most like the mean face, and the misfit in mm."""
    centre = points.mean(0)
    radius = np.sqrt(points.var(0).sum())
    unit_cloud = _thinned((points - centre) / radius, 1 / 80)
    guesses = [_guesses(unit_cloud * size) for size in _RADII_MM]
    poses = np.concatenate([each * (size, size, size, 1) for (each, _), size in zip(guesses, _RADII_MM, strict=True)])
    best = np.argsort(np.concatenate([misfits for _, misfits in guesses]), kind="stable")[:10]
    poses, misfits = _refine(unit_cloud, poses[best], np.geomspace(4, 2.5, 14), steady=False, scaled=True)
    pose = poses[misfits.argmin()]
    return Pose(pose[:, :3] / radius, pose[:, 3] - pose[:, :3] @ centre / radius), float(misfits.min())


def find_pose(points: Array, unit: str | None = None) -> Pose:
    """Roughly where the face is. Without a `unit`, a common one that fits is taken; else the mean face's size."""
    pose, misfit = search(points)
    if not misfit < _FACE_MISFIT_MM:
        raise SampleError("no face found in its shape")
    nearest = min(UNITS_MM.values(), key=lambda size: abs(np.log(size / pose.scale)))
    factor = (UNITS_MM[unit] if unit else nearest) / pose.scale
    if unit and not 0.5 < factor < 2:
        raise SampleError(f"in {unit}, its face would be {factor:.2g} times the usual size")
    factor = factor if unit or abs(np.log(factor)) < np.log(_UNIT_SLACK) else 1
    return Pose(pose.linear * factor, pose.shift * factor)


def settle(points: Array) -> Pose:
    """The rigid move that puts an evenly sampled face, nearly in place, exactly there. A smile hardly changes it."""
    start = np.eye(4)[None, :3]
    widths = np.concatenate([np.geomspace(8, 3, 6), [3] * 10])
    [pose], _ = _refine(points[:: len(points) // 8000 + 1], start, widths, steady=True, scaled=False)
    return Pose(pose[:, :3], pose[:, 3])
