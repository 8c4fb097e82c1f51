"""From a scan as it comes to a face: found, turned to the front, cropped, cleaned and evenly sampled."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import minimum_filter
from scipy.spatial import Delaunay, KDTree, QhullError

from morphkit.clouds import Cloud, Mesh, Scan, voxel_means, voxel_numbers
from morphkit.errors import SampleError
from morphkit.faces.pose import Array, Pose, find_pose, settle

SPACING_MM = 1.0
_VOXEL = 1.2  # a curved surface cuts about 1.44 cubes for each square of a cube's side
_SAMPLES_PER_POINT = 3
_SEARCH_POINTS = 20_000
_CENTRE, _RADII = np.array([0, 0, -20]), np.array([86, 98, 76])  # the ellipsoid that holds the face
_INSIDE_THE_HEAD = np.array([0, 5, -110])  # from here, a face hides almost none of itself
_NEIGHBOURS = 10
_SKIN_MM = 5
_WIDEST_GAP_MM = 12
_LEAST_AREA_MM2 = 8000


@dataclass(frozen=True)
class Face:
    cloud: Cloud
    pose: Pose  # from the scan's frame to the cloud's


def bearings(points: Array) -> Array:
    """N x 2: where a face's points lie as seen from inside the head. One unit is about 1 mm of skin."""
    rays = points - _INSIDE_THE_HEAD
    return 170 * rays[:, :2] / (np.sqrt(np.einsum("ij,ij->i", rays, rays)) + rays[:, 2])[:, None]


def _in_face(points: Array, margin: float = 0) -> Array:
    scaled = (points - _CENTRE) / (_RADII + margin)
    return np.einsum("ij,ij->i", scaled, scaled) < 1


def on_surface(points: Array) -> Array:
    """The positions of the points that lie in a sheet with their neighbours, whatever the unit and the density."""
    kept = np.arange(len(points))
    for _ in range(2):
        own = points[kept]
        if len(own) <= _NEIGHBOURS:
            break
        distances, nearest = KDTree(own, balanced_tree=False).query(own, _NEIGHBOURS + 1)
        around, reach = own[nearest[:, 1:]], distances[:, -1]
        centred = around - (means := around.mean(1))[:, None]
        variances, axes = np.linalg.eigh(centred.mT @ centred / _NEIGHBOURS)
        thickness, off = np.sqrt(variances[:, 0].clip(min=0)), np.abs(((own - means) * axes[..., 0]).sum(1))
        usual = np.percentile(reach, 80)
        apart = (reach > 3.5 * usual) | ((reach > 1.6 * usual) & (thickness > 0.15 * reach))
        kept = kept[~(apart | ((off > 0.4 * reach) & (off > 5 * np.median(off))))]
    return kept


def _level(points: Array) -> Array:
    """False for points that stand above or below most of those in the same direction."""
    directions, heights = bearings(points), np.linalg.norm(points - _INSIDE_THE_HEAD, axis=1)
    around = heights[KDTree(directions, balanced_tree=False).query(directions, min(_NEIGHBOURS + 1, len(points)))[1]]
    low, middle, high = np.sort(around, axis=1)[:, np.arange(1, 4) * around.shape[1] // 4].T
    return np.abs(heights - middle) < 1 + 2 * (high - low)


def _outermost(points: Array, spacing: float) -> Array:
    """False for what lies under the skin, such as the inside of a model's mouth."""
    cells = np.floor(bearings(points) / (2 * spacing)).astype(int)
    rows, columns = (cells - cells.min(0)).T
    heights, skin = np.linalg.norm(points - _INSIDE_THE_HEAD, axis=1), np.zeros((rows.max() + 1, columns.max() + 1))
    np.maximum.at(skin, (rows, columns), heights)
    # A steep wall stays: beside it the skin is as low as its foot.
    return heights > minimum_filter(skin, 3)[rows, columns] - _SKIN_MM


def _outline(scan: Scan) -> Array:
    """A few of a scan's points, without strays."""
    if isinstance(scan, Mesh):
        if not scan.areas().sum() > 0:
            raise SampleError("its faces have no area")
        return scan.sample_points(_SEARCH_POINTS)
    points = scan.points
    if len(points) > _SEARCH_POINTS:
        points = points[np.random.default_rng(0).choice(len(points), _SEARCH_POINTS, replace=False)]
    points = np.unique(points, axis=0)
    return points[on_surface(points)]


def _meshed(cloud: Cloud, spacing: float) -> Mesh:
    """A surface through a cloud's points that spans its small gaps."""
    cloud = voxel_means(cloud.select(_in_face(cloud.points, 12)), _VOXEL * spacing)
    cloud = cloud.select(on_surface(cloud.points))
    try:
        cloud = cloud.select(_level(cloud.points))
        cloud = cloud.select(_outermost(cloud.points, max(spacing, spacing_of(cloud))))
        triangles = Delaunay(bearings(cloud.points)).simplices
    except (QhullError, ValueError, IndexError):
        raise SampleError("too little of the face is there") from None
    corners = cloud.points[triangles]
    longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(1)
    return Mesh(cloud.points, cloud.colours, triangles[longest < max(_WIDEST_GAP_MM, 3 * np.median(longest))])


def even_cloud(mesh: Mesh, spacing: float, used: Array | bool = True) -> Cloud:
    """Points on a mesh, or on some of its triangles, about `spacing` apart."""
    areas = mesh.areas() * used
    if areas.sum() < _LEAST_AREA_MM2:
        raise SampleError("too little of the face is there")
    return voxel_means(mesh.sample(int(_SAMPLES_PER_POINT * areas.sum() / spacing**2), areas), _VOXEL * spacing)


def spacing_of(cloud: Cloud) -> float:
    """The distance between the neighbours of an evenly sampled face."""
    return 5 / _VOXEL * float(np.sqrt((voxel_numbers(cloud.points, 5).max() + 1) / len(cloud)))


def prepare_face(scan: Scan, *, spacing: float = SPACING_MM, unit: str | None = None, pose: Pose | None = None) -> Face:
    """The face in a scan. `pose` says roughly where it is, which saves the search."""
    rough = pose or find_pose(_outline(scan), unit)
    placed = replace(scan, points=rough.apply(scan.points))
    mesh = placed if isinstance(placed, Mesh) else _meshed(placed, spacing)
    cloud = even_cloud(mesh, spacing, _in_face(mesh.points, 12)[mesh.triangles].any(1))
    fine = settle(cloud.points)
    cloud = Cloud(fine.apply(cloud.points), cloud.colours)
    cloud = cloud.select(_in_face(cloud.points))
    cloud = cloud.select(_outermost(cloud.points, spacing))
    return Face(cloud, Pose(fine.linear @ rough.linear, fine.apply(rough.shift)))
