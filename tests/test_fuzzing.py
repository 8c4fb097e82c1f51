"""Damaged files give a result or a refusal of one line, quickly and in little memory."""

import io
import re
import time
import tracemalloc

import numpy as np
import pytest
import tifffile
from PIL import Image

from morphkit import MorphkitError, read_image, read_scan
from morphkit.clouds import Cloud
from morphkit.clouds.ply import write_ply
from morphkit.clouds.read import cloud_files, cloud_origin
from morphkit.images import png_bytes, read_origin
from morphkit.origin import morph_origin
from morphkit.scores.lists import read_scores
from morphkit.scores.morph_files import read_morph_scores
from tests.clouds.test_file_forms import HABITS, SKIN, VERTICES
from tests.clouds.test_files import COLOURS, IMAGE, POINTS, TEXTS, TRIANGLES

ROUNDS = 150
MOST_SECONDS, MOST_BYTES = 5, 1_000_000_000  # a header may claim an image of 120 megapixels
ORIGIN = morph_origin(("a", "b"), "landmark", {})
WORDS = [
    b"-1",
    b"0",
    b"1e999",
    b"nan",
    b"99999999999999999999",
    b"19999999",
    b"",
    b"\n",
    b"/",
    b"#",
    b"\0",
    b"\xff",
    b'"',
]
SCORES = {
    "long.csv": "reference_subject,probe_subject,score\na,a,0.8\na,# 9,0.1\n# 9,# 9,0.7\n# 9,a,0.2\n",
    "bob.txt": "1 1 s1/2 0.8\n1 2 s2/2 0.1\n2 1 s1/2 0.2\n2 2 s2/2 0.9\n",
    "wide.map": "M1\ta\t0.6\t0.5\nM1\tb\t0.4\t0.7\n",
    "long.map": "morph,subject,probe,score\nM1,a,1,0.6\nM1,b,1,0.4\n",
}
SCANS = {**{name: TEXTS[name] for name in ("quads.ply", "meshlab.ply", "named.xyz", "cloudcompare.xyz")}}
SCANS |= {name: HABITS[name] for name in ("backwards.obj", "mixed_corners.obj", "strips.ply", "everything.xyz")}


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.integers(1, 4)):
        at = int(rng.integers(min(len(data), rng.choice([300, len(data)])) + 1))
        match rng.integers(5):
            case 0:
                data[at : at + 1] = rng.bytes(1)
            case 1:
                del data[at : at + rng.choice([1, 10, len(data)])]
            case 2:
                data[at:at] = data[at // 2 : at]
            case _ if word := re.compile(rb"[\w.]+").search(data, at):
                data[word.start() : word.end()] = WORDS[rng.integers(len(WORDS))]
    return bytes(data)


def seed_file(folder, name):
    """Write a sound file, and return what reads it."""
    path, small = folder / name, IMAGE[::8, ::8]
    Image.fromarray(small).save(folder / "skin.png")
    (folder / "a.mtl").write_text("newmtl skin\nmap_Kd -s 1 1 1 -clamp on ./skin.png\n")
    (folder / "a.obj").write_text(f"mtllib a.mtl\n{VERTICES}{SKIN}")
    if name in SCORES:
        path.write_text(SCORES[name])
        return lambda: read_morph_scores(path, {"x": (0.5, False)}) if "map" in name else read_scores(path)
    if name in ("a.png", "a.jpg", "a.tif"):
        tifffile.imwrite(tiff := io.BytesIO(), small, compression="lzw", rowsperstrip=8)
        Image.fromarray(small).save(jpeg := io.BytesIO(), "JPEG", progressive=True)
        path.write_bytes({"a.png": png_bytes(small, ORIGIN), "a.jpg": jpeg.getvalue(), "a.tif": tiff.getvalue()}[name])
        return lambda: (read_image(path), read_origin(path))
    if name in SCANS:
        path.write_text(SCANS[name], newline="")
    elif name == "a.pcd":
        header = b"FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F U\nCOUNT 1 1 1 1\nPOINTS 625\nDATA binary\n"
        path.write_bytes(header + np.hstack([POINTS.astype("<f4").view("u1"), COLOURS, COLOURS[:, :1]]).tobytes())
    elif name == "a.ply":
        write_ply(path, Cloud(POINTS, COLOURS), ORIGIN, TRIANGLES)
    scan = folder / "a.obj" if name == "a.mtl" else path
    return lambda: (cloud_files(scan), cloud_origin(scan), read_scan(scan))


@pytest.mark.slow
@pytest.mark.parametrize("name", [*SCANS, *SCORES, "a.ply", "a.pcd", "a.obj", "a.mtl", "a.png", "a.jpg", "a.tif"])
def test_a_damaged_file_is_read_or_refused_in_one_line(tmp_path, name):
    (read := seed_file(tmp_path, name))()
    sound, rng, refusals = (tmp_path / name).read_bytes(), np.random.default_rng(0), 0
    tracemalloc.start()
    try:
        for _ in range(ROUNDS):
            (tmp_path / name).write_bytes(damaged(sound, rng))
            start = time.process_time()
            try:
                read()
            except MorphkitError as error:
                refusals += 1
                assert len(str(error)) < 500
            assert time.process_time() - start < MOST_SECONDS
        assert refusals and tracemalloc.get_traced_memory()[1] < MOST_BYTES
    finally:
        tracemalloc.stop()
