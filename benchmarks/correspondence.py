"""How far apart `bcpd` leaves eyes, lips and brows, by points that it does not use.

Every face is sampled on its own. Where a pair has one face of each head model, their texture layouts differ too.
"""

import csv
from itertools import cycle, pairwise

import numpy as np

from benchmarks.harness import Timing, shared_folder
from morphkit import read_image
from morphkit.faces3d.ict import ict_head
from morphkit.faces3d.lift import lift_photo
from morphkit.faces3d.pose import IN_PLACE
from morphkit.faces3d.prepare import prepare_face
from morphkit.faces3d.sculpted import sculpted_head
from morphkit.morph3d.bcpd import MidwayMorpher
from tests.clouds.heads import FEATURES, feature_gaps, painted_face

_TUNED_ON = 20  # the first photos, on which the guidance's constants were chosen
_PUBLISHED = {"eye corners": slice(0, 4), "pupils": slice(10, 12), "lips": slice(4, 8)}


def on_mesh(mesh, uv):
    """The foremost point of a mesh at each texture coordinate."""
    sides = (mesh.uv[:, 1:] - mesh.uv[:, :1]).mT + 1e-12 * np.eye(2)
    shares = np.einsum("tij,ntj->nti", np.linalg.inv(sides), uv[:, None] - mesh.uv[:, 0])
    weights = np.dstack([1 - shares.sum(2), shares])
    points = np.einsum("nti,tij->ntj", weights, mesh.points[mesh.triangles])
    least = weights.min(2)
    return points[np.arange(len(uv)), np.where(least >= 0, 1000 + points[..., 2], least).argmax(1)]


def lifted_face(image, model, pixels):
    """A photo's prepared face, and where some of its pixels lie on that."""
    face = prepare_face(mesh := lift_photo(image, model), pose=IN_PLACE)
    return face.cloud, face.pose.apply(on_mesh(mesh, (pixels + 0.5) / image.shape[1::-1] * (1, -1) + (0, 1)))


def published_points():
    """Each FRLL photo that was not tuned on, with the points from its authors' template."""
    points = {}
    with (shared_folder() / "reference/faces/frll_points.csv").open() as file:
        for row in csv.DictReader(file):
            points.setdefault(row["photo"], []).append((float(row["x"]), float(row["y"])))
    for name, pixels in list(points.items())[_TUNED_ON:]:
        yield (
            read_image(next(shared_folder().glob(f"mirror/debruine/*/*/inst/neutral_front/{name}.jpg"))),
            np.array(pixels),
        )


def gaps(what, faces, parts):
    for guide in ("shape", "colour"):
        means = np.mean([feature_gaps(MidwayMorpher(guide=guide), *a, *b) for a, b in pairwise(faces)], 0)
        note = ", ".join(f"{name} {means[part].mean():.2f} mm" for name, part in parts.items())
        yield Timing(f"`bcpd`, `guide: {guide}`, {len(faces) - 1} pairs of {what}", note=note)


def measure():
    rng, models = np.random.default_rng(0), cycle([ict_head(), sculpted_head()])
    yield from gaps("painted ICT heads", [painted_face(ict_head(), rng) for _ in range(31)], FEATURES)
    yield from gaps("painted heads of both models", [painted_face(next(models), rng) for _ in range(31)], FEATURES)
    lifted = [lifted_face(image, next(models), pixels) for image, pixels in published_points()]
    yield from gaps("lifted FRLL photos", lifted, _PUBLISHED)
