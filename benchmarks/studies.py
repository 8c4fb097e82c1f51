"""The starter, and the 2D part of `frll`, through `dvc repro`; and adding to a finished study."""

import re
import tempfile
from itertools import pairwise
from pathlib import Path

from benchmarks.harness import Timing, new_study, time_command, watch
from tests.support import Study


def stages_of(run):
    """Each stage's seconds, DVC's hashing included, and peak megabytes."""
    starts = [(at, name[1]) for at, line in run.lines if (name := re.match(r"Running stage '(?:.*:)?(.*)':", line))]
    spans = pairwise([*starts, (run.seconds, "")])
    return {name: (end - start, run.peak_mb(start, end)) for (start, name), (end, _) in spans}


def repro(what, study, *, by_stage=True):
    """The whole study; then each stage that takes over a second."""
    cold, idle = watch("dvc", "repro", cwd=study), time_command("nothing to do", "dvc", "repro", cwd=study)
    note = f"{idle.warm:.1f} s with nothing to do"
    yield Timing(f"`dvc repro`, {what}", cold.seconds, peak_mb=cold.peak_mb(), note=note)
    for name, (seconds, peak) in stages_of(cold).items() if by_stage else ():
        if seconds > 1:
            yield Timing(f"its stage {name}", seconds, peak_mb=peak)


def adding(what, study, own_stages, **sections):
    """A finished study with one more entry. `own_stages` make its images; embedding them counts as overhead."""
    Study(study).set(**sections)
    run = watch("dvc", "repro", cwd=study)
    stages = {name: seconds for name, (seconds, _) in stages_of(run).items()}
    making = sum(seconds for name, seconds in stages.items() if name.startswith(own_stages))
    embedding = sum(seconds for name, seconds in stages.items() if name.startswith("templates"))
    note = f"images {making:.1f} s, templates {embedding:.1f} s, the rest {run.seconds - making - embedding:.1f} s"
    return Timing(f"Adding {what}", run.seconds, peak_mb=run.peak_mb(), note=note)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        yield from repro("the starter", new_study(Path(folder, "starter")))
        methods, recognizers = {"landmark": {}, "unmorphed": {}}, {name: {} for name in ("dlib", "densenet", "lbp")}
        study = new_study(Path(folder, "2d"), "frll", only_2d=True, methods=methods, recognizers=recognizers)
        yield from repro("`frll` in 2D: `landmark`, `simulated` and three recognisers", study)
        methods["host"] = {"kind": "unmorphed"}
        yield adding("a method that makes no image", study, ("morphs", "media"), methods=methods)
        methods["spliced"] = {"kind": "landmark", "splice": "a"}
        yield adding("the method `spliced`", study, ("morphs", "media"), methods=methods)
        media = {"simulated": {"kind": "simulated"}, "chip": {"kind": "compressed", "quality": 70}}
        yield adding("a `compressed` medium", study, "media", media=media)
