"""A result never outlives what it was computed from."""

import ast
import os
import shutil
import sys
from importlib.metadata import distribution

import numpy as np
import pytest

from morphkit.fingerprint import PACKAGE, code_digest, imported_names
from morphkit.libraries import LIBRARIES
from morphkit.study.side_files import input_digests, noting_side_files
from tests.lab.studies import QUICK
from tests.support import run, tiny_study

MODEL = """
import numpy as np
from pathlib import Path
{imports}

class Model:
    alignment, metric, uses_torch = "arcface", "euclidean", False

    def __init__(self, {arguments}):
        self.kept = locals()

    def embed(self, crops):
        return crops[:, ::8, ::8, 0].reshape(len(crops), -1) * float({scale})
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = tiny_study(tmp_path_factory.mktemp("stale") / "study", **QUICK)
    study.repro()
    return study


@pytest.mark.slow
@pytest.mark.parametrize("case", ["package", "default", "beside", "outside", "folder", "outside package", "unseen"])
def test_a_users_recognizer_follows_what_it_reads(finished, tmp_path, monkeypatch, case):
    study, settings = finished.copy(tmp_path / "study"), {}
    inputs, parts = study.folder / "inputs", {"imports": "", "arguments": "weights=None"}
    file, parts["scale"] = inputs / "scale.txt", "np.loadtxt(self.kept['weights'])"
    if case.endswith("package"):
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "code"), prepend=os.pathsep)
        (folder := (inputs if case == "package" else tmp_path / "code") / "lib").mkdir(parents=True)
        (folder / "__init__.py").write_text("from .inner import SCALE\n")
        file, parts["imports"], parts["scale"] = folder / "inner.py", "import lib", "lib.SCALE"
    elif case == "default":
        parts["arguments"] = "weights='inputs/scale.txt'"
    elif case == "beside":
        parts["scale"] = "np.loadtxt(Path(__file__).with_name('scale' + '.txt'))"
    elif case == "outside":
        settings["weights"] = str(file := tmp_path / "scale.txt")
    elif case == "folder":
        (file := study.folder / "data/weights/scale.txt").parent.mkdir()
        settings["weights"], parts["scale"] = "data/weights", "np.loadtxt(Path(self.kept['weights'], 'scale' + '.txt'))"
    else:  # no one can tell without running it, but a forced run must not answer from the cache
        file, parts["scale"] = tmp_path / "scale.txt", "np.loadtxt(Path.cwd().parent / ('scale' + '.txt'))"
    (inputs / "own.py").write_text(MODEL.format(**parts))
    study.set(recognizers={"own": {"kind": "own:Model", "restricted": False, **settings}})
    thresholds = []
    for scale in (1, 10):
        file.write_text(f"SCALE = {scale}\n" if file.suffix == ".py" else str(scale))
        if case == "unseen" and thresholds:
            study.repro("--force", "--single-item", "stages/templates/dvc.yaml:templates@orl-own")
        study.repro("results")
        thresholds.append(study.results().one(system="own", metric="threshold").value)
    assert thresholds[1] == pytest.approx(10 * thresholds[0])


def test_a_log_is_no_input_but_replaced_weights_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log, new, weights = files = [tmp_path / name for name in ("log", "new", "weights")]
    log.write_text("a"), weights.write_text("1")
    before = input_digests([log, weights])
    for text in ("ab", "abc"):
        with noting_side_files(lambda: {file for file in files if file.exists()}):
            log.write_text(text), new.write_text(text), weights.write_text("22")
    after = input_digests(files)
    assert after.keys() == before.keys() and after[log] == before[log] and after[weights] != before[weights]
    new.write_text("edited")
    assert new in input_digests(files)


@pytest.mark.slow
def test_a_librarys_upgrade_recomputes_what_used_it(finished, tmp_path, monkeypatch):
    def install(version):
        shutil.rmtree(site := tmp_path / "site", ignore_errors=True)
        (folder := site / f"isal-{version}.dist-info").mkdir(parents=True)
        (folder / "METADATA").write_text(f"Name: isal\nVersion: {version}\n")

    study = finished.copy(tmp_path / "study")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    install(distribution("isal").version)
    study.run("morphkit", "upgrade")
    assert study.repro() == []
    install("99.1")
    crops = len(list(study.folder.glob(".morphkit/cache/templates/*/*")))
    assert "templates@orl-lbp" in study.repro() and "99.1" in (study.folder / "reports/index.html").read_text()
    assert len(list(study.folder.glob(".morphkit/cache/templates/*/*"))) == 2 * crops


def test_a_fingerprint_follows_relative_imports_and_not_the_version(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "morphkit", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "metrics/new.py").write_text("def f():\n    from . import det\n    from ..png import encode_png\n")

    def digest_after(name, text):
        (package / name).write_text((package / name).read_text() + text)
        program = "from morphkit.fingerprint import code_digest; print(code_digest('morphkit.metrics.new'))"
        return run(sys.executable, "-B", "-c", program, cwd=tmp_path).stdout

    first = digest_after("__init__.py", "")
    assert digest_after("__init__.py", "__version__ = '99'\n") == first
    assert len({first, digest_after("metrics/det.py", "A = 1\n"), digest_after("png.py", "A = 1\n")}) == 3


def test_a_misspelt_module_has_no_fingerprint():
    for name in ("morphkit.faces.detcet", "morphkti.images"):
        with pytest.raises(ModuleNotFoundError, match=name):
            code_digest(name)


def test_every_library_that_computes_has_its_version_in_the_keys():
    plumbing = "configobj google huggingface_hub loky pydantic ray requests rich ruamel safetensors threadpoolctl"
    plumbing += " dvc typer urllib3"
    trees = (ast.parse(file.read_bytes()) for file in PACKAGE.rglob("*.py"))
    imported = {name.partition(".")[0] for tree in trees for name in imported_names(tree.body, "morphkit")}
    assert imported - {*sys.stdlib_module_names, *plumbing.split(), *LIBRARIES} == {"morphkit"}


def test_a_template_of_zeros_is_a_failure(tmp_path, monkeypatch, portraits):
    from morphkit import MorphkitError, compare_photos
    from morphkit.images import write_image
    from morphkit.study.embedding import embed_files

    class Zeros:
        alignment, metric, uses_torch = "arcface", "cosine", False

        def embed(self, crops):
            return np.zeros((len(crops), 4))

    monkeypatch.chdir(tmp_path)
    write_image(file := tmp_path / "a.png", portraits[0].image, {})
    assert list(embed_files(Zeros(), [file], "", "dlib")) == ["its template is all zeros"]
    with pytest.raises(MorphkitError, match=r"a\.png: its template is all zeros"):
        compare_photos(file, file, Zeros())
