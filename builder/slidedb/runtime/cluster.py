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
_POLL_SECONDS = 2
_DASK_BYTES = 40_000_000  # what a worker's process holds beyond a plain Python's


class Cluster:
    """It runs tasks as `Workers` does, but they must pickle, and may run twice.

    `memory` is what a job may use on each worker, or None if they have no limit.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        workers = self._wait_for_workers(_CONNECT_SECONDS).values()
        self.count = sum(worker["nthreads"] for worker in workers)
        self.threads_per_worker = max(worker["nthreads"] for worker in workers)

        def version() -> str | None:  # nested, so that a worker needs no slidedb to run it
            try:
                return str(import_module("slidedb").__version__)
            except ImportError:
                return None

        for address, found in self._ask_workers(version).items():
            _require_version(f"the worker {address}", found, VERSION)
        limits = [worker["memory_limit"] for worker in workers if worker["memory_limit"]]
        self.memory: int | None = None
        if limits:
            shares = self._ask_workers(_usable_share).values()
            share = min(shares, default=_usable_share())
            self.memory = max(0, int(min(limits) * share) - _DASK_BYTES)

    def require_folder(self, folder: Path) -> None:
        """Raise unless every worker sees the same files there, and may write them."""
        token = folder / f"token-{os.urandom(6).hex()}"
        token.touch()
        try:
            self.require_file(token, os.W_OK)
        finally:
            token.unlink()

    def require_file(self, file: Path, access: int) -> None:
        """Raise unless every worker may use the file so."""
        sees = self._ask_workers(os.access, file, access)
        if blind := [address for address, found in sees.items() if not found]:
            raise ClusterError(
                f"the worker {blind[0]} cannot see or use {file.parent}. Pass a "
                + option("data")
                + " that every machine shares, at the same path."
            )

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The results in order."""
        pending: deque[Any] = deque()
        try:
            for item in items:
                pending.append(self._submit(task, item))
                if len(pending) > 8 * self.count:
                    yield self._result(pending.popleft())
            while pending:
                yield self._result(pending.popleft())
        finally:
            if pending and self._client.status == "running":
                self._client.cancel(list(pending))

    def run(self, task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return list(self.map(task, items))

    def _ask_workers(self, question: Callable[..., Result], *arguments: Any) -> dict[str, Result]:
        """The answers by address. A worker that dies meanwhile gives none."""
        try:
            return dict(self._client.run(question, *arguments, on_error="ignore"))
        except Exception as error:
            raise _lost(error) from None

    def _submit(self, task: Callable[[Item], Result], item: Item) -> Any:
        try:
            return self._client.submit(_run, VERSION, task, (item,), pure=False, retries=2)
        except Exception as error:
            raise _lost(error) from None

    def _result(self, future: Any) -> Any:
        last_alive = time.monotonic()
        while True:
            try:
                return future.result(timeout=_POLL_SECONDS)
            except TimeoutError:
                if future.status == "error":  # Dask's timeout is of the same class as a task's
                    raise _failure(future.exception()) from None
            except Exception as error:
                raise _failure(error) from None
            stalled = _stalled(self._wait_for_workers(_REPLACEMENT_SECONDS))
            if not stalled:
                last_alive = time.monotonic()
            elif time.monotonic() - last_alive >= _REPLACEMENT_SECONDS:
                raise ClusterError(
                    f"Dask has paused the worker {stalled[0]}, which is short of memory, and no "
                    "task is running. Restart it with a higher limit, and run the same again."
                )

    def _wait_for_workers(self, seconds: float) -> dict[str, Any]:
        """What the scheduler knows of each worker, by address."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                identity = self._client.sync(self._client.scheduler.identity, n_workers=-1)
            except Exception as error:
                raise _lost(error) from None
            if identity["workers"]:
                return dict(identity["workers"])
            if time.monotonic() >= deadline:
                raise ClusterError(
                    f"the cluster has had no workers for {seconds:g} seconds. "
                    f"Start some with: dask worker {self._client.scheduler.address}"
                )
            time.sleep(0.2)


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
        raise InputError(option("scheduler") + " is an address or a Dask client")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        raise _unreachable(scheduler, error) from None
    with client:
        yield Cluster(client)


def _unreachable(address: str, error: Exception) -> ClusterError:
    if address.startswith(("tls://", "wss://")):
        advice = "For TLS, set the certificates under distributed.comm.tls in Dask's configuration."
    else:
        advice = "Start one with: dask scheduler"
    return ClusterError(f"no Dask scheduler answers at {address} ({_cause(error)}). {advice}")


def _usable_share() -> float:
    """The share of its memory limit at which Dask pauses or ends a worker. Either may be off."""
    settings = import_module("dask.config").get("distributed.worker.memory")
    return float(min(settings["pause"] or 1, settings["terminate"] or 1))


def _stalled(workers: dict[str, Any]) -> list[str]:
    """The paused workers, if no task runs anywhere. Only the end of one would free memory."""
    for worker in workers.values():
        if worker["metrics"].get("task_counts", {}).get("executing"):
            return []
    return [address for address, worker in workers.items() if worker["status"] == "paused"]


def _run(version: str, task: Callable[[Item], Result], item: tuple[Item]) -> Result:
    """A worker may join at any time, so each task checks."""
    _require_version("a worker", VERSION, version)
    return task(*item)


def _require_version(worker: str, found: str | None, wanted: str) -> None:
    if found != wanted:
        has = f"slidedb {found}" if found else "no slidedb"
        raise ClusterError(f"{worker} has {has}, and this is {wanted}: install the same")


def _failure(error: Exception) -> Exception:
    """A task's error as it is, if the caller can explain it."""
    if isinstance(error, SlideDBError | MemoryError) or getattr(error, "errno", None):
        return error
    return _lost(error)


def _lost(error: Exception) -> ClusterError:
    cause = _cause(error)
    return ClusterError(f"the cluster failed ({cause}). Run the same again, and it goes on.")


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error)[:200]}"
