"""Tasks on an existing Dask cluster, which does all the scheduling, transfer and retrying."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from slidedb.errors import ClusterError, InputError, MissingExtraError, SlideDBError
from slidedb.runtime.threads import Workers
from slidedb.version import VERSION
from slidedb.wording import option

Item = TypeVar("Item")
Result = TypeVar("Result")

Scheduler: TypeAlias = Any
"""The address of a Dask scheduler, or a `distributed.Client`."""

_CONNECT_SECONDS = 10
_REPLACEMENT_SECONDS = 60  # for which a job that has lost every worker waits for another


class Cluster:
    """It runs tasks as `Workers` does, but they must pickle, and may run twice."""

    def __init__(self, client: Any) -> None:
        self._client = client
        workers = self._wait_for_workers(_CONNECT_SECONDS).values()
        self.count = sum(worker["nthreads"] for worker in workers)
        self.threads_per_worker = max(worker["nthreads"] for worker in workers)
        limits = (worker["memory_limit"] for worker in workers)
        self.memory = min(filter(None, limits), default=None)

        def version() -> str | None:  # nested, so that a worker needs no slidedb to run it
            try:
                return str(import_module("slidedb").__version__)
            except ImportError:
                return None

        for address, found in client.run(version).items():
            _require_version(address, found)

    def require_folder(self, folder: Path) -> None:
        """Raise unless every worker sees the same files there, and may write them."""
        (token := folder / f"token-{os.urandom(6).hex()}").touch()
        try:
            self.require_file(token, os.W_OK)
        finally:
            token.unlink()

    def require_file(self, file: Path, access: int) -> None:
        sees = self._client.run(os.access, file, access)
        if blind := [address for address, found in sees.items() if not found]:
            raise ClusterError(
                f"the worker {blind[0]} cannot see or use {file.parent}. Pass a {option('data')} "
                "that every machine shares, at the same path."
            )

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The results in order."""
        pending: deque[Any] = deque()
        try:
            for item in items:
                future = self._client.submit(_run, VERSION, task, (item,), pure=False, retries=2)
                pending.append(future)
                if len(pending) > 8 * self.count:
                    yield self._result(pending.popleft())
            while pending:
                yield self._result(pending.popleft())
        finally:
            if pending and self._client.status == "running":
                self._client.cancel(list(pending))

    def run(self, task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return list(self.map(task, items))

    def _result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=2)
            except TimeoutError:
                self._wait_for_workers(_REPLACEMENT_SECONDS)
            except Exception as error:
                if isinstance(error, SlideDBError | MemoryError) or getattr(error, "errno", None):
                    raise  # the task's own
                raise _lost(error) from None

    def _wait_for_workers(self, seconds: float) -> dict[str, Any]:
        deadline = time.monotonic() + seconds
        try:
            while not (threads := self._client.nthreads()) and time.monotonic() < deadline:
                time.sleep(0.2)
            identity = self._client.sync(self._client.scheduler.identity, n_workers=len(threads))
        except Exception as error:
            raise _lost(error) from None
        if not threads:
            raise ClusterError(
                f"the cluster has had no workers for {seconds:g} seconds. "
                f"Start some with: dask worker {self._client.scheduler.address}"
            )
        return dict(identity["workers"])


Executor: TypeAlias = Workers | Cluster


@contextmanager
def connect(scheduler: Scheduler) -> Iterator[Cluster | None]:
    """None for no scheduler. A client that was given stays open."""
    if scheduler is None:
        yield None
        return
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise MissingExtraError("A cluster", "distributed", "cluster") from None
    if isinstance(scheduler, distributed.Client):
        yield Cluster(scheduler)
        return
    if not isinstance(scheduler, str):
        raise InputError(f"{option('scheduler')} is an address or a Dask client")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise ClusterError(
            f"no Dask scheduler answers at {scheduler}. Start one with: dask scheduler"
        ) from None
    with client:
        yield Cluster(client)


def _run(version: str, task: Callable[[Item], Result], item: tuple[Item]) -> Result:
    """A worker may join at any time, so each task checks."""
    if version != VERSION:
        raise ClusterError(
            f"a worker has slidedb {VERSION}, and this is {version}: install the same"
        )
    return task(*item)


def _require_version(address: str, found: str | None) -> None:
    if found != VERSION:
        has = f"slidedb {found}" if found else "no slidedb"
        raise ClusterError(
            f"the worker {address} has {has}, and this is {VERSION}: install the same"
        )


def _lost(error: Exception) -> ClusterError:
    cause = f"{type(error).__name__}: {str(error)[:200]}"
    return ClusterError(f"the cluster failed ({cause}). Run the same again, and it goes on.")
