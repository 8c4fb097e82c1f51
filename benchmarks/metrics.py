"""Error rates, the Fréchet distance and intervals."""

import tempfile
import tracemalloc
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy import linalg

from benchmarks.harness import Timing, best_of, timed_command
from morphkit import frechet_distance, verification


def error_rates(mated, non_mated):
    what = f"`verification`, {len(mated) + len(non_mated):,} scores"
    ours, found = best_of(lambda: verification(mated, non_mated))
    tracemalloc.start()
    verification(mated, non_mated)
    peak = (tracemalloc.get_traced_memory()[1] + mated.nbytes + non_mated.nbytes) / 1e6
    tracemalloc.stop()
    if not find_spec("pyeer"):
        return Timing(what, ours, "pyeer is not installed", peak_mb=peak)
    from pyeer.eer_stats import calculate_roc, get_eer_values, get_fmr_op

    def pyeer():
        _, fmr, fnmr = calculate_roc(mated, non_mated)
        get_fmr_op(fmr, fnmr, 0.001)
        return get_eer_values(fmr, fnmr)[-1]

    theirs, eer = best_of(pyeer, 1)
    return Timing(what, ours, "pyeer", theirs, peak, f"EER {found.eer:.4f} against {100 * eer:.4f}")


def frechet(rng):
    a, b = (np.maximum(rng.normal(shift, size=(count, 2048)), 0) for count, shift in ((204, 0), (1230, 0.1)))

    def formula():
        """pytorch-fid's, which calls SciPy with an argument that newer releases have dropped."""
        one, other, shift = np.cov(a, rowvar=False), np.cov(b, rowvar=False), a.mean(0) - b.mean(0)
        return shift @ shift + np.trace(one + other - 2 * linalg.sqrtm(one @ other).real)

    (ours, found), (theirs, expected) = best_of(lambda: frechet_distance(a, b)), best_of(formula, 1)
    note = f"relative difference {abs(found / expected - 1):.0e}"
    return Timing("`frechet_distance`, 204 against 1,230", ours, "pytorch-fid's formula", theirs, note=note)


def measure():
    rng = np.random.default_rng(2027)
    for count in (10**4, 10**7):
        scores = rng.normal(3, 1, count // 10), rng.normal(0, 1, count - count // 10)
        yield error_rates(*scores)
        with tempfile.TemporaryDirectory() as folder:
            for name, values in zip("ab", scores, strict=True):
                Path(folder, name).write_text("\n".join(map(str, values.round(6).tolist())))
            command = ["morphkit", "metrics", "verification", "--mated", "a", "--non-mated", "b"]
            seconds, peak = timed_command(*command, cwd=folder)
        yield Timing(f"`morphkit metrics verification`, {count:,} scores", seconds, peak_mb=peak)
    yield frechet(rng)
