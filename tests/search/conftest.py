import pytest


@pytest.fixture(scope="session")
def loopback():
    """The options that keep a `LocalCluster` to this machine."""
    return {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }


@pytest.fixture(scope="module")
def client(loopback):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client
