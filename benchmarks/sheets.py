"""Printing FRLL's smiling portraits, ingesting scans of them and calibrating; and a print run in a study."""

import shutil
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

import cv2
import numpy as np
import pypdfium2

import morphkit
from benchmarks.harness import best_of, new_study, time_command, time_function, watch
from morphkit.datasets.frll import Frll
from morphkit.files import read_json
from morphkit.images import write_image
from morphkit.parallel import parallel_map
from morphkit.printscan.manifest import read_manifest
from tests.support import Study


class Input(NamedTuple):
    sheets: int
    dpi: int
    suffix: str

    @property
    def scans(self):
        return f"{self.sheets} {self.suffix.upper()} scans at {self.dpi} dpi"


INPUTS = [Input(2, 300, "png"), Input(50, 600, "jpeg")]
STUDY = 4, 3  # ORL's subjects, and photos of each
PEER_SHEETS = 4  # the peers' times are linear in them


def _portraits(folder, job):
    """Twelve 600 x 600 crops of a photo."""
    at, path = job
    photo = cv2.resize(morphkit.read_image(path), (720, 720), interpolation=cv2.INTER_AREA)
    for shift in range(12):
        write_image(folder / f"{at}_{shift}.png", photo[60:660, 10 * shift : 10 * shift + 600], {})


def _scan(run, given, index):
    zoom = given.dpi // 300
    page = pypdfium2.PdfDocument(run / "sheets.pdf")[index].render(scale=300 / 72).to_numpy()
    turn = cv2.getRotationMatrix2D((0, 0), np.sin(index) / 2, zoom) * [[0.996], [1.004]]
    inked = cv2.convertScaleAbs(cv2.GaussianBlur(page, (0, 0), 1.1), alpha=0.86, beta=12)
    scan = cv2.warpAffine(inked, turn, (2550 * zoom, 3300 * zoom), borderValue=(230,) * 3)
    noise = np.random.default_rng(index).binomial(24, 0.5, (100, 2550 * zoom, 3)).astype(np.uint8)
    options = [cv2.IMWRITE_JPEG_QUALITY, 90] if given.suffix == "jpeg" else []
    cv2.imwrite(str(run / f"scans/{index}.{given.suffix}"), cv2.add(scan, np.tile(noise, (33 * zoom, 1, 1))), options)


def _scan_all(run, given):
    list(parallel_map(partial(_scan, run, given), range(given.sheets), chunk=2))


def _reportlab(files, out):
    from reportlab import rl_config
    from reportlab.pdfgen.canvas import Canvas

    rl_config.useA85 = 0
    canvas = Canvas(str(out))
    for at, file in enumerate(files):
        canvas.drawImage(str(file), 60 + at % 3 * 170, 60 + at // 3 % 4 * 170, 144, 144)
        if at % 12 == 11:
            canvas.showPage()
    canvas.save()


def _plain_ingest(run, images, out, given):
    """OpenCV's own steps: markers, the QR code, an affine map per photo refined by ECC, and a crop."""
    manifest, zoom = read_manifest(run), given.dpi // 300
    centres = manifest.settings.layout.markers()
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11))
    for index in range(given.sheets):
        scan = cv2.imread(str(run / f"scans/{index}.{given.suffix}"))
        grey = cv2.resize(cv2.cvtColor(scan, cv2.COLOR_BGR2GRAY), (2550, 3300), interpolation=cv2.INTER_AREA)
        corners, ids, _ = detector.detectMarkers(grey)
        cv2.QRCodeDetector().detectAndDecode(grey[:800, :1200])
        found = np.array([each[0].mean(0) for each in corners])
        for photo, box in zip(manifest.sheets[index], manifest.boxes(index + 1), strict=True):
            affine = cv2.estimateAffine2D(np.array([centres[at] for at in ids.ravel()]) - box[:2] - 0.5, found)[0]
            original = cv2.imread(str(images / photo.file), cv2.IMREAD_GRAYSCALE)
            corner = np.maximum(affine[:, 2] - 30, 0).astype(int)
            affine[:, 2] -= corner
            near = grey[corner[1] : corner[1] + 660, corner[0] : corner[0] + 660]
            affine = cv2.findTransformECC(original, near, affine.astype(np.float32), cv2.MOTION_AFFINE)[1]
            affine[:, 2] = zoom * (affine[:, 2] + corner)
            crop = cv2.warpAffine(scan, affine, (600 * zoom,) * 2, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
            cv2.imwrite(str(out / "plain.png"), cv2.resize(crop, (600, 600), interpolation=cv2.INTER_AREA))


def _printing(folder, given):
    images, run = folder / "images", folder / "run"
    clear = partial(shutil.rmtree, run, ignore_errors=True)

    def work():
        clear()
        morphkit.print_sheets(images, run)

    function = time_function(f"`print_sheets`, {given.sheets} sheets", work, repeats=1)
    arguments = "morphkit", "sheets", "print", images, "--out", run
    command = time_command(f"`sheets print`, {given.sheets} sheets", *arguments, repeats=1, reset=clear)
    if not find_spec("reportlab"):
        return [each.noting("ReportLab is not installed") for each in (function, command)]
    few = min(given.sheets, PEER_SHEETS)
    files = sorted(images.iterdir())[: 12 * few]
    seconds = best_of(lambda: _reportlab(files, folder / "peer.pdf"), 2)[0] * given.sheets / few
    return [each.beside("ReportLab, photos only", seconds, "both lossless") for each in (function, command)]


def _ingesting(folder, given):
    run, out = folder / "run", folder / "out"
    few = given._replace(sheets=min(given.sheets, PEER_SHEETS))
    seconds = best_of(lambda: _plain_ingest(run, folder / "images", folder, few), 1)[0] * given.sheets / few.sheets

    def work():
        return morphkit.ingest_scans(run, Path(mkdtemp(dir=folder)))["found"]

    timing = time_function(f"`ingest_scans`, {given.scans}", work, repeats=1)
    yield timing.beside("plain OpenCV script", seconds, f"{timing.result} of {12 * given.sheets} photos")

    arguments = "morphkit", "sheets", "ingest", run, "--out", out
    timing = time_command(f"`sheets ingest`, {given.scans}", *arguments, cwd=folder, repeats=1)
    note = f"{read_json(out / 'quality.json')['found']} photos; ratio when cold; warm, the scans are already read"
    yield timing.beside("plain OpenCV script", seconds, note, cold=True)


def _calibrating(folder, given):
    arguments = "morphkit", "sheets", "calibrate", folder / "run"
    timing = time_command(f"`sheets calibrate`, {given.scans}", *arguments, cwd=folder, repeats=1)
    return timing.noting("warm, the scans are already read")


def _in_study(folder, subjects, photos):
    """Up to the medium's stage: what follows is the same for every medium."""
    datasets = {"orl": {"subjects": subjects, "photos": photos}}
    study = new_study(folder / "study", only_2d=True, datasets=datasets, methods={"landmark": {}}, media={})
    run = Path("inputs/prints/inkjet")
    watch("dvc", "repro", "stages/morphs/dvc.yaml", cwd=study)
    watch("morphkit", "sheets", "print", ".", "--out", run, cwd=study)
    given = Input(len(read_manifest(study / run).sheets), 600, "jpeg")
    _scan_all(study / run, given)
    Study(study).set(media={"inkjet": {"kind": "printed", "run": str(run), "restricted": False}})
    clear = partial(shutil.rmtree, study / "data/images/orl/inkjet", ignore_errors=True)
    arguments = "dvc", "repro", "--no-run-cache", "stages/media/dvc.yaml"
    timing = time_command(f"`dvc repro`, {given.scans}", *arguments, cwd=study, repeats=1, reset=clear)
    return timing.noting("up to the printed medium; warm, the scans are already read")


def measure():
    smiling = [sample.path for sample in Frll().samples() if sample.role == "probe"]
    for given in INPUTS:
        with TemporaryDirectory() as name:
            folder = Path(name)
            list(parallel_map(partial(_portraits, folder / "images"), list(enumerate(smiling[: given.sheets]))))
            yield from _printing(folder, given)
            _scan_all(folder / "run", given)
            yield from _ingesting(folder, given)
            yield _calibrating(folder, given)
    with TemporaryDirectory() as name:
        yield _in_study(Path(name), *STUDY)
