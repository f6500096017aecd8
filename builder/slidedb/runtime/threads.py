"""A thread pool that stops promptly. numpy and pyarrow release the GIL, so threads use cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Self, TypeVar

from slidedb.runtime.machine import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """Leaving the `with` block drops the waiting tasks, and sets `stopping` for running ones."""

    def __init__(self, threads: int | None = None) -> None:
        self.count = thread_count(threads)
        self.stopping = Event()
        self._pool = ThreadPoolExecutor(self.count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stopping.set()
        self._pool.shutdown(cancel_futures=True)

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The results in order. Few tasks run ahead, so results do not pile up in memory."""
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(self._pool.submit(task, item))
            if len(pending) > 2 * self.count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def run(self, task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """All the results. A lone item runs on the calling thread, which saves a hand-over."""
        listed = list(items)
        if self.count == 1 or len(listed) == 1:
            return [task(item) for item in listed]
        return list(self._pool.map(task, listed))
