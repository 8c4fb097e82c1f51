import shutil

import pytest

from morphkit.files import list_files, sha256
from morphkit.images import read_origin
from morphkit.printscan.manifest import read_manifest
from morphkit.study.image_sets import PENDING, IndexEntry, read_index
from morphkit.study.plan import ComparisonPlan
from tests.sheets.paper import Devices, render
from tests.support import Study

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs poppler's pdftoppm")]


def scenarios(medium):
    return [("digital", "digital"), (medium, medium), (medium, "digital"), ("digital", medium)]


def test_runs_with_too_few_scans_leave_the_other_scenarios_whole():
    photos = [IndexEntry(f"{who}{role}", who, role, "file") for who in "abcd" for role in ("reference", "probe")]
    scanned = {"digital": "abcd", "begun": "a", "half": "ab", "other_half": "cd", "simulated": "abcd"}
    sets = {
        (medium, "bona_fide"): [each if each.subject in subjects else each.failed(PENDING) for each in photos]
        for medium, subjects in scanned.items()
    }
    plan = ComparisonPlan(sets, controls=[], bounds=[])
    assert plan.media == ["half", "simulated"] and list(plan.subjects) == ["a", "b"]
    assert plan.pending("begun", "bona_fide") == 6


def test_from_printing_to_the_four_scenarios(tmp_path, monkeypatch):
    monkeypatch.delenv("MORPHKIT_WORKERS")
    study = Study.small(
        tmp_path / "study",
        datasets={"orl": {"kind": "orl", "subjects": 6, "photos": 3}},
        methods={"landmark": {}, "unmorphed": {}},
        recognizers={"dlib": {}},
        media={},
        evaluation={"fmr_percent": 10, "draws": 100},
    )
    study.repro("stages/morphs/dvc.yaml")
    study.run("morphkit", "sheets", "print", ".", "--out", "inputs/prints/inkjet", "--printer", "Stand-in")
    run, images = study.folder / "inputs/prints/inkjet", study.folder / "data/images/orl"
    manifest = read_manifest(run)
    assert [len(sheet) for sheet in manifest.sheets] == [12, 12, 9]  # 18 bona fides and 15 morphs, each once

    def scan(*sheets):
        (run / "scans").mkdir(exist_ok=True)
        for sheet in sheets:
            devices = Devices(seed=sheet, degrees=90 * sheet + 1)
            devices.save(devices.scan(render(run / "sheets.pdf", sheet)), run / f"scans/{9 - sheet}.jpg")

    def pending():
        rows = study.results().where(metric="pending", enrolled="inkjet")
        return sum(row.value for row in rows if row.method != "unmorphed")

    def rates():
        return study.results().where(method="landmark", metric="prodavg_mmpmr")

    (run / "scans").rmdir()  # as after a checkout
    study.set(media={"inkjet": {"kind": "printed", "run": "inputs/prints/inkjet"}}, remote="restricted")
    study.repro()
    assert pending() == 33 and rates().scenarios() == scenarios("inkjet")[:1] and not (run / "scans").exists()
    assert [row.n for row in rates()] == [15]
    assert "This medium has no results yet" in (study.folder / "reports/index.html").read_text()

    scan(1, 3)
    study.run("morphkit", "add", run)
    for_git = study.run("git", "ls-files", "--others", "--exclude-standard", "inputs").stdout.split()
    assert for_git == ["inputs/.gitignore", "inputs/prints/inkjet.dvc"]
    assert "media@orl-inkjet" in study.repro()
    bona_fides, morphs = (read_index(images / "inkjet" / name) for name in ("bona_fide", "landmark"))
    waiting = {photo.name.rpartition("/")[2] for photo in manifest.sheets[1]}
    assert {each.name.replace(" ", "") for each in bona_fides + morphs if each.failure == PENDING} == waiting
    probed = {each.subject for each in bona_fides if each.role == "probe" and each.file}
    usable = sum(bool(each.file) and {each.subject, each.partner} <= probed for each in morphs)
    assert pending() == 12 and [row.n for row in rates()] == [usable] * 4 and 0 < usable < 15
    assert "Sheets not scanned yet: 2" in (study.folder / "reports/index.html").read_text()

    scan(2)
    study.run("morphkit", "sheets", "ingest", run, "--out", "inputs/elsewhere")
    elsewhere = {"kind": "cropped", "folder": "inputs/elsewhere"}
    study.set(media={**study.params()["media"], "elsewhere": elsewhere})
    before = {file: sha256(file) for file in list_files(run)}
    study.repro()
    assert {file: sha256(file) for file in list_files(run)} == before
    assert pending() == 0 and rates().scenarios() == scenarios("inkjet") + scenarios("elsewhere")[1:]
    assert all(row.n == 15 and row.value > 30 for row in rates())
    between = study.results().where(method="landmark", metric="prodavg_mmpmr_change_from_inkjet")
    assert [row.value for row in between] == [0, 0, 0]  # they are the same scans
    for medium in ("inkjet", "elsewhere"):
        origin = read_origin(images / medium / "landmark/s1+s2.png")
        assert origin["morph"] and origin["contributors"] == ["s1", "s2"] and "printed" in origin["medium"]
    report = (study.folder / "reports/index.html").read_text()
    assert "Quality of the scans: inkjet" in report and "printer: Stand-in" in report and "from inkjet" in report

    study.set(methods={"landmark": {"alpha": 0.4}}, media={"inkjet": study.params()["media"]["inkjet"]})
    study.repro("stages/media/dvc.yaml")
    failures = {each.failure for each in read_index(images / "inkjet/landmark")}
    assert failures == {"the original has changed since printing"}
    assert not list((images / "inkjet/landmark").glob("*.png"))
