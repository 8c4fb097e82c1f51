"""The manual's three worked examples, followed word for word. Each test then checks what its page tells the reader.

With MORPHKIT_UPDATE_PICTURES=1, the tests also replace the pages' pictures with what the examples made.
"""

import os
import re
import subprocess

import pypdfium2
import pytest

from morphkit import init_study
from tests.manual import documented_columns, header_of, script_of
from tests.support import ROOT, Study, run

pytestmark = pytest.mark.slow

PICTURE_WIDTH_PX = 760


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """What the examples use of a checkout after `make study`: the environment, and ORL's photos."""
    folder = init_study(tmp_path_factory.mktemp("reader") / "morphkit")
    run("morphkit", "stage", "raw", "orl", cwd=folder)
    (folder / ".venv/bin").mkdir(parents=True)
    (folder / ".venv/bin/activate").touch()  # the tests already run in that environment
    return folder


def follow(page, checkout, name):
    """Do all that a page says, in one shell. Returns the study that it made, and what the shell printed."""
    done = run("bash", "-euo", "pipefail", "-c", script_of(ROOT / "docs" / page), cwd=checkout)
    assert "Traceback" not in done.stderr
    return Study(checkout.parent / "examples" / name), done.stdout


def picture(pdf, name, top_share=1.0):
    """Draw the top of a PDF's first page, as the manual shows it."""
    page = pypdfium2.PdfDocument(pdf)[0]
    width, height = page.get_size()
    image = page.render(scale=PICTURE_WIDTH_PX / width, crop=(0, height * (1 - top_share), 0, 0)).to_pil()
    assert image.convert("L").getextrema()[0] < 100
    if os.environ.get("MORPHKIT_UPDATE_PICTURES"):
        image.convert("RGB").quantize(128).save(ROOT / "docs" / name, optimize=True)


def test_compare_methods(checkout):
    study, printed = follow("compare-methods.md", checkout, "compare")
    picture(study.folder / "figure.pdf", "compare-methods.png")
    rates = {row.method: row.value for row in study.results().where(metric="prodavg_mmpmr")}
    assert min(rates["landmark"], rates["seamless"]) > rates["unmorphed"] + 5
    lo, hi = map(float, re.search(r"seamless minus landmark: .*interval (\S+) to (\S+)\)", printed).groups())
    assert lo < 0 < hi
    assert (study.folder / "data/report/with_faces.html").is_file()


def test_vendor(checkout):
    study, _ = follow("vendor.md", checkout, "audit")
    picture(pdf := study.folder / "reports/summary.pdf", "vendor.png", top_share=0.5)
    assert study.results().one(system="vendor", metric="fnmr").value > 10
    text = " ".join(subprocess.check_output(["pdftotext", pdf, "-"], text=True).split())
    assert all(fact in text for fact in ("0.8", "JPEG 2000", "15 kB")) and "dlib" not in text
    assert re.search(r"Pages: +[12]\n(.*\n)*Page size:.*A4", subprocess.check_output(["pdfinfo", pdf], text=True))
    assert len(subprocess.check_output(["pdfimages", "-list", pdf], text=True).splitlines()) == 2  # no face


def test_detector(checkout):
    study, printed = follow("test-a-detector.md", checkout, "detector")
    picture(study.folder / "reports/figures/orl-detection-conditions-mine.pdf", "test-a-detector.png")
    mine = {row.metric: row.value for row in study.results().where(system="mine@pretrained", method="landmark")}
    assert mine["d_eer"] < 40 and mine["d_eer_worst_case"] == mine["d_eer_sharpen_on_morphs"] > mine["d_eer"] + 15
    for system in ("mine@pretrained", "texture@digital", "texture@digital+conditions"):
        assert re.search(rf"{re.escape(system)} +d_eer ", printed)
    assert "gate_dlib" in printed
    assert header_of(study.folder / "scores.csv") == documented_columns()["scores.csv"]
