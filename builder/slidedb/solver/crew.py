"""Threads that work for one caller, and stop when it does."""

import atexit
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

from slidedb.runtime.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

Report = tuple[str, int, int | None]

POLL_SECONDS = 0.05


class Stopped(Exception):
    """Unwinds a worker whose caller has gone."""


def in_order(
    work: Callable[[Item, Progress], Result],
    items: Sequence[Item],
    threads: int,
    progress: Progress,
) -> Generator[Result, None, None]:
    """Yield `work(item, report)` for each item, worked out on up to `threads` threads.

    Work must call `report` often: that is where it is stopped, once this generator is closed or
    interrupted. `progress` hears, in the calling thread, about the item that is awaited.
    """
    waiting = iter(range(len(items)))
    lock, stop = threading.Lock(), threading.Event()
    finished: SimpleQueue[tuple[int, Result | BaseException]] = SimpleQueue()
    reports: dict[int, Report] = {}

    def take() -> int | None:
        with lock:
            return None if stop.is_set() else next(waiting, None)

    def serve(number: int) -> None:
        def report(task: str, done: int, total: int | None) -> None:
            if stop.is_set():
                raise Stopped
            reports[number] = (task, done, total)

        try:
            finished.put((number, work(items[number], report)))
        except BaseException as error:
            finished.put((number, error))
        reports.pop(number, None)

    def serve_all() -> None:
        while (number := take()) is not None:
            serve(number)

    def halt() -> None:
        stop.set()
        for worker in workers:
            if worker.is_alive() and worker is not threading.current_thread():
                worker.join()

    # Python joins other threads before it closes a generator that was left open, so these are
    # daemons, halted at exit before their machine code is freed.
    count = min(threads, len(items))
    workers = [threading.Thread(target=serve_all, daemon=True) for _ in range(count)]
    atexit.register(halt)
    try:
        for worker in workers:
            worker.start()
        ready: dict[int, Result | BaseException] = {}
        for number in range(len(items)):
            while number not in ready:
                with suppress(Empty):
                    ready.update([finished.get(timeout=POLL_SECONDS)])
                if number not in ready and (latest := reports.get(number)):
                    progress(*latest)
            result = ready.pop(number)
            if isinstance(result, BaseException):
                raise result
            yield result
    finally:
        halt()
        atexit.unregister(halt)
