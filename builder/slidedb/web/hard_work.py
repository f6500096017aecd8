"""Searches run in other processes, at low priority, so that a hard board holds up no easy one."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from slidedb.errors import SlideDBError
from slidedb.runtime.machine import thread_count
from slidedb.wording import speak_to

Result = TypeVar("Result")

_MOST_WAITING = 32


class BusyError(SlideDBError):
    """The service cannot take the request now."""


class HardWork:
    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._waiting = 0

    async def run(self, task: Callable[[], Result]) -> Result:
        if self._waiting >= _MOST_WAITING:
            raise BusyError("too many hard boards are waiting: try again shortly")
        pool = self._pool = self._pool or ProcessPoolExecutor(
            max(4, thread_count()), multiprocessing.get_context("spawn"), _start_worker
        )
        self._waiting += 1
        try:
            return await asyncio.wrap_future(pool.submit(task))
        except BrokenProcessPool:
            self._pool = None if self._pool is pool else self._pool
            raise BusyError("the search was stopped, perhaps for lack of memory") from None
        finally:
            self._waiting -= 1

    def stop(self) -> None:
        for child in multiprocessing.active_children():
            child.kill()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    speak_to("web")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the service ends it
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
