"""Photos as cameras and scanners save them."""

import io
import struct
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from isal import isal_zlib
from PIL import Image, ImageCms

from morphkit import MorphkitError, compare_photos, load_recognizer, read_image
from morphkit.files import list_files, safe_name
from morphkit.images import read_origin, write_image
from morphkit.origin import morph_origin
from morphkit.png import decode_own_png, encode_png


@pytest.fixture(scope="module")
def colour(portraits):
    return (portraits[0].image * [1.0, 0.8, 0.65]).astype(np.uint8)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["JPG", "png", "tif"])
def test_exif_rotation(tmp_path, colour, orientation, suffix):
    upright = colour[:, 100:500]
    stored = [
        upright,
        upright[:, ::-1],
        upright[::-1, ::-1],
        upright[::-1],
        upright.swapaxes(0, 1),
        np.rot90(upright),
        upright[::-1, ::-1].swapaxes(0, 1),
        np.rot90(upright, -1),
    ][orientation - 1]
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(path := tmp_path / f"Zoë à Köln.{suffix}", exif=exif)
    assert np.abs(read_image(path).astype(int) - upright).mean() < 2


@pytest.mark.parametrize(
    ("mode", "suffix", "tolerance"),
    [("L", "png", 0), ("LA", "png", 0), ("RGBA", "png", 0), ("P", "png", 1), ("CMYK", "tif", 0), ("CMYK", "jpg", 2)],
)
def test_modes(tmp_path, colour, mode, suffix, tolerance):
    photo = Image.fromarray(colour)
    photo.convert(mode, palette=Image.Palette.ADAPTIVE).save(path := tmp_path / f"a.{suffix}")
    expected = np.asarray(photo.convert("L").convert("RGB")) if mode[0] == "L" else colour
    assert np.abs(read_image(path).astype(int) - expected).mean() <= tolerance


@pytest.mark.parametrize("name", ["rgb.png", "rgb.tif", "rgb.ppm", "grey.png", "grey.tif", "grey.pgm"])
def test_sixteen_bits(tmp_path, colour, name):
    image = colour if "rgb" in name else colour[..., :1]
    cv2.imwrite(str(tmp_path / name), image[..., ::-1].astype(np.uint16) * 257)
    assert (read_image(tmp_path / name) == image).all()


def test_transparency_is_over_white(tmp_path):
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(tmp_path / "a.png")
    assert (read_image(tmp_path / "a.png") == 255).all()


def test_colour_profile(tmp_path, colour, shared):
    adobe = ImageCms.getOpenProfile(str(shared / "reference/icc/AdobeCompat-v2.icc"))
    stored = ImageCms.profileToProfile(Image.fromarray(colour), ImageCms.createProfile("sRGB"), adobe)
    stored.save(tmp_path / "a.png", icc_profile=adobe.tobytes())
    assert np.abs(np.asarray(stored).astype(int) - colour).mean() > 2
    assert np.abs(read_image(tmp_path / "a.png").astype(int) - colour).mean() < 0.5


def test_framing_hardly_moves_the_score(tmp_path, colour, portraits):
    frame = np.full((4000, 6000, 3), 120, np.uint8)
    frame[900:2700, 3300:5100] = cv2.resize(colour, (1800, 1800), interpolation=cv2.INTER_CUBIC)
    photos = {"clean": colour, "tight": colour[200:490, 180:420], "wide": frame, "other": portraits[1].image}
    for name, photo in photos.items():
        Image.fromarray(photo).save(tmp_path / f"{name}.jpg", quality=95)
    dlib = load_recognizer("dlib")
    scores = {name: compare_photos(tmp_path / "clean.jpg", tmp_path / f"{name}.jpg", dlib).score for name in photos}
    assert scores["clean"] == 0 and scores["wide"] < 0.12 and scores["tight"] < 0.2 and scores["other"] > 0.55


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "BMP"])
def test_a_truncated_file_is_named(tmp_path, colour, kind):
    buffer = io.BytesIO()
    Image.fromarray(colour).save(buffer, kind)
    (tmp_path / "cut.img").write_bytes(buffer.getvalue()[: buffer.tell() * 3 // 4])
    with pytest.raises(MorphkitError, match=r"cut\.img: truncated"):
        read_image(tmp_path / "cut.img")


@pytest.mark.parametrize("side", [11_000, 100_000])
def test_too_many_pixels_are_refused_unread(tmp_path, side):
    write_image(path := tmp_path / "a.png", np.zeros((1, 1, 3), np.uint8), {})
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(MorphkitError, match="limit of 120 megapixels"):
        read_image(path)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
def test_a_morphs_origin_is_in_its_file(tmp_path, suffix):
    image = np.random.default_rng(0).integers(256, size=(31, 17, 3), dtype=np.uint8)
    origin = morph_origin(("Zoë", "<b>x"), "landmark", {"alpha": 0.5})
    write_image(path := tmp_path / f"a.{suffix}", image, origin)
    assert read_origin(path) == {"software": "morphkit", **origin} and b"FACE MORPH of Zo" in path.read_bytes()
    assert suffix == "jpg" or (cv2.imread(str(path))[..., ::-1] == image).all()


@pytest.mark.parametrize("seed", range(20))
def test_a_damaged_png_of_our_own_is_never_misread(tmp_path, seed):
    rng = np.random.default_rng(seed)
    image = rng.integers(256, size=(*rng.integers(1, 40, 2), 3), dtype=np.uint8)
    write_image(path := tmp_path / "a.png", image, morph_origin(("a", "b"), "landmark", {}))
    data = bytearray(path.read_bytes())
    assert (decode_own_png(bytes(data), *image.shape[1::-1]) == image).all()
    data[rng.integers(data.index(b"IDAT"), len(data))] ^= 1 << rng.integers(8)
    found = decode_own_png(bytes(data), *image.shape[1::-1])
    assert found is None or (found == image).all()


@pytest.mark.parametrize("width", [20, 2000])  # ISA-L sizes its hash table to a short input
def test_a_pngs_bytes_do_not_depend_on_where_the_compressor_lies_in_memory(width):
    row = np.random.default_rng(0).integers(256, size=3 * width, dtype=np.uint8)
    row[20:26], row[30:35], row[60:] = row[1:7], row[:5], 0  # so that the first hash entries count
    image, threads = row.reshape(1, width, 3), 200
    together, ballast = threading.Barrier(threads), []

    def on_another_stack(_):
        together.wait()
        return encode_png(image, {})

    def further_up_the_heap(_):
        ballast.append(isal_zlib.compressobj(0))
        return encode_png(image, {})

    with ThreadPoolExecutor(threads) as pool:
        files = {*pool.map(on_another_stack, range(threads)), *map(further_up_the_heap, range(8192))}
    assert len(files) == 1
    assert (np.array(Image.open(io.BytesIO(files.pop()))) == image).all()


def test_clutter_is_not_listed(tmp_path):
    for name in ("._a.jpg", ".DS_Store", "Thumbs.db", "a.jpg"):
        (tmp_path / name).touch()
    assert list_files(tmp_path) == [tmp_path / "a.jpg"]


def test_file_names_stay_apart_and_inside_their_folder():
    names = [safe_name(text) for text in ("a", "A", "à", "a b", "a-b", "../a", "李", "王", "x" * 300, "x" * 301)]
    assert len(set(names)) == len(names)
    assert all(name == name.lower() and 0 < len(name) < 80 and not set(name) & set("./ ") for name in names)
