"""A cache that all threads share, and that a forked child can use."""

import os
from collections.abc import Callable, Hashable
from threading import Condition
from typing import Any, TypeVar

from cachetools import LRUCache, cached

Value = TypeVar("Value")


class Memo:
    """Keeps the values used last, up to a total weight. Threads that want one load it once."""

    def __init__(self, capacity: int, weigh: Callable[[Any], int] | None = None) -> None:
        self._capacity, self._weigh = capacity, weigh
        self.clear()
        if hasattr(os, "register_at_fork"):
            # A child would wait for ever on a load that another thread of its parent had begun.
            os.register_at_fork(after_in_child=self.clear)

    def get(self, key: Hashable, load: Callable[[], Value]) -> Value:
        value: Value = self._get(key, load)
        return value

    def peek(self, key: Hashable) -> Any:
        """The value, or None if it is not kept."""
        with self._guard:
            return self._values.get(key)

    def discard(self, unwanted: Callable[[Any], bool]) -> None:
        """Drop the values whose keys are unwanted."""
        with self._guard:
            for key in list(filter(unwanted, self._values)):
                del self._values[key]

    def clear(self) -> None:
        self._values: LRUCache[Hashable, Any] = LRUCache(self._capacity, self._weigh)
        self._guard = Condition()
        remember = cached(self._values, key=lambda key, load: key, condition=self._guard)
        self._get = remember(lambda key, load: load())
