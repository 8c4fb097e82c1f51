import pytest

from tests.lab.studies import restricted_study


@pytest.fixture(scope="session")
def finished_restricted(tmp_path_factory):
    """Read it only."""
    return restricted_study(tmp_path_factory.mktemp("restricted"))


@pytest.fixture
def restricted(finished_restricted, tmp_path):
    """A finished restricted study, with its vault and an open default remote beside it."""
    study = finished_restricted.copy(tmp_path / "study")
    study.run("dvc", "remote", "modify", "restricted", "url", tmp_path / "vault")
    study.run("dvc", "remote", "add", "--default", "open", tmp_path / "open")
    return study
