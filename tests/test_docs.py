"""The manual's examples work as typed. Its `console` blocks need a study or files: see test_walkthroughs.py."""

import re
import sys

import pytest
from PIL import Image
from ruamel.yaml import YAML

from morphkit.study.params import SECTIONS, Params
from tests.support import PAGES, ROOT, blocks_of, orl_photo, run, save_photos, tiny_study


def blocks(language):
    return [pytest.param(text, id=page.stem) for page in PAGES for text in blocks_of(language, page)]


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
@pytest.mark.parametrize("text", blocks("python"))
def test_programs(folder, text):
    assert "Traceback" not in run(sys.executable, "-c", text, cwd=folder).stderr


@pytest.mark.parametrize("text", blocks("yaml"))
def test_settings(text):
    yaml = YAML(typ="safe")
    example, starter = yaml.load(text), yaml.load(ROOT / "params.yaml")
    params = Params.model_validate(starter | example)
    for section in SECTIONS.keys() & example.keys():
        for name in example[section]:
            assert ":" in params.kind(section, name) or params.build(section, name) is not None


@pytest.mark.slow
def test_the_new_recognizer_runs_in_a_study(tmp_path):
    page = ROOT / "docs/extending.md"
    study = tiny_study(tmp_path / "study", **YAML(typ="safe").load(blocks_of("yaml", page)[0]))
    (study.folder / "inputs/gradients.py").write_text(blocks_of("python", page)[0])
    study.repro("results")
    assert study.results().one(system="gradients", metric="eer").value < 30


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
