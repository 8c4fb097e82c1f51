"""Each page's `console` blocks, run in order as a reader would, with stand-ins for the reader's own files."""

import os
import re
import shutil

import pytest
from ruamel.yaml import YAML

from morphkit import MorphkitError
from morphkit.recognition.extractors import TimmInception
from tests.detection.test_detectors import onnx_file
from tests.manual import EXAMPLES
from tests.networks import containers
from tests.sheets.paper import Devices, render
from tests.support import PAGES, ROOT, Study, blocks_of, run, save_photos, tiny_study

# What no test here runs, and why.
ELSEWHERE = {
    "make ": "CI itself",
    "source .venv": "CI itself",
    "pip install": "it would change the environment",
    "python -m benchmarks": "timings are not tests",
    "ray start": "lab/test_cluster.py",
    "MORPHKIT_RAY": "lab/test_cluster.py",
    "dvc repro          # it needs a GPU": "networks/test_print_scan_study.py",
}
WALKED = {"README", "detectors", "methods", "metrics", "models", "print-and-scan", "reproducing", "sharing"}


def console(page):
    texts = blocks_of("console", next(each for each in PAGES if each.stem == page))
    kept = ([line for line in text.splitlines() if not line.startswith(tuple(ELSEWHERE))] for text in texts)
    return ["\n".join(lines) for lines in kept if lines]


def typed(text, folder, ok=True, **placeholders):
    for name, value in placeholders.items():
        text = text.replace(name, str(value))
    done = run("bash", "-euo", "pipefail", "-c", text, cwd=folder, ok=ok, env={**os.environ, "DVC_PAGER": "cat"})
    assert "Traceback" not in done.stderr
    return done.stdout


def test_every_page_is_walked():
    assert {page.stem for page in PAGES if console(page.stem)} == WALKED | EXAMPLES


@pytest.mark.slow
def test_readme(tmp_path):
    (checkout := tmp_path / "morphkit").mkdir()
    [text] = console("README")
    typed(text, checkout, FOLDER=save_photos(tmp_path / "photos"))
    assert Study(tmp_path / "mine").results().one(system="dlib", metric="eer").n == 4
    assert list(Study(tmp_path / "frll").params()["datasets"]) == ["frll"]


@pytest.mark.slow
def test_sharing(tmp_path):
    study = tiny_study(tmp_path / "first", media={"simulated": {}})
    run("git", "init", "--bare", "--initial-branch=main", origin := tmp_path / "origin.git")
    share, join, compare, sweep = console("sharing")
    typed(share, study.folder, URL=origin, **{"/mnt/shared/studies": tmp_path / "remote"})
    assert re.findall(r"Running stage '.*:(\w+)'", typed(join, tmp_path, URL=origin)) == ["link"]
    theirs = Study(tmp_path / "study")
    assert theirs.results().rows == study.results().rows
    edit = {"# then edit params.yaml": "&& sed -i 's/alpha: 0.5/alpha: 0.1/' params.yaml"}
    assert "orl.landmark.lbp.prodavg_mmpmr" in typed(compare, theirs.folder, **edit)
    typed(sweep, study.folder)
    assert len(study.run("dvc", "exp", "list", "--name-only").stdout.split()) == 4


@pytest.mark.slow
def test_detectors(tmp_path):
    datasets, detectors = {"frll": {"kind": "orl", "subjects": 9, "photos": 2}}, {"recognizer": "dlib"}
    sections = {"detectors": {"texture": {}, "differential": detectors}, "detection": {"groups": 3}, "media": {}}
    study = Study.small(tmp_path / "study", datasets=datasets, **sections)
    study.repro("stages/detection/dvc.yaml")
    for name, photo in zip(("photo", "camera"), sorted(save_photos(tmp_path, [20]).glob("s20/*")), strict=True):
        shutil.copy(photo, study.folder / f"{name}.jpg")
    onnx_file(study.folder / "theirs.onnx", [1, 3, 32, 32])
    save_photos(study.folder / "photos", [1, 2], [1]), save_photos(study.folder / "morphs", [21])
    [text] = console("detectors")
    output = typed(text, study.folder)
    assert output.count("Trained on frll") == 4 and "D-EER  " in output and '"detector": "differential"' in output


@pytest.mark.slow
def test_metrics(tmp_path):
    try:
        TimmInception().weight_files()
    except MorphkitError as error:
        pytest.skip(str(error))
    save_photos(tmp_path / "morphs", [1]), save_photos(tmp_path / "bona_fides", [2])
    [text] = console("metrics")
    assert float(re.search(r"^fid +(\S+)", typed(text, tmp_path), re.M)[1]) > 0


@pytest.mark.slow
def test_models_and_methods(tmp_path):
    for name, photo in zip("ab", sorted(save_photos(tmp_path, [1, 2], [1]).glob("s*/*")), strict=True):
        photo.rename(tmp_path / f"{name}.png")
    containers.small_recognizer(tmp_path / "adaface_ir101_ms1mv2.ckpt", "adaface")
    containers.small_diffae(tmp_path / "last.ckpt")
    [compare], [morph] = console("models"), console("methods")
    assert re.fullmatch(r"-?\d\.\d+ \(adaface, .*\)\nWrote morph.png\n", typed(compare + "\n" + morph, tmp_path))


@pytest.mark.slow
def test_print_and_scan(tmp_path):
    def scan(name):
        folder = study.folder / "inputs/prints" / name
        for sheet in (1, 2, 3):
            devices = Devices(seed=sheet)
            devices.save(devices.scan(render(folder / "sheets.pdf", sheet)), folder / f"scans/{sheet}.jpg")

    study = tiny_study(tmp_path / "study")
    study.repro()
    printing, adding, calibrating = console("print-and-scan")
    typed(printing, study.folder)
    scan("inkjet")
    study.set(**YAML(typ="safe").load(blocks_of("yaml", ROOT / "docs/print-and-scan.md")[0]))
    typed(adding, study.folder)
    assert study.results().one(enrolled="inkjet", probe="inkjet", metric="prodavg_mmpmr").n == 10
    sample, fit = calibrating.splitlines()
    typed(sample, study.folder)
    scan("sample")
    study.set(**YAML(typ="safe").load(typed(fit, study.folder)))
    assert any(name.startswith("media@orl-simulated_") for name in study.repro("results"))


@pytest.mark.slow
def test_reproducing(tmp_path):
    [start], [doctor] = blocks_of("sh", ROOT / "docs/reproducing.md"), console("reproducing")
    assert "MISSING" in typed(start + doctor, tmp_path, ok=False)
