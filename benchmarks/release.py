"""The first release's `frll` settings, run by that release and by this checkout. It needs the git history."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.harness import Timing, new_study, watch
from benchmarks.studies import stages_of
from morphkit import load_results
from tests.support import ROOT

RELEASE = "c144001"


def fid_gap(*studies):
    """The largest relative difference between the studies' FIDs on digital images, which both make alike."""
    chosen = "metric == 'fid' and system == 'timm_inception' and enrolled == 'digital' and probe == 'digital'"
    old, new = (load_results(study).query(chosen).set_index("method").value for study in studies)
    return (new / old - 1).abs().max()


def measure():
    with tempfile.TemporaryDirectory() as name:
        code, old = Path(name, "code"), Path(name, "old")
        watch("git", "clone", "--quiet", ROOT, code)
        watch("git", "checkout", "--quiet", RELEASE, cwd=code)
        released = {"PYTHONPATH": str(code)}
        watch("morphkit", "init", old, "--study", "frll", env=released)
        shutil.copy(old / "params.yaml", new := new_study(Path(name, "new"), "frll"))
        after, before = watch("dvc", "repro", cwd=new), watch("dvc", "repro", cwd=old, env=released)
        timing = Timing("`dvc repro`, the release's `frll`", after.seconds, peak_mb=after.peak_mb())
        yield timing.beside("the release", before.seconds, f"FID within {fid_gap(old, new):.2%}", cold=True)
        earlier = stages_of(before)
        for stage, (seconds, _) in stages_of(after).items():
            if stage in earlier and max(seconds, earlier[stage][0]) > 5:
                yield Timing(f"its stage {stage}", seconds).beside("the release", earlier[stage][0], cold=True)
