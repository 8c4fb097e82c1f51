import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, Study, orl_photo

# Tests run side by side. Threads that spin while they wait would take the other test's core.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file's tests in one process, and all that use the starter, so that no costly fixture is made twice."""
    with_starter = {"test_crashes", "test_install", "test_output_columns", "test_report"}
    for item in items:
        name = "starter" if item.path.stem in with_starter else f"{item.path.parent.name}/{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(name))


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """Commands run this checkout's code, and nothing reaches GitHub or the user's own folders."""
    home = tmp_path_factory.mktemp("environment")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        patch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
        patch.setenv("MORPHKIT_DOWNLOADS", str(home / "downloads"))
        patch.setenv("MORPHKIT_MIRROR", str(home / "no-mirror"))
        patch.setenv("DVC_SITE_CACHE_DIR", str(home / "dvc"))
        for name in ("MORPHKIT_CACHE", "MORPHKIT_RAY", "DVC_ROOT"):
            patch.delenv(name, raising=False)
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "tests")
            patch.setenv(f"GIT_{role}_EMAIL", "tests@example.invalid")
        yield


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA GPU")


@pytest.fixture(scope="session")
def shared():
    """Reference data that may not be redistributed, beside the checkout."""
    folder = Path(os.environ.get("MORPHKIT_SHARED") or ROOT.parent / "shared")
    if not (folder / "reference").is_dir():
        (pytest.fail if os.environ.get("MORPHKIT_REQUIRE_SHARED") else pytest.skip)("needs ../shared")
    return folder


@pytest.fixture
def mirror(shared, monkeypatch):
    monkeypatch.setenv("MORPHKIT_MIRROR", str(shared / "mirror"))
    return shared / "mirror"


@pytest.fixture(scope="session")
def portraits():
    """The first photos of ORL's first four subjects."""
    from morphkit.faces.portrait import make_portrait

    return [make_portrait(orl_photo(subject)) for subject in (1, 2, 3, 4)]


@pytest.fixture(scope="session")
def small_study(tmp_path_factory):
    """A finished study of eight ORL subjects. Read it only; `study_copy` is for changing."""
    study = Study.small(tmp_path_factory.mktemp("study") / "small")
    study.repro()
    study.commit()
    return study


@pytest.fixture(scope="session")
def starter(tmp_path_factory):
    """The starter study as it ships, finished. For slow tests; read it only."""
    from morphkit import init_study

    study = Study(init_study(tmp_path_factory.mktemp("study") / "starter"))
    study.stages = study.repro()
    return study


@pytest.fixture
def study_copy(small_study, tmp_path):
    return Study(Path(shutil.copytree(small_study.folder, tmp_path / "copy", symlinks=True)))
