"""Telling a user beforehand that work will take long."""

import time
from collections.abc import Callable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
_LONG_SECONDS = 300


def seconds_of(work: Callable[[], object]) -> float:
    """How long a call takes. It is timed again if that is cheap, since a first call sets up kernels."""
    for _ in range(2):
        start = time.perf_counter()
        work()
        if (seconds := time.perf_counter() - start) > 10:
            break
    return seconds


def on_the_cpu(work: str, seconds: float) -> str | None:
    """A sentence with the estimate, or None if the work is short."""
    if seconds < _LONG_SECONDS:
        return None
    unit, length = next(each for each in (("days", 86_400), ("hours", 3600), ("minutes", 60)) if seconds >= 2 * each[1])
    return f"{work} will take about {seconds / length:,.0f} {unit} on this CPU; a CUDA GPU is far faster."


def announcing(results: Iterator[Item], count: float, work: str, say: Callable[[str], None]) -> Iterator[Item]:
    """The results. Once two in a row are slow enough to make all `count` of them long, it says so, once.

    One is not enough: it may have loaded the weights, and the rest may come from a cache.
    """
    last, start, told = 0.0, time.perf_counter(), False
    for done, result in enumerate(results, 1):
        seconds = time.perf_counter() - start
        if not told and (estimate := on_the_cpu(work, min(last, seconds) * (count - done))):
            say(estimate)
            told = True
        yield result
        last, start = seconds, time.perf_counter()
