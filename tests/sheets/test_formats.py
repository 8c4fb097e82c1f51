"""The same scan, as different scanners save it."""

import io

import cv2
import numpy as np
import pikepdf
import pytest
import tifffile
from PIL import Image, ImageCms

from morphkit.errors import SampleError
from morphkit.images import read_image
from morphkit.printscan.manifest import PrintSettings
from morphkit.printscan.printed import ingest_scans
from morphkit.printscan.printing import print_sheets
from morphkit.printscan.scans import Scan, read_page
from tests.sheets.paper import Devices, photo_places, render

pytestmark = pytest.mark.slow


def tiff16(scan, path):
    tifffile.imwrite(path, scan.astype(np.uint16) * 257, photometric="rgb", compression="zlib", byteorder=">")


def planar16(scan, path):
    tifffile.imwrite(path, np.moveaxis(scan, 2, 0).astype(np.uint16) * 257, photometric="rgb", planarconfig="separate")


def png16(scan, path):
    path.write_bytes(cv2.imencode(".png", scan[..., ::-1].astype(np.uint16) * 257)[1].tobytes())


def lzw(scan, path):
    Image.fromarray(scan).save(path, "TIFF", compression="tiff_lzw")


def rgba(scan, path):
    Image.fromarray(scan).convert("RGBA").save(path, "PNG", compress_level=1)


def turned_jpeg(scan, path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(scan).save(path, "JPEG", quality=95, exif=exif, progressive=True)


def layered_pdf(scan, path):
    """In two strips, as some copiers save a page."""
    height, width = scan.shape[:2]
    pdf = pikepdf.new()
    page = pdf.add_blank_page(page_size=(width * 0.24, height * 0.24))
    drawing, name = "", pikepdf.Name
    for top, strip in ((0, scan[:1000]), (1000, scan[1000:])):
        size = {"Width": width, "Height": len(strip), "BitsPerComponent": 8}
        image = pdf.make_stream(strip.tobytes(), Subtype=name.Image, ColorSpace=name.DeviceRGB, **size)
        place = f"{width * 0.24} 0 0 {len(strip) * 0.24} 0 {(height - top - len(strip)) * 0.24} cm"
        drawing += f"q {place} {page.add_resource(image, name.XObject)} Do Q "
    page.Contents = pdf.make_stream(drawing.encode())
    pdf.save(path, compress_streams=False)


def pdf_in_a_form(scan, path):
    """At half its size within a form that doubles it, behind bytes that a mail server left."""
    Image.fromarray(scan).save(file := io.BytesIO(), "PDF", dpi=(600, 600), quality=95)
    with pikepdf.open(file) as source, pikepdf.new() as pdf:
        page = pdf.add_blank_page(page_size=(scan.shape[1] * 0.24, scan.shape[0] * 0.24))
        form = page.add_resource(pdf.copy_foreign(source.pages[0].as_form_xobject()), pikepdf.Name.XObject)
        page.Contents = pdf.make_stream(f"2 0 0 2 0 0 cm {form} Do".encode())
        pdf.save(whole := io.BytesIO())
    path.write_bytes(b"\r\n\xef\xbb\xbf" + whole.getvalue())


def assert_as_usual(printed, ingested, out, sheets=(3,), grey=False):
    for name in printed.names(*sheets):
        found, usual = (read_image(folder / f"{name}.png") for folder in (out, ingested[0]))
        if grey:
            found, usual = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (found, usual))
        assert np.abs(cv2.blur(found.astype(np.float32) - usual, (9, 9))).mean() < 0.7


@pytest.mark.parametrize("save", [tiff16, planar16, png16, lzw, rgba, turned_jpeg, layered_pdf, pdf_in_a_form])
def test_formats(printed, ingested, run, ingest, save):
    save(printed.scans[3], run / "saved")
    (run / "saved").rename(run / "scans" / "sc\udce4n without a suffix")
    quality = ingest()
    assert (quality["found"], quality["warnings"]) == (6, {})
    assert_as_usual(printed, ingested, run.parent / "out")


@pytest.mark.parametrize(("name", "options"), [("all.tif", {}), ("all.pdf", {"quality": 95})])
def test_many_pages_with_a_blank_back(printed, ingested, run, ingest, name, options):
    first, *rest = map(Image.fromarray, [printed.scans[3], np.full((3300, 2550), 250, np.uint8), printed.scans[1]])
    first.save(run / "scans" / name, save_all=True, append_images=rest, dpi=(300, 300), **options)
    quality = ingest()
    assert quality["unused"] == {f"{name}, page 2": "a blank page"}
    assert [(each["scan"], round(each["across"], 1)) for each in quality["sheets"]] == [
        (f"{name}, page 3", 99.6),
        (f"{name}, page 1", 99.6),
    ]
    assert_as_usual(printed, ingested, run.parent / "out", (1, 3))


@pytest.mark.parametrize("ink", ["stencil", "masked picture"])
def test_a_copiers_layers_are_judged_by_their_photos(printed, run, ingest, ink):
    scan, name = printed.scans[3], pikepdf.Name
    height, width = (side // 3 * 3 for side in scan.shape[:2])
    scan, size = scan[:height, :width], {"Subtype": name.Image, "Width": width, "Height": height}
    Image.fromarray(scan).reduce(3).save(file := io.BytesIO(), "PDF", resolution=100, quality=95)
    with pikepdf.open(file) as pdf:
        layer = pdf.make_stream(np.packbits(scan.max(2) > 30, axis=1).tobytes(), ImageMask=True, **size)
        if ink != "stencil":
            layer = pdf.make_stream(
                bytes(width * height), ColorSpace=name.DeviceGray, BitsPerComponent=8, Mask=layer, **size
            )
        drawing = f"q {width * 0.24} 0 0 {height * 0.24} 0 0 cm {pdf.pages[0].add_resource(layer, name.XObject)} Do Q"
        pdf.pages[0].contents_add(pdf.make_stream(drawing.encode()))
        pdf.save(run / "scans/compact.pdf")
    quality = ingest()
    assert quality["sheets"][0]["dpi"] == pytest.approx(100, abs=1)
    assert any("compact PDF" in warning for warning in quality["warnings"])


def test_sixteen_bit_grey(printed, ingested, run, ingest):
    tifffile.imwrite(run / "scans/g.tif", cv2.cvtColor(printed.scans[3], cv2.COLOR_RGB2GRAY).astype(np.uint16) * 257)
    assert ingest()["warnings"] == {"no colour: it was printed or scanned in grey": "3"}
    assert_as_usual(printed, ingested, run.parent / "out", grey=True)


@pytest.mark.parametrize("form", ["jpeg", "tiff16", "pdf"])
def test_a_scanners_profile_is_applied(printed, ingested, run, ingest, shared, form):
    profile = (shared / "reference/icc/AdobeCompat-v2.icc").read_bytes()
    wide = ImageCms.profileToProfile(
        Image.fromarray(printed.scans[3]), ImageCms.createProfile("sRGB"), io.BytesIO(profile)
    )
    if form == "jpeg":
        wide.save(run / "scans/a.jpg", quality=95, icc_profile=profile)
    elif form == "tiff16":
        tifffile.imwrite(run / "scans/a.tif", np.asarray(wide).astype(np.uint16) * 257, iccprofile=profile)
    else:
        wide.save(run / "plain.pdf", quality=95, dpi=(300, 300))
        with pikepdf.open(run / "plain.pdf") as pdf:
            pdf.pages[0].Resources.XObject.image.ColorSpace = [pikepdf.Name.ICCBased, pdf.make_stream(profile, N=3)]
            pdf.save(run / "scans/a.pdf")
    ingest()
    assert_as_usual(printed, ingested, run.parent / "out")


def test_sixteen_bits_are_rounded_not_cut():
    levels = np.array([[0, 128, 129, 65406, 65407, 65535]], np.uint16)
    assert Scan(levels).srgb(levels)[0, :, 0].tolist() == [0, 0, 1, 254, 255, 255]


@pytest.mark.parametrize("dpi", [(600, 600), (1200, 1200), (300, 600)])
def test_finer_scans(printed, ingested, run, ingest, dpi):
    scan = cv2.resize(printed.scans[3], None, fx=dpi[0] / 300, fy=dpi[1] / 300, interpolation=cv2.INTER_CUBIC)
    Image.fromarray(scan).save(run / "scans/fine.jpg", quality=90, dpi=dpi)
    (sheet,) = ingest()["sheets"]
    assert (sheet["across"], sheet["down"]) == pytest.approx((99.6, 100.4), abs=0.1)
    assert_as_usual(printed, ingested, run.parent / "out")


def test_a_damaged_jpeg_is_not_taken_for_a_blank_page(tmp_path):
    data = cv2.imencode(".jpg", np.full((200, 200, 3), 99, np.uint8))[1].tobytes()
    table = data.index(b"\xff\xc4") + 5
    (tmp_path / "a.jpg").write_bytes(data[:table] + b"\xff" * 8 + data[table + 8 :])
    with pytest.raises(SampleError, match="damaged"):
        read_page(tmp_path / "a.jpg", 0)


def test_a_page_past_the_limit_is_refused(tmp_path):
    Image.new("1", (13300, 13300)).save(tmp_path / "huge.png")
    with pytest.raises(SampleError, match="175 megapixels"):
        read_page(tmp_path / "huge.png", 0)


def test_35_by_45_on_a4_shrunk_to_fit_with_photos_of_other_shapes(originals, tmp_path):
    sizes = {"passport": (413, 531), "square": (600, 600), "tiny": (92, 112), "sub/wide": (3000, 2000)}
    (tmp_path / "images/sub").mkdir(parents=True)
    for at, (name, size) in enumerate(sizes.items()):
        Image.open(originals / f"s{at}.png").resize(size).save(tmp_path / "images" / f"{name}.jpg")
    manifest = print_sheets(tmp_path / "images", tmp_path / "run", PrintSettings(page="a4", photo="35x45mm", ppi=600))
    places = photo_places(tmp_path / "run/sheets.pdf", 1)
    slot = [photo.name for photo in manifest.sheets[0]].index("passport")
    assert places[slot][2:] * 25.4 / 300 == pytest.approx([35, 45], abs=0.1)
    page, devices = render(tmp_path / "run/sheets.pdf", 1), Devices(scales=(0.94, 0.94))
    assert page.shape == (3508, 2481, 3)
    devices.save(devices.scan(page), tmp_path / "run/scans/a.png")
    quality = ingest_scans(tmp_path / "run", tmp_path / "out")
    assert list(quality["warnings"]) == ["not printed at full size: print at 100%, with 'fit to page' turned off"]
    for name, size in {**sizes, "sub/wide": (2400, 1600)}.items():
        scan, original = Image.open(tmp_path / f"out/{name}.png"), Image.open(tmp_path / f"images/{name}.jpg")
        assert scan.size == size
        error = devices.tone(original.resize((80, 80))) - scan.resize((80, 80))  # without the noise and the blur
        assert np.abs(error)[2:-2, 2:-2].mean() < 1.5
