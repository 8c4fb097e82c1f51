import numpy  # noqa: F401 (loads BLAS, here and in a worker)
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from morphkit.parallel import parallel_map


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize(("workers", "count"), [(1, 5), (2, 2), (2, 5)])
def test_work_sums_in_one_order_wherever_it_runs(monkeypatch, workers, count):
    monkeypatch.setenv("MORPHKIT_WORKERS", str(workers))
    with threadpool_limits(2, "blas"):
        seen = [(inside, blas_threads()) for inside in parallel_map(blas_threads, range(count), chunk=2)]
    assert seen == [({1}, {2})] * count
