import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage.registration import phase_cross_correlation

from morphkit.errors import MorphkitError
from morphkit.files import list_files, sha256
from morphkit.images import read_image, read_origin, write_image
from morphkit.printscan import Wanted, untracked
from morphkit.printscan.page import register_sheet
from morphkit.printscan.printed import PrintedMedium, ingest_scans
from morphkit.printscan.printing import print_sheets
from morphkit.printscan.remarks import remarks
from morphkit.printscan.scans import Scan
from tests.sheets.paper import Devices, photo_places, render
from tests.support import refusal
from tests.support import run as command


def written(folder):
    return {path.stem for path in folder.glob("*.png")}


def detail(image):
    return ndimage.gaussian_laplace(image.mean(2), 2)[20:-20, 20:-20]


def test_every_photo_comes_back_under_its_name(ingested, originals):
    out, quality = ingested
    names = sorted(written(originals))
    assert sorted(written(out)) == names and quality["found"] == 30 and list(remarks(quality)) == []
    before, after = ([detail(read_image(each / f"{name}.png")) for name in names] for each in (originals, out))
    likeness = np.corrcoef([each[::3, ::3].ravel() for each in before + after])[:30, 30:]
    assert likeness.argmax(0).tolist() == list(range(30)) and likeness.diagonal().min() > 0.85
    for a, b in zip(before[:10], after[:10], strict=True):
        assert np.hypot(*phase_cross_correlation(a, b, upsample_factor=20, normalization=None)[0]) < 0.25


@pytest.mark.parametrize("sheet", [1, 2, 3])
def test_the_mean_error_is_under_half_a_pixel(printed, sheet):
    """Against the true path of each point through the devices."""
    number, located, warp, _ = register_sheet(Scan(printed.scans[sheet]), printed.folder, printed.manifest)
    assert (number, located.markers) == (sheet, 18)
    grid = np.random.default_rng(0).random((1000, 2))
    places = photo_places(printed.folder / "sheets.pdf", sheet)
    errors = []
    for box, place in zip(printed.manifest.boxes(sheet), places, strict=True):
        found = printed.devices[sheet].to_page(*warp.to_scan(box[:2] + grid * box[2:]).T, (2550, 3300))
        errors.append(np.linalg.norm(np.transpose(found) - (place[:2] + grid * place[2:]), axis=1).mean())
    print(f"mean error {np.mean(errors):.2f} px; worst photo {max(errors):.2f} px")
    assert max(errors) < 0.25


def test_a_scanned_morph_says_that_it_is_one(ingested, printed):
    origin = read_origin(ingested[0] / "s0+s2.png")
    assert origin["morph"] and origin["contributors"] == ["s0", "s2"] and printed.manifest.id in origin["medium"]
    assert "morph" not in read_origin(ingested[0] / "s0.png")


def test_a_run_of_a_plain_folder_serves_a_study_whose_files_were_compressed_anew(
    printed, ingested, originals, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    morph, says_morph = read_image(originals / "s0+s2.png"), read_origin(originals / "s0+s2.png")
    shutil.copy(originals / "s1.png", "same file.png")
    write_image(Path("same pixels.png"), morph, {**says_morph, "alpha": 0.5})
    cv2.imwrite("repacked.png", cv2.imread(str(originals / "s0.png")))
    write_image(Path("s0+s1.png"), 255 - morph, says_morph)  # a printed name, but other pixels
    write_image(Path("printed unmarked.png"), read_image(originals / "s2.png"), says_morph)
    wanted = [Wanted((file.stem,), file, tmp_path / "out" / file.name) for file in tmp_path.glob("*.png")]
    found = PrintedMedium(run=printed.folder).collect(wanted, sha256, untracked)
    lost = {each.original.stem: reason for each, reason in found.lost.items()}
    assert lost == dict.fromkeys(["s0+s1", "printed unmarked"], "not in the print run")
    for name, scan in {"same file": "s1", "same pixels": "s0+s2", "repacked": "s0"}.items():
        assert sha256(tmp_path / f"out/{name}.png") == sha256(ingested[0] / f"{scan}.png")


def test_the_quality_figures_are_those_of_the_devices(ingested):
    sheets = ingested[1]["sheets"]
    assert [each["mirrored"] for each in sheets] == [False, False, True]
    for each in sheets:
        assert (each["across"], each["down"]) == pytest.approx((99.6, 100.4), abs=0.1)
        assert each["blur"] == pytest.approx(1.3, rel=0.1)  # 1.2, and the stand-in's interpolation
        assert 0.8 < each["wobble"] < 1.4 and each["error"] < 0.15 and each["halo"] < 2
        assert 6 < each["colour_error"] < 11


def test_a_rerun_reads_only_new_scans_and_changes_none(printed, run, ingest):
    first = ingest({"a.jpg": printed.scans[3]})
    assert (first["new_pages"], first["found"], first["pending"], first["missing"]) == (1, 6, 24, "1-2")
    (run / "scans/a.jpg").rename(run / "scans/renamed.jpg")
    shutil.copy(printed.folder / "scans/zeta.jpg", run / "scans")
    before = {file: sha256(file) for file in list_files(run)}
    assert ingest()["new_pages"] == 1 and written(run.parent / "out") == printed.names(1, 3)
    assert ingest()["new_pages"] == 0
    assert {file: sha256(file) for file in list_files(run)} == before


def test_pages_of_no_use_are_named(printed, originals, run, ingest):
    print_sheets(originals, run.parent / "other", sheets=1)
    shutil.copy(run / "sheets.pdf", run / "scans")
    (run / "scans/notes.txt").write_text("printed on Monday")
    (run / "scans/Thumbs.db").write_text("clutter")
    (run / "scans/half.jpg").write_bytes((printed.folder / "scans/zeta.jpg").read_bytes()[:9000])
    anonymous = printed.pages[1].copy()
    anonymous[:280, 280:800] = anonymous[3020:, 1700:2280] = 255
    quality = ingest(
        {
            "blank.jpg": np.full((3300, 2550), 244, np.uint8),
            "cat.jpg": read_image(originals / "scene 2.png"),
            "other.jpg": render(run.parent / "other/sheets.pdf", 1, dpi=200),
            "anonymous.jpg": anonymous,
        }
    )
    expected = {
        "anonymous.jpg": "neither of its QR codes",
        "blank.jpg": "a blank page",
        "cat.jpg": "not a morphkit sheet",
        "half.jpg": "truncated",
        "notes.txt": "not a scan",
        "other.jpg": "sheet 1 of another run",
        "sheets.pdf": "a PDF for printing",
    }
    assert list(quality["unused"]) == list(expected) and written(run.parent / "out") == set()
    assert all(words in quality["unused"][name] for name, words in expected.items()), quality["unused"]


def test_a_cut_off_photo_is_named_and_a_second_scan_supplies_it(printed, run, ingest):
    bottom = {photo.name for photo in printed.manifest.sheets[0][9:]}
    quality = ingest({"top.jpg": printed.scans[1][:2900]})
    assert {each["name"] for each in quality["lost"]} == bottom and quality["rescan"] == "1"
    assert all("cut off" in each["problem"] for each in quality["lost"])
    assert written(run.parent / "out") == printed.names(1) - bottom
    quality = ingest({"bottom.jpg": printed.scans[1][1300:]})
    assert quality["twice"] == [{"sheet": 1, "scans": ["top.jpg", "bottom.jpg"]}]
    assert quality["lost"] == [] and written(run.parent / "out") == printed.names(1)


def test_a_sibling_morph_or_a_note_stuck_on_a_photo_is_refused(printed, originals, run, ingest):
    sheet, slot, photo = next(place for place in printed.manifest.photos() if place[2].name == "s0+s1")
    page, places = printed.pages[sheet].copy(), np.rint(photo_places(run / "sheets.pdf", sheet)).astype(int)
    x, y = places[slot][:2]
    page[y : y + 600, x : x + 600] = read_image(originals / "s0+s2.png")
    x, y = places[slot - 1][:2]
    page[y + 200 : y + 340, x + 200 : x + 340] = (255, 250, 160)
    quality = ingest({"stuck.jpg": page})
    refused = {photo.name, printed.manifest.sheets[sheet - 1][slot - 1].name}
    assert {each["name"] for each in quality["lost"]} == refused
    assert written(run.parent / "out") == printed.names(sheet) - refused
    assert any("rendering of the PDF" in warning for warning in quality["warnings"])


def test_an_original_that_has_changed_is_named(printed, run, ingest):
    changed, resaved, gone = (run.parent / "originals" / photo.file for photo in printed.manifest.sheets[2][:3])
    shutil.copy(gone, changed)
    cv2.imwrite(str(resaved), cv2.imread(str(resaved)))
    gone.unlink()
    quality = ingest({"a.jpg": printed.scans[3]})
    assert f"{changed.stem} (sheet 3, a.jpg): the original has changed since printing" in remarks(quality)
    assert quality["originals_not_found"] == [gone.stem] and quality["rescan"] == ""
    assert written(run.parent / "out") == printed.names(3) - {changed.stem}


def test_nothing_of_the_users_is_overwritten(run):
    with pytest.raises(MorphkitError, match="would be overwritten"):
        ingest_scans(run, run.parent / "originals")
    with pytest.raises(MorphkitError, match="among the scans"):
        ingest_scans(run, run / "scans/out")


def test_git_sees_no_face(printed, ingested):
    for folder in (printed.folder, ingested[0]):
        assert (folder / ".gitignore").read_text() == "*\n"


@pytest.mark.slow
def test_enhancement_is_noticed(printed, ingest):
    sharpened = cv2.addWeighted(printed.scans[1], 2, cv2.GaussianBlur(printed.scans[1], (0, 0), 2.5), -1, 0)
    stretched = cv2.transform(printed.scans[2], np.c_[1.45 * (1.4 * np.eye(3) - 0.4 / 3), [-60] * 3])
    quality = ingest({"1.jpg": sharpened, "2.jpg": stretched, "3.jpg": cv2.GaussianBlur(printed.scans[3], (0, 0), 1.5)})
    assert {warning.partition(":")[0]: sheets for warning, sheets in quality["warnings"].items()} == {
        "halos along edges": "1",
        "highlights are clipped": "2",
        "colours are stronger than the originals": "2",
        "colours differ from the other sheets'": "2",
        "more blurred than the other sheets": "3",
    }
    assert quality["found"] == 30


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_any_fair_scan_gives_every_photo(printed, ingest, seed):
    uniform = np.random.default_rng(seed).uniform
    devices = Devices(
        dpi=int(uniform(300, 420)),
        degrees=uniform(0, 360),
        scales=tuple(uniform(0.7, 1) * uniform(0.99, 1.01, 2)),
        wobble=uniform(0, 2.5),
        period=uniform(300, 1500),
        mirrored=bool(seed % 2),
        blur=uniform(0.6, 2.4),
        gamma=uniform(0.7, 1.4),
        noise=uniform(1, 9),
        seed=seed,
    )
    quality = ingest({"scan.jpg": devices.scan(printed.pages[1 + seed % 2])})
    assert quality["found"] == 12, list(remarks(quality))


@pytest.mark.slow
def test_worker_processes_give_the_same_bytes(printed, ingested, tmp_path, monkeypatch):
    monkeypatch.setenv("MORPHKIT_WORKERS", "2")
    monkeypatch.setattr("morphkit.printscan.ingest._MOST_PAGES_IN_THREADS", 0)
    ingest_scans(printed.folder, tmp_path)
    for file in list_files(ingested[0]):
        assert file.read_bytes() == (tmp_path / file.name).read_bytes()


@pytest.mark.slow
def test_the_command_gives_the_same_bytes_in_threads(printed, ingested, tmp_path, monkeypatch):
    monkeypatch.setenv("MORPHKIT_WORKERS", "3")
    done = command("morphkit", "sheets", "ingest", printed.folder, "--out", "out", cwd=tmp_path)
    assert "30 of 30 photos" in done.stdout and [path.name for path in tmp_path.iterdir()] == ["out"]
    for file in list_files(ingested[0]):
        assert file.read_bytes() == (tmp_path / "out" / file.name).read_bytes()
    page = (tmp_path / "out/quality.html").read_text()
    assert "Stand-in &lt;1&gt;" in page and "Scan 0001.JPEG" in page and "data:image" not in page
    assert "not a print run" in refusal("sheets", "ingest", tmp_path, "--out", "x", cwd=tmp_path)
