"""Searches run in other processes, at low priority, so that a hard board holds up no easy one."""

import asyncio
import ctypes
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any, TypeVar

import psutil

from slidedb.errors import SlideDBError
from slidedb.runtime.machine import thread_count
from slidedb.runtime.progress import Progress
from slidedb.solver.tables import BUILDING
from slidedb.wording import online

Result = TypeVar("Result")

_MOST_WAITING = 32
_MOST_BYTES = 750_000_000  # that a worker's caches may grow to, before it is replaced
_TOPICS_IN_MIND = 8
_AGAIN = "Try again in a moment"

_is_abandoned = ctypes.c_bool()  # in a worker: shared with the service


class BusyError(SlideDBError):
    """The service cannot take the request now."""


class HardWork:
    """Processes that start on first use, with a bounded queue.

    Cancelling `run` drops a task that waits. One that runs stops at its next report of progress.
    """

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._most_busy, self._waiting = max(4, thread_count()), 0
        self._freed = asyncio.Event()

    async def run(self, task: Callable[[Progress], Result], topic: Hashable) -> Result:
        """Tasks of one `topic` need the same tables, so they go to a worker that has them."""
        if self._waiting >= _MOST_WAITING:
            crowded = "too many hard boards are waiting: try again shortly"
            raise BusyError(online(crowded, player=f"the server is busy. {_AGAIN}"))
        self._waiting += 1
        try:
            while not self._has_room(topic):
                await self._freed.wait()
            return await self._run_on(self._take(topic), task)
        finally:
            self._waiting -= 1

    def stop(self) -> None:
        for child in multiprocessing.active_children():
            child.kill()
        for worker in (*self._idle, *self._busy):
            worker.pool.shutdown(cancel_futures=True)

    def _has_room(self, topic: Hashable) -> bool:
        """Abandoned work on the topic is about to stop, or else builds what this task needs too."""
        abandoned = [worker.topics[-1] for worker in self._busy if worker.is_abandoned.value]
        return len(self._busy) < self._most_busy and topic not in abandoned

    def _take(self, topic: Hashable) -> "_Worker":
        suited = [worker for worker in self._idle if topic in worker.topics] or self._idle
        worker = suited[-1] if suited else _Worker()
        self._idle = [other for other in self._idle if other is not worker]
        self._busy.add(worker)
        worker.topics.append(topic)
        worker.is_abandoned.value = False
        return worker

    async def _run_on(self, worker: "_Worker", task: Callable[[Progress], Result]) -> Result:
        running = asyncio.ensure_future(worker.run(task))
        running.add_done_callback(partial(self._release, worker))
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            if not running.done():  # or the worker may have another task by now
                worker.is_abandoned.value = True
            raise

    def _release(self, worker: "_Worker", running: asyncio.Future[Any]) -> None:
        if not running.cancelled():
            running.exception()  # which nobody may be left to hear
        self._busy.remove(worker)
        if worker.is_fit:
            self._idle.append(worker)
        else:
            worker.pool.shutdown(wait=False)
        self._freed.set()
        self._freed.clear()


class _Worker:
    """One process, and the topics of its latest tasks."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.is_abandoned = context.RawValue(ctypes.c_bool)
        self.pool = ProcessPoolExecutor(1, context, _start_worker, (self.is_abandoned,))
        self.topics: deque[Hashable] = deque(maxlen=_TOPICS_IN_MIND)
        self.is_fit = True

    async def run(self, task: Callable[[Progress], Result]) -> Result:
        try:
            outcome, bytes_held = await asyncio.wrap_future(self.pool.submit(_attempt, task))
        except BrokenProcessPool:
            self.is_fit = False
            stopped = "the search was stopped, perhaps for lack of memory"
            raise BusyError(online(stopped, player=f"{stopped}. {_AGAIN}")) from None
        self.is_fit = bytes_held <= _MOST_BYTES
        if isinstance(outcome, SlideDBError):
            raise outcome
        return outcome


def _attempt(task: Callable[[Progress], Result]) -> tuple[Result | SlideDBError, int]:
    """The task's result or its error, and the memory that the worker holds afterwards."""
    outcome: Result | SlideDBError
    try:
        _stop_if_abandoned("Starting", 0, None)
        outcome = task(_stop_if_abandoned)
    except SlideDBError as error:
        error.__context__ = None
        outcome = error.with_traceback(None)  # whose frames hold the search's arrays
    memory = psutil.Process().memory_info()
    return outcome, memory.rss - getattr(memory, "shared", 0)


def _stop_if_abandoned(task: str, done: int, total: int | None) -> None:
    """Pattern databases are built once for all. A player who keeps moving must not undo that."""
    if _is_abandoned.value and not task.startswith(BUILDING):
        raise BusyError("the client has hung up")


def _start_worker(is_abandoned: ctypes.c_bool) -> None:
    global _is_abandoned
    _is_abandoned = is_abandoned
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the service ends it
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
