"""CPU time of the readers on plain files: the least of five runs.

To compare two versions, run this file as a script with each of them on PYTHONPATH. It prints milliseconds.
"""

import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import trimesh
from PIL import Image
from skimage import data

from morphkit import read_image, read_scan
from morphkit.printscan.scans import read_page
from morphkit.scores.lists import read_scores


def _pcd_forms(points, colours):
    count = len(points)
    header = f"FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F U\nWIDTH {count}\nHEIGHT 1\nPOINTS {count}\nDATA "
    packed = (colours[:, :3] @ [2**16, 2**8, 1]).astype("<u4")
    fields = np.column_stack([points.astype("<f4").view("<u4"), packed])
    compressed = imagecodecs.lzf_encode(fields.T.tobytes())
    bodies = {
        "binary": fields.tobytes(),
        "binary_compressed": np.array([len(compressed), fields.nbytes], "<u4").tobytes() + compressed,
        "ascii": "".join(f"{x:g} {y:g} {z:g} {rgb}\n" for (x, y, z), rgb in zip(points, packed, strict=True)).encode(),
    }
    return {form: f"{header}{form}\n".encode() + body for form, body in bodies.items()}


def plain_files(folder):
    """Each file, with what reads it."""
    rng = np.random.default_rng(0)
    for name, size, read in [("photo", (1350, 1350), read_image), ("page", (2550, 3300), partial(read_page, index=0))]:
        pixels = cv2.resize(data.astronaut(), size, interpolation=cv2.INTER_CUBIC)
        for form, options in {
            "jpg": {},
            "png": {},
            "tif": {},
            "lzw.tif": {"compression": "tiff_lzw"},
            "bmp": {},
        }.items():
            Image.fromarray(pixels).save(path := folder / f"{name}.{form}", **options)
            yield path, read
    Image.fromarray(pixels).save(path := folder / "page.pdf", resolution=300)
    yield path, partial(read_page, index=0)
    mesh = trimesh.creation.icosphere(6)
    mesh.visual.vertex_colors = colours = rng.integers(256, size=mesh.vertices.shape, dtype=np.uint8)
    for name, options in {"binary.ply": {}, "text.ply": {"encoding": "ascii"}, "colours.obj": {}}.items():
        mesh.export(path := folder / name, **options)
        yield path, read_scan
    mesh.visual = trimesh.visual.TextureVisuals(uv=mesh.vertices[:, :2] / 2 + 0.5, image=Image.new("RGB", (512, 512)))
    mesh.export(path := folder / "textured.obj")
    yield path, read_scan
    np.savetxt(path := folder / "points.xyz", np.hstack([mesh.vertices, colours]), "%g")
    yield path, read_scan
    for form, content in _pcd_forms(mesh.vertices, colours).items():
        (path := folder / f"{form}.pcd").write_bytes(content)
        yield path, read_scan
    np.savetxt(path := folder / "scores.txt", rng.random(200_000), "%.6f")
    yield path, read_scores
    rows = "".join(f"s{a},s{b},{rng.random():.6f}\n" for a in range(100) for b in range(100))
    (path := folder / "scores.csv").write_text("reference_subject,probe_subject,score\n" + rows)
    yield path, read_scores


def _seconds():
    with tempfile.TemporaryDirectory() as folder:
        for path, read in plain_files(Path(folder)):
            yield path.name, min(timeit.repeat(partial(read, path), timer=time.process_time, repeat=5, number=1))


def measure():
    from benchmarks.harness import Timing  # not at the top, since the script must also run beside older versions

    for name, seconds in _seconds():
        yield Timing(f"Reading `{name}`", warm=seconds, note="CPU time")


if __name__ == "__main__":
    for name, seconds in _seconds():
        print(f"{name:24}{1000 * seconds:8.1f}")
