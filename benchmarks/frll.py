"""The whole `frll` study, stage by stage: every feature's large input through `dvc repro`."""

import tempfile
from pathlib import Path

from benchmarks.harness import new_study
from benchmarks.studies import repro


def measure():
    with tempfile.TemporaryDirectory() as folder:
        yield from repro("`frll`", new_study(Path(folder, "frll"), "frll"))
