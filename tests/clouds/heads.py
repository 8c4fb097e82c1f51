"""Heads whose corresponding points are known."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from morphkit.clouds import Cloud, Mesh, TextureMap
from morphkit.faces3d.head_model import HeadModel
from morphkit.faces3d.paint import painted_head
from morphkit.faces3d.pose import IN_PLACE
from morphkit.faces3d.prepare import prepare_face
from morphkit.faces3d.scanner import flawless_scan
from morphkit.images import read_image
from morphkit.morph3d.bcpd import nearest_places

FACE, WITH_EARS_AND_NECK = 6706, 9409


@cache
def ict_model(shared, vertices=WITH_EARS_AND_NECK):
    """All 100 identity modes; morphkit's own copy has 20."""
    data = np.load(shared / "reference/heads/ict_facekit.npz")
    named = dict(zip(data["expression_names"], data["expression"][:, :vertices].astype(float), strict=True))
    smile = sum(0.9 * named[f"mouthSmile_{side}"] + 0.4 * named[f"cheekSquint_{side}"] for side in "LR")
    return HeadModel(
        data["mean"][:vertices].astype(float),
        data["triangles"][(data["triangles"] < vertices).all(1)],
        data["identity"][:, :vertices].astype(float),
        np.array([smile, named["jawOpen"]]),
        data["landmarks68"],
    )


def real_scan(shared):
    data = np.load(shared / "reference/heads/lee_perry_smith.npz")
    points, triangles = data["vertices"].astype(float), data["triangles"]
    image = read_image(shared / "reference/heads/lee_perry_smith_color.jpg")
    texture = TextureMap(image, np.ones(len(triangles), bool))
    return Mesh(points, np.zeros(points.shape, np.uint8), triangles, data["uv"][triangles], [texture])


def random_head(model, rng, *, smile=0.0, tint=0):
    """Its colour is a ramp over the mean head, plus `tint`: it says which point of the model a point is."""
    head = model.mesh(rng.standard_normal(len(model.identity)), np.array([smile, 0]))
    ramp = 0.5 * (model.mean - model.mean[model.landmarks[30]]) + (100, 100, 120)
    return replace(head, colours=np.rint(ramp + tint).astype(np.uint8))


def random_places(mesh, count, rng):
    areas = mesh.areas()
    return rng.choice(len(areas), count, p=areas / areas.sum()), rng.dirichlet([1, 1, 1], count)


def at_places(mesh, places):
    corners, weights = mesh.triangles[places[0]], places[1]
    points, colours = (np.einsum("nij,ni->nj", values[corners], weights) for values in (mesh.points, mesh.colours))
    return Cloud(points, np.rint(colours).astype(np.uint8))


def scanned(mesh, count, rng):
    return at_places(mesh, random_places(mesh, count, rng))


def turn(rng, degrees):
    axis = rng.standard_normal(3)
    return Rotation.from_rotvec(axis / np.linalg.norm(axis) * degrees, degrees=True)


def to_surface(points, mesh):
    """Exact distances, by Open3D."""
    import open3d

    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(mesh.points.astype(np.float32), mesh.triangles.astype(np.uint32))
    return scene.compute_distance(np.asarray(points, np.float32)).numpy()


def aligned(points, onto, steps=25):
    """The points after rigid ICP."""
    tree, sampled = KDTree(onto), points[:: len(points) // 3000 + 1]
    rotation, shift = Rotation.identity(), np.zeros(3)
    for _ in range(steps):
        distances, nearest = tree.query(rotation.apply(sampled) + shift)
        used = distances < np.percentile(distances, 95)
        target, source = onto[nearest[used]], sampled[used]
        rotation = Rotation.align_vectors(target - target.mean(0), source - source.mean(0))[0]
        shift = target.mean(0) - rotation.apply(source.mean(0))
    return rotation.apply(points) + shift


@dataclass
class Pair:
    """Two random heads, ten degrees apart, each sampled on its own."""

    source: np.ndarray
    target: np.ndarray
    truth: np.ndarray
    surface: Mesh

    @classmethod
    def of(cls, model, seed, count):
        rng = np.random.default_rng(seed)
        a, b = random_head(model, rng), random_head(model, rng)
        b = replace(b, points=turn(rng, 10).apply(b.points))
        places = random_places(a, count, rng)
        return cls(at_places(a, places).points, scanned(b, count, rng).points, at_places(b, places).points, b)

    def errors(self, moved):
        """The mean distance to the true match, and to the surface."""
        return np.linalg.norm(moved - self.truth, axis=1).mean(), to_surface(moved[:5000], self.surface).mean()


def _turned(cloud, axis, degrees):
    return replace(cloud, points=Rotation.from_euler(axis, degrees, degrees=True).apply(cloud.points) + 40)


def _with_strays(cloud, rng):
    count = len(cloud) // 20
    strays = rng.uniform(cloud.points.min(0), cloud.points.max(0), (count, 3))
    colours = rng.integers(0, 256, (count, 3), np.uint8)
    return Cloud(np.vstack([cloud.points, strays]), np.vstack([cloud.colours, colours]))


def _without_lowest_fifth(cloud):
    heights = cloud.points[:, 1]
    return cloud.select(heights > max(np.percentile(heights, 20), heights.min() + np.ptp(heights) / 5))


# Each takes a head, its scan and a generator, and gives another scan of that head.
MISHAPS = {
    "turned_90": lambda head, cloud, rng: _turned(cloud, "y", 90),
    "upside_down": lambda head, cloud, rng: _turned(cloud, "z", 180),
    "metres": lambda head, cloud, rng: replace(cloud, points=cloud.points / 1000),
    "strays": lambda head, cloud, rng: _with_strays(cloud, rng),
    "lowest_fifth_missing": lambda head, cloud, rng: _without_lowest_fifth(cloud),
    "ten_times_as_dense": lambda head, cloud, rng: scanned(head, 10 * len(cloud), rng),
}


def shares_of_the_way(morph, a, b):
    """The morph's distance to each head, over the distance between the heads where the morph has surface."""
    on_a, on_b = (head.sample_points(150_000) for head in (a, b))
    over_a = aligned(morph.points[:: len(morph) // 3000], on_a)
    part_of_a = on_a[KDTree(on_a).query(over_a)[1]]
    between = to_surface(aligned(part_of_a, on_b), b).mean()
    return to_surface(over_a, a).mean() / between, to_surface(aligned(over_a, on_b), b).mean() / between


def save_obj(path, mesh, library=None):
    """A textured OBJ with its material file and JPEG, named as FaceScape's are."""
    from PIL import Image

    library = library or f"{path.name}.mtl"
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(mesh.textures[0].image).save(path.with_suffix(".jpg"), quality=98)
    path.with_name(library).write_text(f"newmtl skin\nKd 1 1 1\nmap_Kd {path.stem}.jpg\n")
    corners = np.dstack([mesh.triangles, np.arange(mesh.triangles.size).reshape(-1, 3)]).reshape(-1, 6) + 1
    with path.open("w") as file:
        file.write(f"mtllib ./{library}\n")
        np.savetxt(file, mesh.points, "v %.5f %.5f %.5f")
        np.savetxt(file, mesh.uv.reshape(-1, 2), "vt %.5f %.5f")
        file.write("usemtl skin\n")
        np.savetxt(file, corners, "f %d/%d %d/%d %d/%d")
    return path


FEATURES = {"brows": slice(17, 27), "eyes": slice(36, 48), "lips": slice(48, 60)}


def painted_face(model, rng):
    """A random head's scan, prepared, and the true places of its 68 landmarks."""
    head = painted_head(model, rng.standard_normal(len(model.identity)), np.zeros(2))
    face = prepare_face(flawless_scan(head, 1), pose=IN_PLACE)
    return face.cloud, face.pose.apply(head.points[model.landmarks])


def feature_gaps(morpher, a, own, b, wanted):
    """How far points `own` on the face a end from the points `wanted` on b, both taken onto b's skin."""
    [fit] = morpher.register([morpher.problem(a, b)])
    moved = morpher.corresponding(a, b, fit)[0]
    nearest = KDTree(a.points).query(own, 4)[1]
    carried = own + (moved - a.points)[nearest].mean(1)
    return np.linalg.norm(nearest_places(b, carried).points - nearest_places(b, wanted).points, axis=1)
