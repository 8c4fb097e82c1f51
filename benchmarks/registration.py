"""BCPD beside rustcpd (`pip install rustcpd`), in batches on a GPU, and the 3D morph as a function and a command."""

import tempfile
import tracemalloc
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.harness import Timing, best_of, shared_folder, timed_command
from morphkit import morph_scans, register, register_pairs
from morphkit.clouds.ply import write_ply
from tests.scans.heads import Pair, ict_model, random_head, real_scan, save_obj, scanned

_FIRST_SEED = 7000  # the defaults were tuned on seeds below 60


def ours(pair):
    return register(pair.source, pair.target).moved


def rustcpd_moved(pair):
    """Tuned for faces: normalised, a rigid fit on 1,000 points first, then low-rank CPD in single precision."""
    import rustcpd

    y, x = ((cloud - cloud.mean(0)) / np.sqrt(cloud.var(0).mean()) for cloud in (pair.source, pair.target))
    quick = {"max_iterations": 30, "single_precision": True}
    rigid = rustcpd.register_rigid(x[:1000], y[:1000], **quick)
    y = rigid.scale * y @ np.asarray(rigid.rotation) + rigid.translation
    kernel = {"alpha": len(x) / 5, "beta": 0.7, "low_rank": 100, "low_rank_method": "pivoted_cholesky"}
    moved = rustcpd.register_deformable(x, y, sigma2=0.02, **kernel, **quick).points
    return np.asarray(moved) * np.sqrt(pair.target.var(0).mean()) + pair.target.mean(0)


def timed(move, pairs, repeats):
    """Mean seconds, and the mean errors in words."""
    runs = [best_of(partial(move, pair), repeats) for pair in pairs]
    errors = np.mean([pair.errors(moved) for pair, (_, moved) in zip(pairs, runs, strict=True)], axis=0)
    return np.mean([seconds for seconds, _ in runs]), "{:.2f} / {:.2f} mm".format(*errors)


def side_by_side(model, points, count, peer_count):
    pairs = [Pair.of(model, _FIRST_SEED + seed, points) for seed in range(count)]
    seconds, errors = timed(ours, pairs, 2)
    tracemalloc.start()
    ours(pairs[0])
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    timing = Timing(f"register, {points:,} points, {count} pairs", seconds, peak_mb=peak)
    timing.note = f"to the true match / the surface: {errors}"
    if peer_count and find_spec("rustcpd"):
        timing.peer = "rustcpd"
        timing.peer_seconds, errors = timed(rustcpd_moved, pairs[:peer_count], 1)
        timing.note += f"; rustcpd, on {peer_count}: {errors}"
    return timing


def on_cuda(model):
    pairs = [(pair.source, pair.target) for pair in (Pair.of(model, _FIRST_SEED + seed, 5000) for seed in range(32))]
    gpu, batch = best_of(lambda: register_pairs(pairs * 8, device="cuda"), 2)
    cpu, single = best_of(lambda: register_pairs(pairs), 2)
    gap = np.mean([np.linalg.norm(a.moved - b.moved, axis=1).mean() for a, b in zip(batch, single, strict=False)])
    what = "register_pairs on CUDA, 256 pairs of 5,000 points, each"
    return Timing(what, gpu / len(batch), "one CPU core", cpu / len(single), note=f"{gap:.2f} mm apart")


def morphs(model, folder):
    rng, out = np.random.default_rng(_FIRST_SEED), folder / "morph.ply"
    for points in (26_000, 1_000_000):
        a, b = folder / "a.ply", folder / "b.ply"
        for path in (a, b):
            write_ply(path, scanned(random_head(model, rng), points, rng), {})
        yield Timing(f"morph_scans, two PLYs of {points:,} points", best_of(partial(morph_scans, a, b, out), 2)[0])
    bust = save_obj(folder / "bust.obj", real_scan(shared_folder()))
    seconds, peak = timed_command("morphkit", "morph", a, bust, "-o", out)
    yield Timing("morphkit morph, a million points and a textured bust", seconds, peak_mb=peak)


def measure():
    import torch

    model = ict_model(shared_folder())
    ours(Pair.of(model, 0, 5000))
    for size in ((5000, 24, 12), (26_000, 24, 2), (1_000_000, 6, 0)):
        yield side_by_side(model, *size)
    if torch.cuda.is_available():
        yield on_cuda(model)
    with tempfile.TemporaryDirectory() as folder:
        yield from morphs(model, Path(folder))
