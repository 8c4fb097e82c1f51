"""The depth maps that recognisers take: of a face in the standard pose, within a sphere round its nose tip."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL.PngImagePlugin import PngInfo
from scipy.spatial.transform import Rotation

from morphkit.errors import SampleError
from morphkit.faces.head_model import HeadModel
from morphkit.faces.pose import Array, settle
from morphkit.faces.render import Depth, render_depth
from morphkit.files import write_bytes
from morphkit.images import Origin

SIDE_PX = 128
RADIUS_MM = 80
PIXEL_MM = 2 * RADIUS_MM / SIDE_PX
X_MM = (np.arange(SIDE_PX) - (SIDE_PX - 1) / 2) * PIXEL_MM
Y_MM = -X_MM[:, None]
_NOSE = np.hypot(X_MM, Y_MM) < 15
_STEPS_PER_MM, _FLOOR_MM = 256, -128  # in a file; 0 is the background


def depth_map(points: Array, spacing: float) -> Depth:
    """Of evenly sampled points that roughly face the front. They are aligned anew, as a system would align them."""
    depth = render_depth(settle(points).apply(points), SIDE_PX, 2 * RADIUS_MM, spacing)
    if np.isnan(depth[_NOSE]).all():
        raise SampleError("its depth view has no nose")
    depth[X_MM**2 + Y_MM**2 + (depth - np.nanmax(depth[_NOSE])) ** 2 > RADIUS_MM**2] = np.nan
    return depth


def simulated_map(model: HeadModel, identity: Array, expression: Array, rng: np.random.Generator) -> Depth:
    """A model head as a scanner might give it: turned by up to 10 degrees, sampled anew, with 0.3 mm of noise."""
    mesh = model.mesh(identity, expression)
    areas = mesh.areas() * rng.uniform(0.5, 1.5, len(mesh.triangles))
    points = mesh.sample_points(int(areas.sum() / 1.5), areas) - mesh.points[model.landmarks[30]]
    axis = rng.standard_normal(3)
    turn = Rotation.from_rotvec(axis / np.linalg.norm(axis) * rng.uniform(0, 10), degrees=True).as_matrix()
    return depth_map(points @ turn.T + rng.normal(0, 0.3, points.shape), 1.25)


def depth_file(colour_view: Path) -> Path:
    return colour_view.with_suffix(".depth.png")


def write_depth(path: Path, depth: Depth, origin: Origin) -> None:
    """A 16-bit PNG: z in millimetres is the value / 256 - 128."""
    steps = np.nan_to_num(np.rint((depth - _FLOOR_MM) * _STEPS_PER_MM).clip(1, 65535)).astype(np.uint16)
    texts, buffer = PngInfo(), io.BytesIO()
    texts.add_itxt("morphkit", json.dumps({"software": "morphkit", **origin}))
    Pillow.fromarray(steps).save(buffer, "PNG", pnginfo=texts, compress_level=1)
    write_bytes(path, buffer.getvalue())


def read_depth(path: Path) -> Depth:
    with Pillow.open(path) as file:
        steps = np.asarray(file, np.float32)
    return np.where(steps > 0, steps / _STEPS_PER_MM + _FLOOR_MM, np.float32("nan"))
