"""Timing a function or a command, cold and warm, with its peak memory.

Cold is the first run in a new process, with an empty cache: imports and weights count. Warm is the best later run.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cloudpickle
import psutil

from morphkit import init_study
from tests.support import ROOT, Study

HEADER = "| What | Cold | Warm | Peak memory | Peer | Ratio | Note |\n|---|---|---|---|---|---|---|"


def _shown(seconds):
    return "" if seconds is None else f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"


@dataclass(frozen=True)
class Timing:
    what: str  # the interface and the input
    cold: float | None = None
    warm: float | None = None
    peak_mb: float | None = None
    peer: str = ""
    ratio: float | None = None
    note: str = ""  # how the results compare, or why the peer did not run
    result: object = field(default=None, repr=False)  # what the function returned

    def beside(self, peer, seconds, note="", *, cold=False):
        """With a peer's time for the same work, against the warm time or the cold one."""
        ratio = seconds / (self.cold if cold else self.warm)
        return replace(self, peer=f"{peer}: {_shown(seconds)}", ratio=ratio, note=note or self.note)

    def noting(self, note):
        return replace(self, note=note)

    def row(self):
        memory, ratio = self.peak_mb and f"{self.peak_mb:.0f} MB", self.ratio and f"{self.ratio:.1f}x"
        cells = self.what, _shown(self.cold), _shown(self.warm), memory or "", self.peer, ratio or "", self.note
        return f"| {' | '.join(cells)} |"


class Run(NamedTuple):
    seconds: float
    lines: list[tuple[float, str]]  # the output, with when each line came
    memory: list[tuple[float, float]]  # when, and megabytes over the command and its workers

    def peak_mb(self, start=0.0, end=float("inf")):
        return max((megabytes for at, megabytes in self.memory if start <= at <= end), default=None)


def watch(*command, cwd=None, env=None):
    """Run a command once."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    start, done, memory = time.perf_counter(), threading.Event(), []
    process = psutil.Popen(
        [str(part) for part in command],
        cwd=cwd,
        env={**os.environ, "PATH": path, "PYTHONUNBUFFERED": "1", **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )

    def sample():
        while not done.wait(min(0.25, 0.02 + (time.perf_counter() - start) / 20)):
            with suppress(psutil.Error):
                total = sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
                memory.append((time.perf_counter() - start, total / 1e6))

    (sampler := threading.Thread(target=sample)).start()
    lines = [(time.perf_counter() - start, line.decode()) for line in process.stdout]
    process.wait()
    seconds = time.perf_counter() - start
    done.set()
    sampler.join()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n" + "".join(line for _, line in lines))
    return Run(seconds, lines, memory)


def time_command(what, *command, cwd=None, repeats=2, reset=lambda: None):
    """`reset` clears away what a run wrote, if the next one would refuse to overwrite it."""
    with TemporaryDirectory() as cache:
        runs = []
        for _ in range(1 + repeats):
            reset()
            runs.append(watch(*command, cwd=cwd, env={"MORPHKIT_CACHE": cache}))
    return Timing(what, runs[0].seconds, min((run.seconds for run in runs[1:]), default=None), runs[0].peak_mb())


def time_function(what, work, *, repeats=3, items=1):
    """`work()` in a process of its own. The warm time is for one of the `items` that it handles."""
    with TemporaryDirectory() as folder:
        (file := Path(folder, "call")).write_bytes(cloudpickle.dumps((work, repeats)))
        run = watch(sys.executable, "-m", "benchmarks.call", file, cwd=ROOT, env={"MORPHKIT_CACHE": f"{folder}/cache"})
        (cold, *warm), result = pickle.loads(file.read_bytes())
    return Timing(what, cold, min(warm) / items if warm else None, run.peak_mb(), result=result)


def best_of(work, repeats=3):
    """For peers and parts: the shortest time of `work()` in this process, and its last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


class NoReferenceDataError(Exception):
    pass


def shared_folder():
    """Reference data beside the checkout."""
    folder = Path(os.environ.get("MORPHKIT_SHARED") or ROOT.parent / "shared")
    if not (folder / "reference").is_dir():
        raise NoReferenceDataError(f"it needs the reference data, which is not in {folder}")
    return folder


def new_study(folder, preset="starter", *, only_2d=False, **sections):
    """A study whose sections are replaced by those given. `only_2d` leaves out 3D, detectors and FID."""
    study = Study(init_study(folder, preset))
    if only_2d:
        study.keep_2d()
    study.set(**sections)
    return study.folder
