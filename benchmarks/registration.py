"""BCPD beside rustcpd (`pip install rustcpd`) and in batches on a GPU; reading scans; and the whole 3D morph."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import morphkit
from benchmarks.harness import Timing, best_of, shared_folder, time_command, time_function
from morphkit.clouds.ply import write_ply
from tests.clouds.heads import Pair, ict_model, random_head, real_scan, save_obj, scanned

_FIRST_SEED = 7000  # the defaults were tuned on seeds below 60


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


def mean_errors(pairs, moved):
    errors = np.mean([pair.errors(points) for pair, points in zip(pairs, moved, strict=True)], axis=0)
    return "{:.2f} and {:.2f} mm".format(*errors)


def registering(model, points, count, *, peer_count, peer_repeats=1):
    """Cold and the memory are of the first pair; warm is the mean of all."""
    pairs = [Pair.of(model, _FIRST_SEED + seed, points) for seed in range(count)]
    what, clouds = f"`register`, {points:,} points", [(pair.source, pair.target) for pair in pairs]
    first = clouds[0]
    alone = time_function(what, lambda: morphkit.register(*first).converged, repeats=0)
    every = time_function(what, lambda: [morphkit.register(*each).moved for each in clouds], items=count)
    note = f"errors on {count} pairs: {mean_errors(pairs, every.result)}"
    timing = replace(alone, warm=every.warm, note=note)
    if not peer_count:
        return timing
    if not find_spec("rustcpd"):
        return timing.noting(f"{note}; rustcpd is not installed")
    timed = pairs[:peer_count]
    seconds, moved = best_of(lambda: [rustcpd_moved(pair) for pair in timed], peer_repeats)
    return timing.beside(
        "rustcpd", seconds / len(timed), f"{note}; rustcpd on {len(timed)}: {mean_errors(timed, moved)}"
    )


def on_cuda(model):
    pairs = [(pair.source, pair.target) for pair in (Pair.of(model, _FIRST_SEED + seed, 5000) for seed in range(32))]
    gpu, batch = best_of(lambda: morphkit.register_pairs(pairs * 8, device="cuda"), 2)
    cpu, single = best_of(lambda: morphkit.register_pairs(pairs), 2)
    gap = np.mean([np.linalg.norm(a.moved - b.moved, axis=1).mean() for a, b in zip(batch, single, strict=False)])
    timing = Timing("`register_pairs` on CUDA, 256 pairs of 5,000 points, each", warm=gpu / len(batch))
    return timing.beside("one core", cpu / len(single), f"{gap:.2f} mm apart")


def reading(what, path):
    import open3d

    timing = time_function(f"`read_scan`, {what}", lambda: len(morphkit.read_scan(path).points))
    peer = open3d.io.read_triangle_mesh if path.suffix == ".obj" else open3d.io.read_point_cloud
    return timing.beside("Open3D", best_of(lambda: peer(str(path)))[0])


def morphing(what, a, b):
    out = a.with_name("morph.ply")
    yield time_function(f"`morph_scans`, {what}", lambda: len(morphkit.morph_scans(a, b, out)), repeats=2)
    yield time_command(f"`morphkit morph`, {what}", "morphkit", "morph", a, b, "-o", out)


def whole_morphs(model, folder, sizes):
    rng, a, b = np.random.default_rng(_FIRST_SEED), folder / "a.ply", folder / "b.ply"
    for points in sizes:
        for path in (a, b):
            write_ply(path, scanned(random_head(model, rng), points, rng), {})
        morphkit.morph_scans(a, b, folder / "morph.ply")  # numba compiles once for each installation
        yield reading(f"a PLY of {points:,} points", a)
        yield from morphing(f"two PLYs of {points:,} points", a, b)
    bust = save_obj(folder / "bust.obj", real_scan(shared_folder()))
    yield reading("a textured OBJ of a bust", bust)
    yield from morphing(f"{sizes[-1]:,} points and the bust", a, bust)


def measure():
    import torch

    model = ict_model(shared_folder())
    morphkit.register(model.mean, model.mean)  # numba compiles once for each installation
    yield registering(model, 5000, 24, peer_count=24, peer_repeats=3)
    yield registering(model, 26_000, 24, peer_count=2)
    yield registering(model, 1_000_000, 6, peer_count=0)
    if torch.cuda.is_available():
        yield on_cuda(model)
    with TemporaryDirectory() as folder:
        yield from whole_morphs(model, Path(folder), (26_000, 1_000_000))
