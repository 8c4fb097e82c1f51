"""Per-item work on several cores, with results in order and a bounded number of them in memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from itertools import islice
from typing import TypeVar

from morphkit.errors import MorphkitError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_DEFAULT_WORKERS = 16
_CHUNKS_AHEAD = 4
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)


def worker_count() -> int:
    """`MORPHKIT_WORKERS` if set, else one per core."""
    from loky import cpu_count

    setting = os.environ.get("MORPHKIT_WORKERS")
    if not setting:
        return min(cpu_count(), _MAX_DEFAULT_WORKERS)
    if not setting.isdecimal() or int(setting) < 1:
        raise MorphkitError(f"MORPHKIT_WORKERS must be a whole number from 1, not '{setting}'")
    return int(setting)


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def _run_chunk(work: Callable[[Item], Result], chunk: list[Item]) -> list[Result]:
    return [work(item) for item in chunk]


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item], *, chunk: int = 16) -> Iterator[Result]:
    """`map` over worker processes. `work` is sent with every chunk, so keep it small; paths must be absolute."""
    workers = worker_count()
    if workers == 1 or len(items) <= chunk:
        yield from map(work, items)
        return

    from loky import get_reusable_executor

    pool = get_reusable_executor(workers, timeout=20, env=_ONE_THREAD)
    pending: deque[Future[list[Result]]] = deque()
    try:
        for batch in batched(items, chunk):
            pending.append(pool.submit(_run_chunk, work, batch))
            if len(pending) >= _CHUNKS_AHEAD * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    except BrokenExecutor as error:
        raise MorphkitError("a worker process died; if memory ran out, lower MORPHKIT_WORKERS") from error
    finally:
        for future in pending:
            future.cancel()
