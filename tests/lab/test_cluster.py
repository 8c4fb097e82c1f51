"""A study on a two-node Ray cluster on loopback."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from morphkit.parallel import network_map, parallel_map
from tests.support import tiny_study

ON_LOOPBACK = {"node_ip_address": "127.0.0.1", "include_dashboard": False, "object_store_memory": 10**8}
# The first worker to morph kills itself, in the middle of its chunk.
MORPHER = """
import os, pathlib, signal
from morphkit.morph2d.landmark import LandmarkMorpher

class Fragile:
    calls = 0

    def morph(self, a, b):
        if "RAY_RAYLET_PID" in os.environ:
            import ray

            pathlib.Path("nodes", ray.get_runtime_context().get_node_id()).touch()
            self.calls += 1
            if self.calls == 5 and not os.path.exists("killed"):
                pathlib.Path("killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return LandmarkMorpher().morph(a, b)
"""


@pytest.fixture
def nodes(tmp_path, monkeypatch):
    # Ray stays on loopback, and with a cluster file it does not ask cloud providers where it is.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 1\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    from ray.cluster_utils import Cluster

    yield (nodes := Cluster())
    nodes.shutdown()


@pytest.fixture
def cluster(nodes):
    for _ in range(2):
        nodes.add_node(num_cpus=1, **ON_LOOPBACK)
    return nodes.address


@pytest.mark.slow
def test_a_cluster_gives_the_same_bytes_though_a_worker_dies(tmp_path, monkeypatch, cluster):
    sections = {
        "datasets": {"orl": {"subjects": 10, "photos": 2}},
        "methods": {"landmark": {"kind": "fragile:Fragile"}},
        "recognizers": {"dlib": {}},
    }
    local, spread = (tiny_study(tmp_path / name, **sections) for name in ("local", "spread"))
    for study in (local, spread):
        (study.folder / "inputs/fragile.py").write_text(MORPHER)
    local.repro()
    (spread.folder / "nodes").mkdir()
    monkeypatch.setenv("MORPHKIT_RAY", cluster)
    spread.repro()
    assert (spread.folder / "killed").exists() and len(list((spread.folder / "nodes").iterdir())) == 2
    assert spread.outputs() == local.outputs()


@pytest.mark.slow
def test_it_waits_for_a_first_machine_and_keeps_each_worker_on_one_gpu(nodes, monkeypatch, capsys):
    """The GPUs are only declared to Ray, so this shows which each process is given, and runs nothing on them."""
    import ray

    def place(_):
        return os.getpid(), os.environ["CUDA_VISIBLE_DEVICES"]

    nodes.add_node(num_cpus=0, **ON_LOOPBACK)
    monkeypatch.setenv("MORPHKIT_RAY", nodes.address)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    try:
        with ThreadPoolExecutor(1) as pool:
            work, said = pool.submit(lambda: list(network_map(place, range(12)))), ""
            while "no CPUs yet" not in said and not work.done():
                said += capsys.readouterr().err
                time.sleep(0.1)
            assert not work.done(), work.result()
            nodes.add_node(num_cpus=1, num_gpus=2, **ON_LOOPBACK)
            places = {*work.result(), *network_map(place, range(3))}
        assert sorted(gpu for _, gpu in places) == ["0", "1"] and len({process for process, _ in places}) == 2
        assert list(parallel_map(abs, [-1, -2], chunk=1)) == [1, 2]
    finally:
        ray.shutdown()
