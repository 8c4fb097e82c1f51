"""Printing 100 sheets of FRLL portraits, and ingesting their 600-dpi JPEG scans."""

import shutil
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pypdfium2

from benchmarks.harness import Timing, best_of, timed_command
from morphkit import read_image
from morphkit.datasets.frll import Frll
from morphkit.files import read_json
from morphkit.images import write_image
from morphkit.parallel import parallel_map
from morphkit.printscan.manifest import read_manifest

SHEETS = 100
PEER_SHEETS = 4  # the peers' times are linear in them


def _portraits(folder, job):
    """Twelve 600 x 600 crops of a photo."""
    at, path = job
    photo = cv2.resize(read_image(path), (720, 720), interpolation=cv2.INTER_AREA)
    for shift in range(12):
        write_image(folder / f"{at}_{shift}.png", photo[60:660, 10 * shift : 10 * shift + 600], {})


def _scan(run, index):
    page = pypdfium2.PdfDocument(run / "sheets.pdf")[index].render(scale=300 / 72).to_numpy()
    turn = cv2.getRotationMatrix2D((0, 0), np.sin(index) / 2, 2) * [[0.996], [1.004]]
    inked = cv2.convertScaleAbs(cv2.GaussianBlur(page, (0, 0), 1.1), alpha=0.86, beta=12)
    scan = cv2.warpAffine(inked, turn, (5100, 6600), borderValue=(230,) * 3)
    noise = np.random.default_rng(index).binomial(24, 0.5, (100, 5100, 3)).astype(np.uint8)
    cv2.imwrite(
        str(run / f"scans/{index}.jpg"), cv2.add(scan, np.tile(noise, (66, 1, 1))), [cv2.IMWRITE_JPEG_QUALITY, 90]
    )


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


def _plain_ingest(run, images, out):
    """OpenCV's own steps: markers, the QR code, an affine map per photo refined by ECC, and a crop."""
    manifest = read_manifest(run)
    centres = manifest.settings.layout.markers()
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11))
    for index in range(PEER_SHEETS):
        scan = cv2.imread(str(run / f"scans/{index}.jpg"))
        grey = cv2.resize(cv2.cvtColor(scan, cv2.COLOR_BGR2GRAY), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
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
            affine[:, 2] = 2 * (affine[:, 2] + corner)
            crop = cv2.warpAffine(scan, affine, (1200, 1200), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
            cv2.imwrite(str(out / "plain.png"), cv2.resize(crop, (600, 600), interpolation=cv2.INTER_AREA))


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        images, run, out = folder / "images", folder / "run", folder / "out"
        photos = list(enumerate(sample.path for sample in Frll().samples()[: 2 * SHEETS : 2]))
        list(parallel_map(partial(_portraits, images), photos))

        seconds, peak = timed_command("morphkit", "sheets", "print", images, "--out", run)
        peer = ["ReportLab is not installed", None]
        if find_spec("reportlab"):
            files = sorted(images.iterdir())[: 12 * PEER_SHEETS]
            took = best_of(lambda: _reportlab(files, folder / "peer.pdf"), 2)[0]
            peer = ["ReportLab, photos only", took * SHEETS / PEER_SHEETS]
        yield Timing(f"`sheets print`, {SHEETS} sheets", seconds, *peer, peak, "both lossless")

        list(parallel_map(partial(_scan, run), range(SHEETS), chunk=2))
        ingest = partial(timed_command, "morphkit", "sheets", "ingest", run, "--out", out, cwd=folder)
        seconds, peak = ingest()
        note = f"{read_json(out / 'quality.json')['found']} of {12 * SHEETS} photos"
        plain = best_of(lambda: _plain_ingest(run, images, folder), 1)[0] * SHEETS / PEER_SHEETS
        yield Timing(f"`sheets ingest`, {SHEETS} scans", seconds, "plain OpenCV script", plain, peak, note)

        shutil.copy(run / "scans/0.jpg", run / "scans/again.jpg")
        with (run / "scans/again.jpg").open("ab") as file:
            file.write(b"\0")
        seconds, peak = ingest()
        yield Timing("`sheets ingest` again, one new scan", seconds, peak_mb=peak)

        cache = {"MORPHKIT_CACHE": str(out / ".cache")}
        seconds, peak = timed_command("morphkit", "sheets", "calibrate", run, cwd=folder, env=cache)
        yield Timing("`sheets calibrate`, scans already read", seconds, peak_mb=peak)
