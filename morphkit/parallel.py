"""Per-item work on several cores or machines, with results in order and a bounded number of them in memory."""

import ctypes
import gc
import logging
import os
import pickle
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import lru_cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from morphkit.device import ON_CLUSTER
from morphkit.errors import MorphkitError

Item = TypeVar("Item")
Result = TypeVar("Result")
Submit = Callable[[list[Any]], Callable[[], list[Any]]]
"""Starts a chunk, and returns what waits for its results."""

_MAX_DEFAULT_WORKERS = 16
_CHUNKS_AHEAD = 4
_RETRIES = 3
_MMAP_BYTES, _TRIM_BYTES = 2**25, 2**28
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
_WORKER_ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"),
    # glibc would hand each image's memory back, and fault it in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(_MMAP_BYTES),
    "MALLOC_TRIM_THRESHOLD_": str(_TRIM_BYTES),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # huge pages, where the kernel offers them, save another 5%
}


def worker_count() -> int:
    """The number of workers: `MORPHKIT_WORKERS` if set, else one per core."""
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


@lru_cache(maxsize=1)
def _unpacked(work: bytes) -> Any:
    """The work, unpickled once per worker, so that a model in it loads its weights once."""
    return pickle.loads(work)


def _run_chunk(work: bytes, folder: Path, chunk: list[Any]) -> list[Any]:
    os.chdir(folder)
    return list(map(_unpacked(work), chunk))


def _task(work: Callable[[Any], Any]) -> Callable[[list[Any]], list[Any]]:
    from loky.backend.reduction import dumps

    return partial(_run_chunk, bytes(dumps(work)), Path.cwd())


def keep_freed_memory() -> None:
    """Give this process the workers' settings of glibc's allocator. A network frees its large maps at each step."""
    libc = ctypes.CDLL(None)
    with suppress(AttributeError):  # another C library
        libc.mallopt(_M_MMAP_THRESHOLD, _MMAP_BYTES)
        libc.mallopt(_M_TRIM_THRESHOLD, _TRIM_BYTES)


def _collect_less() -> None:
    """As `cli.main` does: imports make millions of objects and no garbage."""
    gc.set_threshold(100_000)


def _local(work: Callable[[Any], Any], workers: int) -> Submit:
    from loky import get_reusable_executor

    pool, task = (
        get_reusable_executor(workers, timeout=20, initializer=_collect_less, env=_WORKER_ENVIRONMENT),
        _task(work),
    )
    return lambda chunk: pool.submit(task, chunk).result


def _connected(address: str) -> Any:
    """Ray, on a cluster that has a CPU."""
    try:
        import ray
    except ImportError:
        raise MorphkitError("MORPHKIT_RAY needs Ray: install morphkit with its `ray` extra") from None

    if not ray.is_initialized():
        settings = {name: value for name, value in os.environ.items() if name.startswith(("MORPHKIT_", "DVC_ROOT"))}
        settings |= {"MORPHKIT_RAY": "", ON_CLUSTER: "1", "MORPHKIT_WORKERS": "1"}
        settings["PYTHONPATH"] = os.pathsep.join(sys.path)
        try:
            ray.init(address, runtime_env={"env_vars": settings | _WORKER_ENVIRONMENT}, logging_level=logging.ERROR)
        except (ConnectionError, ValueError) as error:
            raise MorphkitError(f"MORPHKIT_RAY={address}: {str(error).splitlines()[0]}") from None
    if not ray.cluster_resources().get("CPU"):
        print(f"MORPHKIT_RAY={address}: the cluster has no CPUs yet; waiting for a worker", file=sys.stderr)
        ray.get(ray.remote(lambda: None).remote())  # a waiting task is what makes an autoscaler add a machine
    return ray


class _GpuWorker:
    """A process that keeps one GPU. Plain tasks would not do: CUDA stays on the first GPU that a process was given."""

    def run(self, task: Callable[[list[Any]], list[Any]], chunk: list[Any]) -> list[Any]:
        return task(chunk)


@lru_cache(maxsize=1)
def _gpu_workers(ray: Any, _job: str) -> list[Any]:
    """A worker for each free GPU, kept for as long as the job runs. They leave the CPUs to the work that feeds them."""
    worker = ray.remote(num_gpus=1, num_cpus=0, max_restarts=_RETRIES, max_task_retries=_RETRIES)(_GpuWorker)
    return [worker.remote() for _ in range(max(int(ray.available_resources().get("GPU", 0)), 1))]


def _cluster(work: Callable[[Any], Any], address: str, *, gpu: bool) -> tuple[Submit, Callable[[], int]]:
    """What starts a chunk on the cluster, and what counts its workers, which may grow in number.

    Ray runs a chunk again if its worker dies. All machines must see the study at the same path.
    """
    ray, task = _connected(address), _task(work)

    def wait(reference: Any) -> list[Any]:
        try:
            return ray.get(reference)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.RayError as error:
            raise BrokenExecutor from error

    if gpu and ray.cluster_resources().get("GPU"):
        workers = _gpu_workers(ray, ray.get_runtime_context().get_job_id())
        turns, shared = cycle(workers), ray.put(task)
        return lambda chunk: partial(wait, next(turns).run.remote(shared, chunk)), lambda: len(workers)
    remote = ray.remote(max_retries=_RETRIES, scheduling_strategy="SPREAD")(lambda chunk: task(chunk))
    return lambda chunk: partial(wait, remote.remote(chunk)), lambda: max(int(ray.cluster_resources().get("CPU", 0)), 1)


def _in_order(submit: Submit, workers: Callable[[], int], chunks: Iterable[list[Any]]) -> Iterator[Any]:
    pending: deque[Callable[[], list[Any]]] = deque()
    try:
        for chunk in chunks:
            pending.append(submit(chunk))
            if len(pending) >= _CHUNKS_AHEAD * workers():
                yield from pending.popleft()()
        while pending:
            yield from pending.popleft()()
    except BrokenExecutor as error:
        raise MorphkitError("a worker process died; if memory ran out, lower MORPHKIT_WORKERS") from error


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item], *, chunk: int = 16) -> Iterator[Result]:
    """`map` over worker processes, or over the Ray cluster that `MORPHKIT_RAY` names. Keep `work` small."""
    workers = worker_count()
    if address := os.environ.get("MORPHKIT_RAY"):
        yield from _in_order(*_cluster(work, address, gpu=False), batched(items, chunk))
    elif workers > 1 and len(items) > chunk:
        yield from _in_order(_local(work, workers), lambda: workers, batched(items, chunk))
    else:
        for part in batched(items, chunk):
            with threadpool_limits(1, "blas"):  # as in a worker: a product's last bit depends on the threads
                results = list(map(work, part))
            yield from results


def network_map(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` for work that fills a device by itself: in this process, or on each GPU of the Ray cluster."""
    if address := os.environ.get("MORPHKIT_RAY"):
        yield from _in_order(*_cluster(work, address, gpu=True), batched(items, 1))
    else:
        yield from map(work, items)
