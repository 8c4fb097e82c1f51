"""What the benchmarks share."""

import os
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from morphkit import init_study
from tests.support import Study


@dataclass
class Timing:
    what: str  # the feature, the interface and the input
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    peak_mb: float | None = None
    note: str = ""  # how the results compare, or why the peer did not run

    def row(self):
        def shown(seconds):
            return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"

        peer = f"{self.peer}: {shown(self.peer_seconds)}" if self.peer_seconds else self.peer
        ratio = f"{self.peer_seconds / self.seconds:.1f}x" if self.peer_seconds else ""
        memory = f"{self.peak_mb:.0f} MB" if self.peak_mb else ""
        return f"| {self.what} | {shown(self.seconds)} | {peer} | {ratio} | {memory} | {self.note} |"


def best_of(work, repeats=3):
    """The shortest time of `work()`, and its last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def timed_lines(*command, cwd=None, env=None):
    """The output's lines with their times, the seconds, and peak megabytes over the command and its workers."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    start = time.perf_counter()
    process = psutil.Popen(
        [str(part) for part in command],
        cwd=cwd,
        env={**os.environ, "PATH": path, "PYTHONUNBUFFERED": "1", **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    done, peaks = threading.Event(), [0]

    def watch():
        while not done.wait(0.25):
            try:
                peaks.append(sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            except psutil.Error:
                continue

    watcher = threading.Thread(target=watch)
    watcher.start()
    lines = [(time.perf_counter() - start, line.decode()) for line in process.stdout]
    process.wait()
    seconds = time.perf_counter() - start
    done.set()
    watcher.join()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n" + "".join(line for _, line in lines))
    return lines, seconds, max(peaks) / 1e6


def timed_command(*command, **options):
    """Seconds and peak megabytes."""
    return timed_lines(*command, **options)[1:]


def shared_folder():
    """Reference data beside the checkout."""
    return Path(os.environ.get("MORPHKIT_SHARED") or Path(__file__).resolve().parents[2] / "shared")


def new_study(folder, preset="starter", *, only_2d=False, **sections):
    """A study whose sections are replaced by those given. `only_2d` leaves out 3D, detectors and FID."""
    study = Study(init_study(folder, preset))
    if only_2d:
        study.keep_2d()
    study.set(**sections)
    return study.folder
