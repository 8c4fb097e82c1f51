"""Paper outlives code. `format_1/` holds two runs of drawn pictures as format 1 stored them: never make them anew."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from morphkit.errors import MorphkitError
from morphkit.files import read_json, write_json
from morphkit.images import read_image, read_origin
from morphkit.printscan.printed import ingest_scans
from morphkit.printscan.remarks import remarks
from tests.sheets.paper import Devices, render


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "stored")


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs poppler's pdftoppm")
@pytest.mark.parametrize("layout", ["2x2in", "35x45mm"])
def test_a_scan_of_sheets_of_format_1_is_ingested(stored, tmp_path, layout):
    run, out, devices = stored / layout, tmp_path / "out", Devices(saturation=1)
    (run / "scans").mkdir()
    devices.save(devices.scan(render(run / "sheets.pdf", 1)), run / "scans/1.jpg")
    quality = ingest_scans(run, out)
    assert quality["found"] == 3 and list(remarks(quality)) == []
    assert quality["sheets"][0]["colour_error"] < 11 and quality["sheets"][0]["blur"] == pytest.approx(1.3, rel=0.1)
    for name in ("a.png", "b.png", "drawn/a+b.png"):
        error = read_image(out / name) - devices.tone(read_image(stored / "originals" / name))
        assert np.median(np.abs(error)) < 3
    assert read_origin(out / "drawn/a+b.png")["contributors"] == ["a", "b"]


def test_a_later_format_is_refused(stored, tmp_path):
    manifest = stored / "2x2in/manifest.json"
    write_json(manifest, {**read_json(manifest), "format": 2})
    with pytest.raises(MorphkitError, match="has format 2"):
        ingest_scans(manifest.parent, tmp_path / "out")
