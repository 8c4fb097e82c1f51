"""The starter, and the 2D part of `frll`, through `dvc repro`. Warm is `--force` with morphkit's cache full."""

import re
import tempfile
from itertools import pairwise
from pathlib import Path

from benchmarks.harness import Timing, new_study, time_command, watch


def stages_of(run):
    """Each stage's seconds, DVC's hashing included, and peak megabytes."""
    starts = [(at, name[1]) for at, line in run.lines if (name := re.match(r"Running stage '(?:.*:)?(.*)':", line))]
    spans = pairwise([*starts, (run.seconds, "")])
    return {name: (end - start, run.peak_mb(start, end)) for (start, name), (end, _) in spans}


def repro(what, study, *, by_stage=True, again=True):
    """The whole study; then each stage that takes over a second."""
    cold, idle = watch("dvc", "repro", cwd=study), time_command("nothing to do", "dvc", "repro", cwd=study)
    warm = watch("dvc", "repro", "--force", cwd=study) if again else None
    note = f"{idle.warm:.1f} s with nothing to do"
    yield Timing(f"`dvc repro`, {what}", cold.seconds, warm and warm.seconds, cold.peak_mb(), note=note)
    later = stages_of(warm) if warm else {}
    for name, (seconds, peak) in stages_of(cold).items() if by_stage else ():
        if seconds > 1:
            yield Timing(f"its stage {name}", seconds, later.get(name, [None])[0], peak)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        yield from repro("the starter", new_study(Path(folder, "starter")))
        study = new_study(Path(folder, "one"), "frll", only_2d=True, methods={"landmark": {}, "unmorphed": {}})
        yield from repro("`frll` in 2D without FID, detectors and `spliced`", study)
        study = new_study(Path(folder, "two"), "frll", only_2d=True)
        yield from repro("`frll` in 2D without FID and detectors", study, by_stage=False, again=False)
