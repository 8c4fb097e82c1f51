"""Finding a face in a scan by its shape alone, at any pose and in any unit."""

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from morphkit.clouds import Array
from morphkit.clouds.voxels import thinned
from morphkit.errors import SampleError
from morphkit.faces3d.pose import Pose, refine

_UNITS_MM = {"um": 0.001, "mm": 1.0, "cm": 10.0, "in": 25.4, "m": 1000.0}
_UNIT_SLACK = 1.4  # a face this much larger or smaller than the mean is still taken at its size
_RADII_MM = (42, 55, 72, 94, 122, 160, 210, 275)  # RMS radii to try: from a tight face to a bust
_NOSES, _ROLLS = 6, 10
_FACE_MISFIT_MM = 2.2  # faces measure about 1.2; the back of a head, from 2.3


def _noses(points: Array) -> list[tuple[Array, Array]]:
    """The places that stand out most from the 40 mm round them, each with its outward direction."""
    coarse = thinned(points, 8)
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
    points, found = thinned(points, 5.5), []
    for tip, outward in _noses(points):
        turns = (rolls * Rotation.align_vectors([0, 0, 1], outward)[0]).as_matrix()
        near = points[np.linalg.norm(points - tip, axis=1) < 88]
        start = np.dstack([turns, -turns @ tip])
        poses, misfits = refine(near, start, np.geomspace(6, 3, 7), steady=False, scaled=True)
        found.append((poses[misfits.argmin()], misfits.min()))
    return np.array([pose for pose, _ in found]), np.array([misfit for _, misfit in found])


def _search(points: Array) -> tuple[Pose, float]:
    """The pose in which a cloud without stray points is most like the mean face, and the misfit in mm."""
    centre = points.mean(0)
    radius = np.sqrt(points.var(0).sum())
    unit_cloud = thinned((points - centre) / radius, 1 / 80)
    guesses = [_guesses(unit_cloud * size) for size in _RADII_MM]
    poses = np.concatenate([each * (size, size, size, 1) for (each, _), size in zip(guesses, _RADII_MM, strict=True)])
    best = np.argsort(np.concatenate([misfits for _, misfits in guesses]), kind="stable")[:10]
    poses, misfits = refine(unit_cloud, poses[best], np.geomspace(4, 2.5, 14), steady=False, scaled=True)
    pose = poses[misfits.argmin()]
    return Pose(pose[:, :3] / radius, pose[:, 3] - pose[:, :3] @ centre / radius), float(misfits.min())


def find_pose(points: Array, unit: str | None = None) -> Pose:
    """Roughly where the face is. Without a `unit`, a common one that fits is taken, or else the mean face's size."""
    pose, misfit = _search(points)
    if not misfit < _FACE_MISFIT_MM:
        raise SampleError("no face found in its shape")
    nearest = min(_UNITS_MM.values(), key=lambda size: abs(np.log(size / pose.scale)))
    factor = (_UNITS_MM[unit] if unit else nearest) / pose.scale
    if unit and not 0.5 < factor < 2:
        raise SampleError(f"in {unit}, its face would be {factor:.2g} times the usual size")
    if not unit and not 1 / _UNIT_SLACK < factor < _UNIT_SLACK:
        return pose
    return Pose(pose.linear * factor, pose.shift * factor)
