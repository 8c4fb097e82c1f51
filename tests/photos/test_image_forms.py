"""Images that independent writers save in random valid forms, and files that are sound though odd."""

import io
import os
import shutil
import struct
import subprocess

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms, PngImagePlugin
from skimage import color, data

from morphkit import MorphkitError
from morphkit.datasets.folder import Folder
from morphkit.errors import SampleError
from morphkit.images import decode_image, read_origin
from morphkit.origin import morph_origin, record
from morphkit.printscan.scans import read_page

PHOTO = np.ascontiguousarray(data.astronaut()[30:230:2, 130:330:2][:, :90])
ORIGIN = morph_origin(("a", "b"), "landmark", {})


def saved(kind, pixels=PHOTO, **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def error(found, expected=PHOTO):
    assert found.shape[:2] == expected.shape[:2] and found.shape[2] == 3 and found.dtype == np.uint8
    return np.abs(found.astype(float) - np.atleast_3d(expected))


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


@pytest.mark.parametrize("seed", range(150))
def test_tifffiles_forms(tmp_path, seed):
    rng = np.random.default_rng(seed)
    space, dtype = pick(rng, "minisblack", "miniswhite", "rgb", "separated"), pick(rng, "u1", "u2", "u4", "f4", "f8")
    expected = rng.integers(256, size=(*rng.integers(5, 70, 2), 1 if "minis" in space else 3))
    levels = (255 - expected if space in ("miniswhite", "separated") else expected) / 255
    levels = np.dstack([levels, *[0 * levels[..., 0]] * (space == "separated")])
    options = {"byteorder": pick(rng, "<", ">"), "bigtiff": pick(rng, False, True), "photometric": space}
    options |= pick(rng, {"tile": (16, 32)}, {"rowsperstrip": int(rng.integers(1, 9))}, {})
    options["compression"] = compression = pick(rng, None, "lzw", "zlib", "packbits", "zstd", "lzma")
    options["predictor"] = compression in ("lzw", "zlib") and pick(rng, False, True)
    if rng.random() < 0.3:
        levels, options["extrasamples"] = np.dstack([levels, np.ones(levels.shape[:2])]), ["unassalpha"]
    samples = (levels if dtype[0] == "f" else np.rint(levels * np.iinfo(dtype).max)).astype(dtype)
    if samples.shape[2] > 1:
        options["planarconfig"] = pick(rng, "contig", "separate")
        samples = np.moveaxis(samples, 2, 0) if options["planarconfig"] == "separate" else samples
    tifffile.imwrite(path := tmp_path / "a.tif", samples.squeeze(), **options)
    page = read_page(path, 0)
    assert error(decode_image(path), expected).max() == error(page.srgb(page.pixels), expected).max() == 0


@pytest.fixture(scope="module")
def magick():
    program = shutil.which("magick") or shutil.which("convert-im6")
    if not program:
        pytest.skip("needs ImageMagick")

    def convert(source, *arguments):
        return subprocess.run([program, "-", *arguments], input=source, capture_output=True, check=True).stdout

    return convert


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(120))
def test_imagemagicks_forms(magick, seed):
    """What is read equals what ImageMagick itself reads back from its file."""
    rng = np.random.default_rng(seed)
    kind = pick(rng, "tiff", "tiff", "tiff", "tiff64", "png", "png", "pnm", "bmp", "tga", "gif", "jpeg", "jp2")
    layouts = ["TrueColor", "Grayscale", *["Palette", "Bilevel"] * (kind not in ("jp2", "tga"))]
    layouts += ["TrueColorAlpha", "GrayscaleAlpha"] * (kind in ("png", "tiff")) + ["PaletteAlpha"] * (kind == "png")
    options = ["-type", layout := pick(rng, *layouts), "-interlace", pick(rng, "None", "Plane")]
    if "tiff" in kind:
        depths = ["1"] if layout == "Bilevel" else ["8"] if layout == "Palette" else ["4", "8", "10", "12", "16", "32"]
        depths = ["8", "16"] if layout == "GrayscaleAlpha" else depths  # ImageMagick 6 misreads its own others
        options += ["-depth", pick(rng, *depths), "-define", f"tiff:endian={pick(rng, 'lsb', 'msb')}"]
        options += ["-compress", pick(rng, "None", "LZW", "Zip", "RLE", *["Group4", "Fax"] * (layout == "Bilevel"))]
        options += ["-define", f"tiff:fill-order={pick(rng, 'msb', 'lsb')}"]
        options += ["-orient", pick(rng, "TopLeft", "RightTop", "BottomRight", "LeftTop")]
    elif kind in ("png", "pnm") and "Palette" not in layout and layout != "Bilevel":
        options += ["-depth", pick(rng, "8", "16")]
    elif kind == "png" and "Palette" in layout:
        kind, options = "png8", options[2:]
    elif kind == "tga":
        options += ["-orient", "TopLeft"]  # without it, ImageMagick 6 writes the rows upside down
    alpha = np.tile(np.linspace(0, 255, 90), (100, 1)).astype(np.uint8)
    file = magick(saved("PNG", np.dstack([PHOTO, alpha]) if "Alpha" in layout else PHOTO), *options, f"{kind}:-")
    flat = ["-auto-orient", "-background", "white", "-alpha", "remove", "-type", "TrueColor", "-depth", "8", "ppm:-"]
    theirs = PHOTO if layout == "TrueColor" else Image.fromarray(PHOTO).convert("L")
    theirs = theirs if kind == "tga" else Image.open(io.BytesIO(magick(file, *flat)))  # TGA has no signature
    assert error(decode_image(file), np.asarray(theirs)).max() <= (8 if kind == "tga" else 2), options


@pytest.mark.parametrize("options", ["-compress JPEG", "-compress JPEG -colorspace YCbCr", "-colorspace Lab -depth 16"])
def test_imagemagicks_other_colour_spaces(magick, options):
    assert error(decode_image(magick(saved("PNG"), *options.split(), "-quality", "95", "tiff:-"))).mean() < 4


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("space", ["cielab", "icclab"])
def test_lab(bits, space):
    xyz = (
        color.rgb2xyz(PHOTO)
        @ np.array([[1.0478, 0.0229, -0.0501], [0.0295, 0.9905, -0.017], [-0.0092, 0.015, 0.7521]]).T
    )
    lab = color.xyz2lab(xyz, "D50") * [(2**bits - 1) / 100, 2 ** (bits - 8), 2 ** (bits - 8)]
    lab[..., 1:] += 2 ** (bits - 1) * (space == "icclab")
    tifffile.imwrite(file := io.BytesIO(), np.rint(lab).astype(int).astype(f"u{bits // 8}"), photometric=space)
    assert error(decode_image(file.getvalue())).mean() < 1


def test_a_tiffs_thumbnail_is_not_the_photo():
    with tifffile.TiffWriter(file := io.BytesIO()) as tiff:
        tiff.write(PHOTO[::4, ::4], subfiletype=1)
        tiff.write(PHOTO)
    assert error(decode_image(file.getvalue())).max() == 0


@pytest.mark.parametrize(
    ("tag", "kind", "count", "value"),
    [(282, 2, 3, b"72"), (531, 9, 1, b"\xff" * 4), (34665, 4, 1, b"\xff" * 4), (296, 5, 1, b"\0"), (34665, 2, 2, b"x")],
)
@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP"])
def test_odd_exif_still_turns_the_photo(form, tag, kind, count, value):
    entries = struct.pack("<HHIIHHI4s", 274, 3, 1, 6, tag, kind, count, value)
    file = saved(form, np.rot90(PHOTO), quality=98, exif=b"Exif\0\0II*\0\x08\0\0\0\x02\0" + entries + bytes(4))
    assert error(decode_image(file)).mean() < 4 and read_origin(file) == {}


def test_large_metadata():
    (texts := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", "<history/>" * 900_000, zip=True)
    assert error(decode_image(saved("PNG", pnginfo=texts))).max() == 0


@pytest.mark.parametrize(("form", "space"), [("JPEG", 0xFFFF), ("TIFF", 2)])
def test_adobe_rgb_that_only_exif_declares(shared, form, space):
    adobe = str(shared / "reference/icc/AdobeCompat-v2.icc")
    stored = np.asarray(ImageCms.profileToProfile(Image.fromarray(PHOTO), ImageCms.createProfile("sRGB"), adobe))
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: space, ExifTags.IFD.Interop: {1: "R03"}}
    file = saved(form, stored, exif=exif.tobytes(), **({"quality": 100, "subsampling": 0} if form == "JPEG" else {}))
    assert error(decode_image(file)).mean() < 1 < 2 < error(stored).mean()


@pytest.mark.parametrize("bits", [8, 10])
def test_a_phones_heic_is_upright(bits):
    exif, stored = Image.Exif(), np.rot90(PHOTO)
    exif[274] = 6
    mode, stored = ("RGB", stored) if bits == 8 else ("RGB;16", stored.astype(np.uint16) * 257)
    picture = pillow_heif.from_bytes(mode, stored.shape[1::-1], stored.tobytes())
    picture.save(file := io.BytesIO(), quality=95, chroma=444, exif=exif.tobytes())
    assert error(decode_image(file.getvalue())).mean() < 3


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}, {"subsampling": 0}])
@pytest.mark.parametrize(
    "pixels", [PHOTO, PHOTO[..., 0], np.pad(PHOTO, ((40, 40), (40, 40), (0, 0)), constant_values=128)]
)
def test_a_jpeg_is_read_only_if_every_pixel_is_there(options, pixels):
    file = saved("JPEG", pixels, **options)
    expected = np.asarray(Image.open(io.BytesIO(file)))
    for sound in (file, file[:-1], file[:-2], file + b"a phone's trailer", file[:-2] + bytes(500)):
        assert error(decode_image(sound), expected).max() == 0
    markers = [at for at in range(700, len(file) - 8) if file[at] == 0xFF and file[at + 1]]
    for length in [*range(100, len(file) - 8, 97), *markers]:
        with pytest.raises(SampleError, match="truncated"):
            decode_image(file[:length])


def test_a_cut_jpeg_is_refused_though_it_was_given_an_end():
    file = saved("JPEG")
    with pytest.raises(SampleError, match="truncated"):
        decode_image(file[: len(file) * 2 // 3] + b"\xff\xd9")


@pytest.mark.parametrize(("form", "options"), [("JPEG", {}), ("JPEG2000", {}), ("JPEG2000", {"no_jp2": True})])
def test_an_origin_in_a_comment(form, options):
    assert read_origin(saved(form, comment=record(ORIGIN), **options)) == {"software": "morphkit", **ORIGIN}
    assert read_origin(saved(form, comment="Made with another program", **options)) == {}
    with pytest.raises(SampleError, match="record of its origin"):
        read_origin(saved(form, comment=record(ORIGIN)[:-3], **options))


def test_a_dataset_takes_images_by_their_content(tmp_path):
    files = {"a/1.jfif": "JPEG", "a/2": "PNG", "b/1.j2k": "JPEG2000", "b/IMG.0042": "TIFF", "b/notes.txt": None}
    for name, form in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(saved(form) if form else b"BMI and other notes on the subject")
    assert [sample.name for sample in Folder(path=tmp_path).samples() if sample.failure] == ["b/notes.txt"]
    (tmp_path / os.fsdecode(b"a/J\xfcrgen.jpg")).touch()
    with pytest.raises(MorphkitError, match=r"a/J\\xfcrgen\.jpg: the name is not UTF-8"):
        Folder(path=tmp_path).samples()
