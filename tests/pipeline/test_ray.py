import threading
from contextlib import nullcontext

import pytest

import tablet
from tablet.pipeline import executors
from tablet.pipeline.images import seed_records, sharding
from tests.release.made_up import build, questions, seed
from tests.seeds import fixtures

NODE = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}


@pytest.fixture
def cluster(monkeypatch):
    """A real head node that talks over loopback and reaches for nothing else."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    cluster_utils = pytest.importorskip("ray.cluster_utils")
    # Even with statistics off, this process asks the clouds' metadata services where it is running.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)

    nodes = cluster_utils.Cluster()
    try:
        quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
        nodes.add_node(**NODE, include_dashboard=False, no_monitor=True, _system_config=quick)
        yield nodes
    finally:
        nodes.shutdown()


def test_a_cluster_that_loses_a_node_gives_the_same_release(tmp_path, cluster, monkeypatch):
    cluster.add_node(**NODE)
    monkeypatch.setattr(sharding, "JOB_BYTES", 1)
    name = seed("spread", questions("spread", train=60, test=10))
    expected = build(tmp_path / "local", name)

    receipts = tmp_path / "ray" / ".tablet" / "receipts" / "images"
    finished_at_loss, over = [], threading.Event()

    def lose_a_node():
        while not over.wait(0.005):
            if (finished := len(list(receipts.glob("*")))) >= 20:
                next(iter(cluster.worker_nodes)).kill_raylet()
                finished_at_loss.append(finished)
                return

    saboteur = threading.Thread(target=lose_a_node)
    saboteur.start()
    try:
        built = build(tmp_path / "ray", name, ray=cluster.address)
    finally:
        over.set()
        saboteur.join()
    assert finished_at_loss[0] < len(list(receipts.glob("[!.]*")))
    assert built == expected


def test_seeds_are_read_on_this_machine_since_a_node_need_not_see_them(tmp_path, monkeypatch):
    sent = []

    def cluster_map(function, items):
        sent.append(function)
        return map(function, items)

    monkeypatch.setattr(executors, "_ray_cluster", lambda address: nullcontext(cluster_map))
    seeds = {name: fixtures.write(name, tmp_path) for name in ("pubtabnet", "wikitq")}
    tablet.build(out=tmp_path / "out", seeds=seeds, tasks=["struct_aware_parse"], ray="stand-in", workers=1)
    assert sent
    assert seed_records._read not in sent
