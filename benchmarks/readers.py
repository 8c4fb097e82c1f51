"""CPU time of the readers on plain files, in milliseconds: the least of seven runs.

To compare two versions, run this file with each of them on PYTHONPATH.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import trimesh
from PIL import Image
from skimage import data

from morphkit import read_image, read_scan
from morphkit.printscan.scans import read_page
from morphkit.scores.lists import read_scores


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
    count = len(colours)
    header = f"FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F U\nWIDTH {count}\nHEIGHT 1\nPOINTS {count}\nDATA binary\n"
    body = np.hstack([mesh.vertices.astype("<f4").view("u1"), colours, colours[:, :1]])
    (path := folder / "points.pcd").write_bytes(header.encode() + body.tobytes())
    yield path, read_scan
    np.savetxt(path := folder / "scores.txt", rng.random(200_000), "%.6f")
    yield path, read_scores
    rows = "".join(f"s{a},s{b},{rng.random():.6f}\n" for a in range(100) for b in range(100))
    (path := folder / "scores.csv").write_text("reference_subject,probe_subject,score\n" + rows)
    yield path, read_scores


def main():
    with tempfile.TemporaryDirectory() as folder:
        for path, read in plain_files(Path(folder)):
            times = []
            for _ in range(7):
                start = time.process_time()
                read(path)
                times.append(time.process_time() - start)
            print(f"{path.name:16}{1000 * min(times):8.1f}")


if __name__ == "__main__":
    main()
