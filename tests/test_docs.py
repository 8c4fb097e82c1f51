"""The manual's code blocks work as typed. For those that need a study, see test_walkthroughs and test_examples."""

import os
import re
import shutil
import sys

import pytest
from PIL import Image
from ruamel.yaml import YAML

from morphkit.fingerprint import PACKAGE
from morphkit.study.components import Study
from morphkit.study.params import SECTIONS, Params
from tests.manual import EXAMPLES
from tests.support import PAGES, ROOT, blocks_of, orl_photo, run, save_photos, tiny_study


def blocks(language, but=()):
    pages = (page for page in PAGES if page.stem not in but)
    return [pytest.param(text, id=page.stem) for page in pages for text in blocks_of(language, page)]


def saved_modules(page):
    """Each block of Python that follows a sentence such as "Save this as `inputs/x.py`:", with that name."""
    return re.findall(r"`(\S+\.py)`:\n\n```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture
def folder(tmp_path):
    for name, subject in (("a", 1), ("b", 2)):
        Image.fromarray(orl_photo(subject)).save(tmp_path / f"{name}.png")
    save_photos(tmp_path / "photos")
    return tmp_path


@pytest.mark.slow
@pytest.mark.parametrize("text", blocks("sh"))
def test_commands(folder, text):
    assert "Traceback" not in run("bash", "-euo", "pipefail", "-c", text, cwd=folder).stderr


@pytest.mark.slow
@pytest.mark.parametrize("text", blocks("python", but=EXAMPLES))
def test_programs(folder, text):
    assert "Traceback" not in run(sys.executable, "-c", text, cwd=folder).stderr


@pytest.mark.parametrize("text", blocks("yaml"))
def test_settings(text, tmp_path, monkeypatch):
    """Each example is built. A `module:Class` comes from the block that its page says to save under inputs/."""
    for page in PAGES:
        for name, code in (each for each in saved_modules(page) if each[0].startswith("inputs/")):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(code)
    monkeypatch.chdir(tmp_path)
    yaml = YAML(typ="safe")
    example, starter = yaml.load(text), yaml.load(ROOT / "params.yaml")
    study = Study(Params.model_validate(starter | example))
    for section in SECTIONS.keys() & example.keys():
        assert [component.name for component in study.sections[section].values()] == list(example[section])


@pytest.mark.slow
def test_the_three_additions_take_one_module_and_two_edits_each(tmp_path, monkeypatch):
    page = ROOT / "docs/architecture.md"
    shutil.copytree(PACKAGE, tmp_path / "morphkit", ignore=shutil.ignore_patterns("__pycache__"))
    study = tiny_study(tmp_path / "study", media={"dim": {"kind": "dimmed"}})
    for name in ("dvc.yaml", "stages"):
        (tmp_path / name).symlink_to(ROOT / name)
    for name, code in saved_modules(page):
        (tmp_path / name).write_text(code)
    for name, line, anchor in re.findall(r"^\| `(morphkit/\S+)` \| `(.+)` \| `(.+)` \|$", page.read_text(), re.M):
        before, after = (tmp_path / name).read_text().split(f"{anchor}\n")
        (tmp_path / name).write_text(f"{before}{anchor}\n{line}\n{after}")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    study.repro()
    assert study.results().one(enrolled="dim", metric="d_prime").value > 1
    assert "Separation of mated and non-mated scores" in (study.folder / "reports/index.html").read_text()


@pytest.mark.slow
def test_the_new_recognizer_runs_in_a_study(tmp_path):
    page = ROOT / "docs/extending.md"
    study = tiny_study(tmp_path / "study", **YAML(typ="safe").load(blocks_of("yaml", page)[0]))
    (study.folder / "inputs/gradients.py").write_text(blocks_of("python", page)[0])
    study.repro("results")
    assert study.results().one(system="gradients", metric="eer").value < 30


def test_the_readme_links_to_every_page():
    readme, *pages = PAGES
    assert [page.name for page in pages if f"](docs/{page.name}" not in readme.read_text(encoding="utf-8")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
