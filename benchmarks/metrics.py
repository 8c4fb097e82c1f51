"""Error rates and match rates of scores, as arrays and as files."""

import json
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import morphkit
from benchmarks.harness import best_of, time_command, time_function
from morphkit.metrics.bootstrap import draw_subjects
from morphkit.metrics.scenario import Comparisons, band_thresholds
from morphkit.metrics.vulnerability import Attempts, prodavg_rates
from morphkit.tables import write_rows


def error_rates(mated, non_mated):
    what = f"`verification`, {len(mated) + len(non_mated):,} scores"
    timing = time_function(what, lambda: morphkit.verification(mated, non_mated))
    if not find_spec("pyeer"):
        return timing.noting("pyeer is not installed")
    from pyeer.eer_stats import calculate_roc, get_eer_values, get_fmr_op

    def pyeer():
        _, fmr, fnmr = calculate_roc(mated, non_mated)
        get_fmr_op(fmr, fnmr, 0.001)
        return get_eer_values(fmr, fnmr)[-1]

    seconds, eer = best_of(pyeer, 1 if len(mated) > 10**5 else 3)
    return timing.beside("pyeer", seconds, f"EER {timing.result.eer:.4f} against {100 * eer:.4f}")


def two_lists(scores, folder):
    for name, values in zip("ab", scores, strict=True):
        (folder / name).write_text("\n".join(map(str, values.round(6).tolist())))
    for command, *options in (("verification", "--mated", "--non-mated"), ("detection", "--morph", "--bona-fide")):
        what = f"`morphkit metrics {command}`, {sum(map(len, scores)):,} scores"
        yield time_command(what, "morphkit", "metrics", command, options[0], "a", options[1], "b", cwd=folder)


def morph_scores(morphs, rng, folder):
    """Four systems and ten probes, in MAP's format."""
    subjects = int(3 * morphs**0.5)
    firsts = rng.integers(subjects, size=morphs)
    pairs = np.column_stack([firsts, (firsts + rng.integers(1, subjects, morphs)) % subjects])
    for system in "wxyz":
        rows = ((at, who, *rng.random(10).round(5).tolist()) for at, pair in enumerate(pairs) for who in pair)
        write_rows(folder / "scores" / f"{system}.txt", rows, separator="\t")
    (folder / "thresholds.json").write_text(json.dumps(dict.fromkeys("wxyz", (0.7, True))))
    command = "morphkit", "metrics", "morphs", "scores", "--thresholds", "thresholds.json"
    return time_command(f"`morphkit metrics morphs`, {morphs:,} morphs", *command, cwd=folder, repeats=1)


def intervals(rng, subjects=102, morphs=1230):
    """One system and method in one scenario of a study the size of FRLL."""
    who, draws = np.indices((subjects, subjects)).reshape(2, -1).T, draw_subjects(subjects)
    bona_fide, owners = Comparisons(rng.normal(size=len(who)), who), rng.integers(subjects, size=(morphs, 2))
    attempts = Attempts(rng.normal(3.5, 0.5, (morphs, 2, 1)), np.ones((morphs, 2), int), owners)
    return time_function(
        f"MMPMR at five FMRs in 1,000 draws, {morphs:,} morphs",
        lambda: prodavg_rates(attempts, band_thresholds(bona_fide.tallies(draws)[1], 0.1), draws),
    )


def measure():
    rng = np.random.default_rng(2027)
    yield intervals(np.random.default_rng(0))
    for count, morphs in ((10**4, 200), (10**7, 20_000)):
        scores = rng.normal(3, 1, count // 10), rng.normal(0, 1, count - count // 10)
        yield error_rates(*scores)
        with tempfile.TemporaryDirectory() as folder:
            yield from two_lists(scores, Path(folder))
            yield morph_scores(morphs, rng, Path(folder))
