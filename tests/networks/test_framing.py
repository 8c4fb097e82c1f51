import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from morphkit import read_image
from morphkit.faces.detect import find_face, find_landmarks
from morphkit.faces.ffhq import crop_to_photo, ffhq_corners, ffhq_crop
from morphkit.faces.inset import inset
from morphkit.faces.portrait import Portrait
from morphkit.images import read_origin, write_image
from morphkit.morph2d.dim import DimMorpher
from tests.support import refusal, run


def by_the_recipe(pixels, points, side):
    """FFHQ's alignment step by step, with Pillow and SciPy, through 4096 px."""
    left, right = points[36:42].mean(0), points[42:48].mean(0)
    e, m = right - left, (points[48] + points[54] - left - right) / 2
    x = np.array([e[0] + m[1], e[1] - m[0]])
    x *= max(2 * np.hypot(*e), 1.8 * np.hypot(*m)) / np.hypot(*x)
    y, c, q = np.array([-x[1], x[0]]), (left + right) / 2 + 0.1 * m, 2 * np.hypot(*x)
    quad, b = np.array([c - x - y, c - x + y, c + x + y, c + x - y]), max(round(0.1 * q), 3)
    start, end = np.maximum(np.floor(quad.min(0)).astype(int) - b, 0), np.ceil(quad.max(0)).astype(int) + b
    pixels, quad = pixels[start[1] : end[1], start[0] : end[0]], quad - start
    over = np.maximum([*(b - np.floor(quad.min(0))), *(np.ceil(quad.max(0)) + b - pixels.shape[1::-1])], 0)
    if over.max() > b - 4:
        pad = np.maximum(over, round(0.3 * q)).astype(int)
        pixels = np.pad(pixels.astype(float), ((pad[1], pad[3]), (pad[0], pad[2]), (0, 0)), "reflect")
        rows, columns = np.indices(pixels.shape[:2])
        k = 1 - np.min([columns / pad[0], rows / pad[1], columns[:, ::-1] / pad[2], rows[::-1] / pad[3]], 0)[..., None]
        pixels += (gaussian_filter(pixels, [0.02 * q, 0.02 * q, 0]) - pixels) * np.clip(3 * k + 1, 0, 1)
        pixels += (np.median(pixels, (0, 1)) - pixels) * np.clip(k, 0, 1)
        pixels, quad = np.rint(pixels).astype(np.uint8), quad + pad[:2]
    fine = Image.fromarray(pixels).transform((4096, 4096), Image.QUAD, (quad + 0.5).ravel().tolist(), Image.BILINEAR)
    return np.asarray(fine.resize((side, side), Image.LANCZOS))


@pytest.mark.parametrize(("cut", "side"), [(0, 1024), (150, 256)])
def test_the_crop_is_ffhqs(portraits, cut, side):
    pixels, points = portraits[1].image[cut:, cut:], portraits[1].landmarks - cut
    difference = ffhq_crop(pixels, points, side).astype(int) - by_the_recipe(pixels, points, side)
    assert np.abs(difference).mean() < 0.6 and np.abs(difference).max() <= 4


@pytest.mark.parametrize("side", [256, 1024])
def test_a_crop_goes_back_where_it_came_from(portraits, side):
    own = portraits[0]
    framed = DimMorpher().frame(ffhq_crop(own.image, own.landmarks, side), own, own)
    assert np.abs(framed.astype(int) - own.image).mean() < 0.5


def test_a_morph_is_framed_like_the_bona_fides(portraits):
    a, b = portraits[:2]
    framed = DimMorpher(alpha=1).frame(ffhq_crop(b.image, b.landmarks, 256), a, b)
    assert np.abs(find_landmarks(framed, find_face(framed)) - b.landmarks).mean() < 2


def test_nothing_of_the_hosts_face_is_used(portraits):
    """Not even where the crop is too tight to cover it."""
    host = portraits[0]
    marked = np.full_like(host.image, 100)
    x, y = np.rint(host.landmarks).astype(int).T
    marked[y, x] = 255
    corners = ffhq_corners(host.landmarks)
    tight = crop_to_photo(corners.mean(0) + 0.3 * (corners - corners.mean(0)), 64)
    assert (
        inset(np.full((64, 64, 3), 100, np.uint8), tight, host.landmarks, Portrait(marked, host.landmarks)) == 100
    ).all()


@pytest.fixture
def photos(portraits, tmp_path):
    for name, portrait in zip("ab", portraits, strict=False):
        write_image(tmp_path / f"{name}.png", portrait.image, {})
    return tmp_path / "a.png", tmp_path / "b.png"


@pytest.mark.slow
@pytest.mark.parametrize("method", ["dim", "stylegan2"])
def test_the_morph_command(method, weights, photos, tmp_path):
    own = {"dim": ["encode_steps=4", "decode_steps=3"], "stylegan2": ["steps=3", f"vgg_weights={weights['vgg16']}"]}
    options = [part for setting in (f"weights={weights[method]}", *own[method]) for part in ("--set", setting)]
    run("morphkit", "morph", *photos, "-o", tmp_path / "morph.png", "--method", method, "--alpha", "0.4", *options)
    origin = read_origin(tmp_path / "morph.png")
    assert origin["morph"] and origin["method"] == method and origin["contributors"] == ["a.png", "b.png"]
    assert origin["settings"]["weights"] == weights[method].name and origin["settings"]["precision"] != "auto"
    assert read_image(tmp_path / "morph.png").shape == (600, 600, 3)


def test_an_impossible_number_of_steps(photos, tmp_path):
    message = refusal("morph", *photos, "-o", tmp_path / "morph.png", "--method", "dim", "--set", "encode_steps=300")
    assert "no even stride for 300 steps; the next below is 250" in message
