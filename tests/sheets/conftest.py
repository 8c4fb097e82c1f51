import shutil
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

from morphkit.images import write_image
from morphkit.morph2d.landmark import morph_images
from morphkit.origin import morph_origin
from morphkit.printscan.manifest import Manifest, PrintSettings
from morphkit.printscan.printing import print_sheets
from tests.sheets.paper import Devices, hide_markers, render

DEVICES = {1: Devices(), 2: Devices(degrees=178, seed=1), 3: Devices(degrees=91, mirrored=True, seed=2)}


@pytest.fixture(autouse=True)
def _one_process(monkeypatch):
    monkeypatch.setenv("MORPHKIT_WORKERS", "1")


@pytest.fixture(scope="session")
def originals(portraits, tmp_path_factory):
    """Four portraits, their six morphs, and twenty pieces of colour photos: two and a half sheets."""
    folder = tmp_path_factory.mktemp("paper") / "originals"
    for at, portrait in enumerate(portraits):
        write_image(folder / f"s{at}.png", portrait.image, {})
    for (i, a), (j, b) in combinations(enumerate(portraits), 2):
        morph = morph_images(a.image, b.image, a.landmarks, b.landmarks)
        write_image(folder / f"s{i}+s{j}.png", morph, morph_origin((f"s{i}", f"s{j}"), "landmark", {}))
    rng, scenes = np.random.default_rng(0), [data.astronaut(), data.coffee(), data.chelsea()]
    for at in range(20):
        scene = np.rot90(scenes[at % 3], at)
        piece = np.pad(scene, ((400, 400), (400, 400), (0, 0)), "symmetric")
        y, x = rng.integers(500, size=2)
        write_image(folder / f"scene {at}.png", piece[y : y + 600, x : x + 600], {})
    return folder


@dataclass
class Printed:
    folder: Path
    manifest: Manifest
    devices: dict
    pages: dict  # as poppler draws them
    scans: dict

    def names(self, *sheets):
        return {photo.name for sheet in sheets for photo in self.manifest.sheets[sheet - 1]}


@pytest.fixture(scope="session")
def printed(originals):
    """A run with its three sheets scanned, each with two markers hidden. Read it only; `run` is for changing."""
    if not shutil.which("pdftoppm"):
        pytest.skip("needs poppler's pdftoppm")
    folder = originals.parent / "run"
    manifest = print_sheets(originals, folder, PrintSettings(printer="Stand-in <1>"))
    pages = {sheet: render(folder / "sheets.pdf", sheet) for sheet in DEVICES}
    scans = {sheet: DEVICES[sheet].scan(hide_markers(page, folder / "sheets.pdf")) for sheet, page in pages.items()}
    for sheet, name in {1: "zeta.jpg", 2: "Scan 0001.JPEG", 3: "monday/ü.jpg"}.items():
        (folder / "scans" / name).parent.mkdir(exist_ok=True)
        DEVICES[sheet].save(scans[sheet], folder / "scans" / name)
    return Printed(folder, manifest, DEVICES, pages, scans)


@pytest.fixture(scope="session")
def ingested(printed):
    """The folder of that run's photos, and its quality."""
    from morphkit.printscan.printed import ingest_scans

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MORPHKIT_WORKERS", "1")
        return printed.folder.parent / "out", ingest_scans(printed.folder, printed.folder.parent / "out")


@pytest.fixture
def run(printed, originals, tmp_path):
    """A copy of the run without its scans, beside a copy of the originals."""
    shutil.copytree(originals, tmp_path / "originals")
    shutil.copytree(printed.folder, tmp_path / "run", ignore=lambda at, names: names if "scans" in at else [])
    return tmp_path / "run"


@pytest.fixture
def ingest(run):
    """Save pictures, by file name, as that run's scans, and ingest them."""
    from morphkit.printscan.printed import ingest_scans

    def work(pictures=None):
        for name, picture in (pictures or {}).items():
            Image.fromarray(picture).save(run / "scans" / name, quality=90, compress_level=1)
        return ingest_scans(run, run.parent / "out")

    return work
