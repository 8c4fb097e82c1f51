"""Kills, a full disk, and a cache that others use too."""

import os
import random
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Timer

import numpy as np
import pytest

from morphkit import MorphkitError, init_study
from morphkit.cache import Cache, prune, usage
from morphkit.parallel import parallel_map
from tests.support import Study, run, tiny_study

KILLS = 20


@pytest.mark.slow
def test_twenty_kills_across_the_starter_change_nothing(starter, tmp_path):
    killed, stages = Study(init_study(tmp_path / "killed")), starter.stages
    rng, struck = random.Random(0), []
    # Each run is killed a random time after it has reached a stage further on, or the one it was at.
    # The last stage gets a second at most, or a fast machine would finish before the kills run out.
    for goal in sorted(rng.choices(range(len(stages)), k=KILLS)):
        command = {"cwd": killed.folder, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        env = {**os.environ, "PYTHONUNBUFFERED": "1"}
        with subprocess.Popen(["dvc", "repro"], start_new_session=True, env=env, **command) as process:
            kill = partial(os.killpg, process.pid, signal.SIGKILL)
            timers = [Timer(longest * rng.random() ** 2, kill) for longest in (8, 1)]
            for line in process.stdout:
                for timer, names in zip(timers, (stages[goal:], stages[-1:]), strict=True):
                    reached = line.startswith("Running stage") and any(f"{name}':" in line for name in names)
                    if reached and timer.ident is None:
                        timer.start()
            for timer in timers:
                timer.cancel()
        struck.append(process.returncode == -signal.SIGKILL)
        assert process.returncode in (0, -signal.SIGKILL)
        locks = [*killed.folder.rglob("dvc.lock"), *killed.folder.glob(".dvc/tmp/rwlock")]
        if any(not lock.stat().st_size for lock in locks):
            killed.run("morphkit", "doctor")  # as the manual says
    killed.repro()
    assert sum(struck) >= KILLS - 3 and killed.outputs() == starter.outputs()


@pytest.mark.slow
def test_a_full_disk_leaves_no_partial_result(tmp_path):
    calm, cramped = (tiny_study(tmp_path / name) for name in ("calm", "cramped"))
    calm.repro("results")
    cramped.repro("stages/datasets/dvc.yaml:pairs")
    done = subprocess.run(
        ["morphkit", "stage", "morphs", "orl", "landmark"],
        cwd=cramped.folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "File too large" in done.stderr
    assert [path.name for path in (cramped.folder / "data/images/orl/digital").iterdir()] == ["bona_fide"]
    cramped.repro("results")
    assert cramped.outputs() == calm.outputs()


@pytest.mark.slow
def test_two_runs_share_a_cache_while_it_is_pruned(tmp_path, monkeypatch):
    alone, *both = (tiny_study(tmp_path / name) for name in "abc")
    alone.repro("results")
    monkeypatch.setenv("MORPHKIT_CACHE", str(tmp_path / "cache"))
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(study.repro, "results") for study in both]
        while not all(each.done() for each in runs):
            prune(1_000_000)
            time.sleep(0.2)
    assert all(each.result() for each in runs) and all(study.outputs() == alone.outputs() for study in both)
    assert "templates" in run("morphkit", "cache", "size").stdout
    run("morphkit", "cache", "prune")
    assert usage() == {}


@pytest.mark.slow
@pytest.mark.parametrize("lock", ["stages/media/dvc.lock", ".dvc/tmp/rwlock"])
def test_a_lock_file_that_a_crash_emptied_is_recovered_from(study_copy, lock):
    before = study_copy.results().rows
    (study_copy.folder / lock).write_bytes(b"")
    assert f"Removed {lock}" in study_copy.run("morphkit", "doctor").stdout
    study_copy.repro()
    assert study_copy.results().rows == before


def test_the_cache_drops_damaged_and_unused_entries_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setenv("MORPHKIT_CACHE", str(tmp_path))
    cache = Cache.named("things", "recipe")
    for key in "abc":
        cache.put(key, np.arange(1000))
    assert Cache.named("things", "another recipe").get("a") is None
    entries = sorted(tmp_path.glob("*/*/*"))
    for entry in entries:
        os.utime(entry, (0, 0))
    (mine := entries[0].with_name("thesis.tex")).touch()
    cache.get("b")
    prune(10_000)
    assert [key for key in "abc" if cache.get(key) is not None] == ["b"] and mine.exists()
    [kept] = (entry for entry in entries if entry.exists())
    kept.write_bytes(kept.read_bytes()[:-8] + bytes(8))
    assert cache.get("b") is None


def test_a_dead_worker_is_an_error_not_a_hang(monkeypatch):
    monkeypatch.setenv("MORPHKIT_WORKERS", "2")
    with pytest.raises(MorphkitError, match="a worker process died"):
        list(parallel_map(os._exit, [1, 1], chunk=1))
    assert list(parallel_map(abs, range(-40, 0), chunk=3)) == list(range(40, 0, -1))
