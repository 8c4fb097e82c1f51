"""From a scan as it comes to a face: found, turned to the front, cropped, cleaned and evenly sampled."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import Delaunay, QhullError

from morphkit.clouds import SPACING_MM, Array, Cloud, Mesh, Surface
from morphkit.clouds.voxels import CUBE_PER_SPACING, spacing_of, voxel_means
from morphkit.errors import SampleError
from morphkit.faces3d.pose import Pose, settle
from morphkit.faces3d.search import find_pose
from morphkit.faces3d.skin import bearings, level, on_surface, outermost

_SAMPLES_PER_POINT = 3
_SEARCH_POINTS = 20_000
_CENTRE, _RADII = np.array([0, 0, -20]), np.array([86, 98, 76])  # the ellipsoid that holds the face
_WIDEST_GAP_MM = 12
_LEAST_AREA_MM2 = 8000


@dataclass(frozen=True)
class Face:
    cloud: Cloud
    pose: Pose  # from the scan's frame to the cloud's


def _in_face(points: Array, margin: float = 0) -> Array:
    scaled = (points - _CENTRE) / (_RADII + margin)
    return np.einsum("ij,ij->i", scaled, scaled) < 1


def _outline(surface: Surface) -> Array:
    """A few of a scan's points, without strays."""
    if isinstance(surface, Mesh):
        if not surface.areas().sum() > 0:
            raise SampleError("its faces have no area")
        return surface.sample_points(_SEARCH_POINTS)
    points = surface.points
    if len(points) > _SEARCH_POINTS:
        points = points[np.random.default_rng(0).choice(len(points), _SEARCH_POINTS, replace=False)]
    points = np.unique(points, axis=0)
    return points[on_surface(points)]


def _meshed(cloud: Cloud, spacing: float) -> Mesh:
    """A surface through a cloud's points that spans its small gaps."""
    cloud = voxel_means(cloud.select(_in_face(cloud.points, 12)), CUBE_PER_SPACING * spacing)
    cloud = cloud.select(on_surface(cloud.points))
    try:
        cloud = cloud.select(level(cloud.points))
        cloud = cloud.select(outermost(cloud.points, max(spacing, spacing_of(cloud))))
        triangles = Delaunay(bearings(cloud.points)).simplices
    except (QhullError, ValueError, IndexError):
        raise SampleError("too little of the face is there") from None
    corners = cloud.points[triangles]
    longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(1)
    return Mesh(cloud.points, cloud.colours, triangles[longest < max(_WIDEST_GAP_MM, 3 * np.median(longest))])


def even_cloud(mesh: Mesh, spacing: float, used: Array | np.bool_ = np.True_) -> Cloud:
    """Points on a mesh, or on some of its triangles, about `spacing` apart."""
    areas = mesh.areas() * used
    if areas.sum() < _LEAST_AREA_MM2:
        raise SampleError("too little of the face is there")
    return voxel_means(
        mesh.sample(int(_SAMPLES_PER_POINT * areas.sum() / spacing**2), areas), CUBE_PER_SPACING * spacing
    )


def prepare_face(
    surface: Surface, *, spacing: float = SPACING_MM, unit: str | None = None, pose: Pose | None = None
) -> Face:
    """The face in a scan. `pose` says roughly where it is, which saves the search."""
    rough = pose or find_pose(_outline(surface), unit)
    placed = replace(surface, points=rough.apply(surface.points))
    mesh = placed if isinstance(placed, Mesh) else _meshed(placed, spacing)
    cloud = even_cloud(mesh, spacing, _in_face(mesh.points, 12)[mesh.triangles].any(1))
    fine = settle(cloud.points)
    cloud = Cloud(fine.apply(cloud.points), cloud.colours)
    cloud = cloud.select(_in_face(cloud.points))
    cloud = cloud.select(outermost(cloud.points, spacing))
    return Face(cloud, Pose(fine.linear @ rough.linear, fine.apply(rough.shift)))
