"""morphkit installed away from its checkout."""

import os
import shutil
import site
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, Study, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of the working tree."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("morphkit", "stages"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", "dvc.lock"))
    singles = "pyproject.toml README.md LICENSE dvc.yaml params.yaml .dvcignore .gitattributes .gitignore"
    for name in [*singles.split(), ".dvc/.gitignore", "inputs/README.md"]:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    run("git", "init", "--quiet", cwd=folder)
    Study(folder).commit()
    return folder


def install(requirement, folder, monkeypatch):
    """Into a new environment that borrows this one's libraries, but not its morphkit. Returns the package."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(folder / "bin/python", "-m", "pip", "install", *options, requirement, cwd=folder)
    monkeypatch.setenv("PATH", f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return packages / "morphkit"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_starter_runs_and_follows_the_installed_code(request, source, tmp_path, monkeypatch, origin):
    requirement = f"git+{source.as_uri()}"
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", source, cwd=tmp_path)
        [requirement] = (tmp_path / "dist").glob("*.whl")
    package = install(requirement, tmp_path / "venv", monkeypatch)
    run("morphkit", "init", tmp_path / "study", cwd=tmp_path)
    study = Study(tmp_path / "study")
    assert (study.folder / ".morphkit/code").resolve() == package.resolve()
    assert (study.folder / "params.yaml").read_bytes() == (ROOT / "params.yaml").read_bytes()
    if origin == "git":
        study.repro()
        assert study.results().rows == request.getfixturevalue("starter").results().rows
        return
    study.keep_2d()
    study.set(datasets={"orl": {"subjects": 4, "photos": 2}}, recognizers={"lbp": {}}, evaluation={"fmr_percent": 10})
    study.repro()
    study.commit()
    assert study.results().one(metric="prodavg_mmpmr").n == 6 and study.repro() == []

    def edit(path, old, new):
        Path(path).write_text(Path(path).read_text().replace(old, new, 1))

    edit(package / "recognition/lbp.py", "_CELLS = 7", "_CELLS = 3")
    before = study.results().one(metric="threshold").value
    assert "check" in study.run("dvc", "status").stdout
    assert study.repro() == ["check", "templates@orl-lbp", "results", "report"]
    assert study.results().one(metric="threshold").value != before

    edit(package / "__init__.py", '__version__ = "', '__version__ = "1')
    assert study.repro() == ["check", "report"]  # a release that changes no code keeps every result
    assert "<td>10." in (study.folder / "reports/index.html").read_text()

    edit(package / "pipeline/skeleton/dvc.yaml", "# ", "# New. ")
    assert "run `morphkit upgrade`" in study.run("dvc", "repro", ok=False).stderr
    study.run("morphkit", "upgrade")
    assert "# New. " in (study.folder / "dvc.yaml").read_text()
    study.repro()
