"""The same jobs on a real Dask scheduler, with worker processes on loopback."""

import os
import signal
import socket
from importlib import import_module

import dask
import pytest
from distributed import Client, LocalCluster

import published
import slidedb
from shell import files, records, run
from slidedb.runtime import cluster
from slidedb.search import assemble


@pytest.mark.more
def test_workers_that_are_killed_cost_only_time(client, tmp_path, monkeypatch):
    monkeypatch.setattr(assemble, "PART_ROWS", 181_440)
    expected = slidedb.build("5x2", encoding="compact", data=tmp_path / "alone")
    moments = ["Searching layer 30", "Writing"]

    def kill_a_worker(task, done, total):
        if moments and task.startswith(moments[0]):
            client.wait_for_workers(2)
            os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
            del moments[0]

    slidedb.build(
        "5x2", encoding="compact", data=tmp_path / "dask", scheduler=client, progress=kill_a_worker
    )
    assert (moments, files(tmp_path / "dask")) == ([], files(tmp_path / "alone"))
    client.wait_for_workers(2)
    assert slidedb.verify(expected, scheduler=client).faults == ()


@pytest.mark.more
def test_the_commands_take_an_address(client, built, tmp_path):
    on_dask = "--scheduler", client.scheduler.address, "--data", tmp_path
    run("build", "2x3", "--metric", "multi", *on_dask)
    assert files(tmp_path / "2x3-multi") == files(built("2x3", metric="multi"))
    assert [row["states"] for row in records("count", "2x3", *on_dask)] == published.layers("2x3")


def test_labels_are_the_same_and_in_the_same_order(client):
    options = {
        "distance": "5,14",
        "per_distance": True,
        "search": True,
        "seed": 1,
        "extras": "optimal_moves",
    }
    sample = slidedb.sample("4x4", 9, **options)
    assert slidedb.sample("4x4", 9, scheduler=client, **options) == sample
    assert slidedb.solve_table(sample, scheduler=client) == slidedb.solve_table(sample)


def test_a_worker_with_another_version_is_named(client, tmp_path):
    def claim(version):
        import_module("slidedb").__version__ = version

    client.run(claim, "0.0.9")
    try:
        with pytest.raises(slidedb.ClusterError, match=r"tcp://127.* has slidedb 0\.0\.9"):
            slidedb.build("2x3", data=tmp_path, scheduler=client)
    finally:
        client.run(claim, slidedb.__version__)
    assert files(tmp_path) == {}


def test_a_folder_that_the_workers_cannot_see(client, tmp_path, monkeypatch):
    def blind(file, access):
        return False

    monkeypatch.setattr(cluster, "os", type("os", (), {**vars(os), "access": staticmethod(blind)}))
    with pytest.raises(slidedb.ClusterError, match="cannot see"):
        slidedb.build("2x3", data=tmp_path, scheduler=client)
    assert files(tmp_path) == {}


def test_a_task_that_times_out_is_not_waited_on(client):
    def time_out(item):
        raise TimeoutError("the share is slow")

    with pytest.raises(slidedb.ClusterError, match="TimeoutError: the share is slow"):
        cluster.Cluster(client).run(time_out, [1])


def test_a_worker_that_dies_in_the_opening_checks_costs_only_time(client, tmp_path, monkeypatch):
    client.wait_for_workers(2)
    doomed = next(iter(client.run(os.getpid).values()))

    def die_or_see(file, access):
        if os.getpid() == doomed:
            os.kill(doomed, signal.SIGKILL)
        return True

    patched = type("os", (), {**vars(os), "access": staticmethod(die_or_see)})
    monkeypatch.setattr(cluster, "os", patched)
    assert slidedb.count("2x2", data=tmp_path, scheduler=client) == published.layers("2x2")
    client.wait_for_workers(2)
    assert doomed not in client.run(os.getpid).values()


def test_a_worker_is_not_planned_past_its_pause_nor_waited_on_there(
    loopback, tmp_path, monkeypatch
):
    monkeypatch.setattr(cluster, "_POLL_SECONDS", 0.1)
    monkeypatch.setattr(cluster, "_REPLACEMENT_SECONDS", 0.5)
    with dask.config.set({"distributed.worker.memory.pause": 0.01}):  # so it is paused when idle
        local = LocalCluster(n_workers=0, threads_per_worker=1, memory_limit="4.2GB", **loopback)
        local.scale(1)
        local.sync(local._correct_state)
    with local, Client(local, set_as_default=False) as client:
        for memory in (None, "4GB"):
            with pytest.raises(slidedb.NoRoomError, match="Dask would pause"):
                slidedb.build("3x4", data=tmp_path, scheduler=client, memory=memory)
        with pytest.raises(slidedb.ClusterError, match="Dask has paused the worker"):
            slidedb.count("2x3", data=tmp_path, scheduler=client)


@pytest.mark.parametrize("scheme", ["tls", "wss"])
def test_tls_with_no_certificates(scheme, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"{scheme}://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(slidedb.ClusterError, match="set the certificates"):
            slidedb.count("2x3", data=tmp_path, scheduler=address)


def test_an_absent_scheduler_and_one_with_no_workers(loopback, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(slidedb.ClusterError, match="no Dask scheduler answers"):
            slidedb.count("2x3", data=tmp_path, scheduler=f"127.0.0.1:{unused.getsockname()[1]}")
    with (
        LocalCluster(n_workers=0, **loopback) as empty,
        pytest.raises(slidedb.ClusterError, match="no workers"),
    ):
        slidedb.build("2x3", data=tmp_path, scheduler=empty.scheduler_address)
    assert files(tmp_path) == {}
