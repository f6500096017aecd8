"""The tables behind a guide: built once, kept in the cache folder, and held while in use."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Size
from slidedb.runtime.machine import require_room, usable_memory
from slidedb.runtime.memo import Memo
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers
from slidedb.solver import cache
from slidedb.solver.walk import Guide

BUILDING = "Building"  # starts the reports of progress, by which the service knows this work

_arrays = Memo(8)  # by name, which goals that mirror each other share
_guides = Memo(32)


class Tables(ABC):
    """What can be told of some tables without having them, and how to get them."""

    NODES_PER_ENTRY: ClassVar[float]  # a search makes so many in the time that one takes to build

    size: Size

    @property
    @abstractmethod
    def name(self) -> str:
        """Of their file. It differs wherever the content does."""

    @property
    @abstractmethod
    def entries(self) -> int:
        """Roughly, as are the two sizes in memory."""

    @property
    @abstractmethod
    def bytes_held(self) -> int: ...

    @property
    @abstractmethod
    def bytes_to_build(self) -> int: ...

    @abstractmethod
    def build(self, workers: Workers, on_entries: Callable[[int], None]) -> list[Array]: ...

    @abstractmethod
    def guide(self, arrays: list[Array]) -> Guide: ...

    @property
    def held(self) -> Guide | None:
        """The guide, if this process has it already."""
        guide: Guide | None = _guides.peek(self)
        return guide

    def fetch(self, workers: Workers, progress: Progress, memory: int | None = None) -> Guide:
        """From the cache, or else built. Raises if they do not fit the memory."""
        task = f"{BUILDING} the {self.size} pattern databases"

        def load_or_build() -> list[Array]:
            room = usable_memory(memory)
            require_room(task, "memory", self.bytes_held, room)
            if arrays := cache.load(self.name):
                return arrays
            require_room(task, "memory", self.bytes_to_build, room)
            return self._built(workers, lambda done: progress(task, done, self.entries))

        return _guides.get(self, lambda: self.guide(_arrays.get(self.name, load_or_build)))

    def _built(self, workers: Workers, report: Callable[[int], None]) -> list[Array]:
        done = 0

        def on_entries(entries: int) -> None:
            nonlocal done
            done += entries
            report(min(done, self.entries))

        report(0)
        arrays = self.build(workers, on_entries)
        cache.store(self.name, arrays)
        report(self.entries)
        for array in arrays:
            array.flags.writeable = False  # like mapped ones, so that one compiled kernel serves
        return arrays


def forget_tables() -> None:
    _arrays.clear()
    _guides.clear()
