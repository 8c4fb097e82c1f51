"""docs/outputs.md names every table that the starter writes, with its columns in their order."""

import re

import pytest

from tests.manual import documented_columns, header_of

pytestmark = pytest.mark.slow


def files_of(study, path):
    return sorted(study.folder.glob(re.sub("[A-Z]+", "*", path)))


def as_documented(header):
    """A header, with its columns of a detector's trainings as one."""
    return list(dict.fromkeys(re.sub("^score@.*", "score@TRAINING", name) for name in header))


def test_the_documented_columns_are_the_real_ones(starter):
    for path, columns in documented_columns().items():
        if path == "scores.csv":  # `morphkit detect` writes it, and test_examples.py checks it
            continue
        headers = [as_documented(header_of(file)) for file in files_of(starter, path)]
        assert columns in headers, path
        for header in headers:  # a file may lack columns that do not apply to it
            assert header == [name for name in columns if name in header], path


def test_every_table_is_documented(starter):
    documented = {file for path in documented_columns() for file in files_of(starter, path)}
    tables = {file for folder in ("data", "reports") for file in (starter.folder / folder).rglob("*.csv")}
    # A method that does not apply to a 3D dataset leaves an empty index, only because DVC needs an output.
    assert {file for file in tables - documented if not file.match("data/clouds/*/*/index.csv")} == set()
