import json
import shutil

import numpy as np
import pikepdf
import pytest
from PIL import Image, ImageCms

from morphkit.errors import MorphkitError
from morphkit.images import read_image
from morphkit.printscan.manifest import PrintSettings, read_manifest
from morphkit.printscan.pdf import printed_greys
from morphkit.printscan.printing import print_sheets, reprint_sheets
from morphkit.printscan.sheet_lists import format_sheets, parse_sheets
from tests.sheets.paper import photo_places, render, text_of
from tests.support import refusal
from tests.support import run as command


def test_poppler_draws_every_pixel_of_every_photo_at_two_inches(printed, originals):
    for sheet, photos in enumerate(printed.manifest.sheets, 1):
        assert printed.pages[sheet].shape == (3300, 2550, 3)
        for photo, place in zip(photos, photo_places(printed.folder / "sheets.pdf", sheet), strict=True):
            x, y, width, height = np.rint(place).astype(int)
            assert np.array_equal(
                printed.pages[sheet][y : y + height, x : x + width], read_image(originals / photo.file)
            )


def test_the_same_images_and_seed_give_the_same_bytes(printed, originals, tmp_path):
    print_sheets(originals, tmp_path / "again", printed.manifest.settings)
    assert (tmp_path / "again/sheets.pdf").read_bytes() == (printed.folder / "sheets.pdf").read_bytes()
    assert list((tmp_path / "again/scans").iterdir()) == []
    other = print_sheets(originals, tmp_path / "other", PrintSettings(seed=1), sheets=1)
    assert len(other.sheets) == 1 and {photo.name for photo in other.sheets[0]} != printed.names(1)
    assert other.id != printed.manifest.id


def test_the_pdf_says_what_it_holds(printed):
    text = text_of(printed.folder / "sheets.pdf")
    assert text.count("RESEARCH MATERIAL") == 3 and "Holds face morphs made for research" in text
    assert f"Sheet 2 of 3, morphkit run {printed.manifest.id}. printer Stand-in <1>" in text
    with pikepdf.open(printed.folder / "sheets.pdf") as pdf:
        assert "Holds face morphs made for research" in str(pdf.docinfo.Subject)
        assert pdf.Root.ViewerPreferences.PrintScaling == "/None"


def test_a_reprint_is_the_same_sheet(printed, tmp_path):
    reprint_sheets(printed.folder, [3], tmp_path / "again.pdf")
    assert np.array_equal(render(tmp_path / "again.pdf", 1), printed.pages[3])
    with pikepdf.open(tmp_path / "again.pdf") as pdf:
        assert len(pdf.pages) == 1 and "face morphs" in str(pdf.docinfo.Subject)
    with pytest.raises(MorphkitError, match="exists already"):
        reprint_sheets(printed.folder, [1], tmp_path / "again.pdf")
    with pytest.raises(MorphkitError, match="sheets 1 to 3, not 4"):
        reprint_sheets(printed.folder, [4], tmp_path / "four.pdf")


def test_a_long_run_is_split_into_several_pdfs(originals, tmp_path, monkeypatch):
    monkeypatch.setattr("morphkit.printscan.manifest._SHEETS_PER_PDF", 2)
    manifest = print_sheets(originals, tmp_path / "run", PrintSettings(ppi=150))
    assert sorted(path.name for path in (tmp_path / "run").glob("*.pdf")) == ["sheets-2.pdf", "sheets.pdf"]
    assert len(printed_greys(tmp_path / "run", manifest.id, manifest.settings, 3)) == 6
    reprint_sheets(tmp_path / "run", [2, 3], tmp_path / "again.pdf")
    with pikepdf.open(tmp_path / "again.pdf") as pdf:
        assert [str(page.MorphkitSheet)[-1] for page in pdf.pages] == ["2", "3"]
    shutil.copy(tmp_path / "again.pdf", tmp_path / "run/sheets.pdf")
    with pytest.raises(MorphkitError, match="restore it"):
        printed_greys(tmp_path / "run", manifest.id, manifest.settings, 1)


def test_lists_of_sheets():
    assert parse_sheets("9, 3 7 \N{EN DASH} 8,") == [3, 7, 8, 9]
    assert format_sheets([9, 3, 7, 8]) == "3,7-9"
    for text in ("", "9-7", "three"):
        with pytest.raises(MorphkitError, match="such as 3,7-9"):
            parse_sheets(text)


def test_a_profile_converts_the_pixels_once(originals, shared, tmp_path):
    profile = shared / "reference/icc/AdobeCompat-v2.icc"
    manifest = print_sheets(originals, tmp_path / "run", profile=profile, sheets=1)
    slot, photo = next((slot, photo) for _, slot, photo in manifest.photos() if "scene" in photo.name)
    original = Image.open(originals / photo.file)
    expected = ImageCms.profileToProfile(original, ImageCms.createProfile("sRGB"), str(profile), 1)
    with pikepdf.open(tmp_path / "run/sheets.pdf") as pdf:
        image = pdf.pages[0].Resources.XObject[f"/Photo{slot}"]
        assert image.ColorSpace[1].read_bytes() == profile.read_bytes()
        assert image.read_bytes() == expected.tobytes() != original.tobytes()


def test_a_printed_run_is_never_overwritten(run, originals):
    before = (run / "manifest.json").read_bytes()
    assert "is a print run already" in refusal("sheets", "print", originals, "--out", run, "--seed", "4")
    assert (run / "manifest.json").read_bytes() == before
    with pytest.raises(MorphkitError, match="in use"):
        print_sheets(originals, run.parent / "originals")


def test_bad_images_are_named_and_leave_no_run(originals, tmp_path):
    folder = tmp_path / "images"
    folder.mkdir()
    with pytest.raises(MorphkitError, match="holds no image"):
        print_sheets(folder, tmp_path / "run")
    (folder / "a.png").write_bytes((originals / "s1.png").read_bytes()[:5000])
    with pytest.raises(MorphkitError, match=r"a\.png: truncated"):
        print_sheets(folder, tmp_path / "run")
    shutil.copy(originals / "s1.png", folder / "A.jpg")
    with pytest.raises(MorphkitError, match="would get the same name"):
        print_sheets(folder, tmp_path / "run")
    with pytest.raises(MorphkitError, match="not an ICC profile"):
        print_sheets(originals, tmp_path / "run", profile=folder / "a.png")
    assert [path.name for path in tmp_path.iterdir()] == ["images"]


def test_a_newer_or_damaged_manifest_is_refused(run):
    content = json.loads((run / "manifest.json").read_text())
    for text, message in [(json.dumps({**content, "format": 2}), "format 2"), ("{", "damaged"), ("[]", "damaged")]:
        (run / "manifest.json").write_text(text)
        with pytest.raises(MorphkitError, match=message):
            read_manifest(run)


@pytest.mark.slow
def test_the_command_names_what_it_leaves_out_and_a_twin_run(run):
    (run.parent / "originals/notes.docx").write_text("x")
    done = command(
        "morphkit", "sheets", "print", "originals", "-o", "twin", "--printer", "Stand-in <1>", cwd=run.parent
    )
    assert "30 photos on 3 sheets" in done.stdout
    assert "notes.docx" in done.stderr and "same sheets as those of run" in done.stderr
    assert "'letter' or 'a4'" in refusal("sheets", "print", "originals", "-o", "x", "--page", "a5", cwd=run.parent)
