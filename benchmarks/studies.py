"""Whole studies through `dvc repro`, with empty caches and stage by stage."""

import os
import re
import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

from benchmarks.harness import Timing, new_study, timed_command, timed_lines


def stage_by_stage(what, study):
    before = os.times()
    lines, seconds, peak = timed_lines("dvc", "repro", cwd=study)
    processor = sum(os.times()[2:4]) - sum(before[2:4])
    starts = [(at, found[1]) for at, line in lines if (found := re.match(r"Running stage '(?:.*:)?(\w+)", line))]
    stages = Counter()
    for (start, name), (end, _) in pairwise([*starts, (seconds, "")]):
        stages[name] += end - start
    note = ", ".join(f"{name} {spent:.0f}" for name, spent in stages.most_common() if spent > seconds / 40)
    return Timing(f"`dvc repro`, {what}", seconds, peak_mb=peak, note=f"{processor:.0f} s of processor time; {note}")


def cold_then_idle(what, study):
    yield stage_by_stage(what, study)
    yield Timing(f"`dvc repro`, {what}, nothing to do", min(timed_command("dvc", "repro", cwd=study)[0] for _ in "ab"))


def measure():
    with tempfile.TemporaryDirectory() as folder:
        yield from cold_then_idle("the starter", new_study(Path(folder, "starter")))
        study = new_study(Path(folder, "frll"), "frll", only_2d=True, methods={"landmark": {}, "unmorphed": {}})
        yield from cold_then_idle("`frll` in 2D without FID and detectors", study)
        seconds, peak = timed_command("morphkit", "stage", "results", cwd=study)
        yield Timing("all scores, rates and intervals of that study", seconds, peak_mb=peak)
