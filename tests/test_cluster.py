"""The same jobs on a real Dask scheduler, with worker processes on loopback."""

import os
import signal
import socket
from importlib import import_module

import pytest
from distributed import Client, LocalCluster

import published
import slidedb
from shell import files, records, run
from slidedb.runtime import cluster
from slidedb.search import assemble

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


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


def test_an_absent_scheduler_and_one_with_no_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(slidedb.ClusterError, match="no Dask scheduler answers"):
            slidedb.count("2x3", data=tmp_path, scheduler=f"127.0.0.1:{unused.getsockname()[1]}")
    with (
        LocalCluster(n_workers=0, **LOOPBACK) as empty,
        pytest.raises(slidedb.ClusterError, match="no workers"),
    ):
        slidedb.build("2x3", data=tmp_path, scheduler=empty.scheduler_address)
    assert files(tmp_path) == {}
