"""Pattern databases: built once, kept in the cache folder, and held in memory while in use."""

import math
from collections.abc import Callable
from concurrent.futures import CancelledError
from itertools import count

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.runtime.machine import free_memory, require_room
from slidedb.runtime.memo import Memo
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers
from slidedb.solver import cache_folder
from slidedb.solver.compiling import compiled
from slidedb.solver.kernels import UNREACHED, Flood, expand_layer
from slidedb.solver.patterns import Pattern

_FORMAT = 1  # raise it when the bytes of a table change their meaning
_SLICE = 1 << 18
_BUILD_BYTES_PER_PLACEMENT = 10

_in_memory = Memo(8)


def joined_tables(patterns: tuple[Pattern, ...], threads: int, progress: Progress) -> Array:
    """The patterns' tables, end to end. Those that the cache lacks are built."""

    def join() -> Array:
        tables = {pattern: _load(pattern) for pattern in patterns}
        if missing := [pattern for pattern, table in tables.items() if table is None]:
            tables.update(zip(missing, _build_all(missing, threads, progress), strict=True))
        joined: Array = np.concatenate(list(tables.values()))
        return joined

    return _in_memory.get(patterns, join)


def held_tables(patterns: tuple[Pattern, ...]) -> Array | None:
    held: Array | None = _in_memory.peek(patterns)
    return held


def build_table(pattern: Pattern, on_reached: Callable[[int], None]) -> Array:
    """For each placement, the fewest moves of the pattern's tiles that bring them all home."""
    size, length = pattern.size, pattern.placements
    flood = Flood(
        table=np.full(length, UNREACHED, np.uint8),
        due=np.full(length, UNREACHED, np.uint8),
        blanks=np.zeros(length, np.int64),
        places=np.zeros(len(pattern.homes), np.int64),
    )
    goal = int(np.dot(pattern.homes, pattern.strides))
    ends = set(range(size.cells)) - set(pattern.homes) if pattern.blank is None else {pattern.blank}
    flood.table[goal] = flood.due[goal] = 0
    flood.blanks[goal] = sum(1 << cell for cell in ends)
    expand, reached = compiled(expand_layer, flood, 0, 0, 0, (0, 0)), 0
    for depth in count():
        expanded = 0
        for start in range(0, length, _SLICE):
            stop = min(start + _SLICE, length)
            expanded += expand(flood, size.rows, size.cols, depth, (start, stop))
            reached += int(np.count_nonzero(flood.table[start:stop] == depth))
            on_reached(reached)
        if not expanded:
            break
    return flood.table


def _build_all(patterns: list[Pattern], threads: int, progress: Progress) -> list[Array]:
    task = f"Building the {patterns[0].size} pattern databases"
    needed = _BUILD_BYTES_PER_PLACEMENT * max(pattern.placements for pattern in patterns)
    free = free_memory()
    require_room(task, "memory", needed, free)
    total = sum(math.perm(pattern.size.cells, len(pattern.homes)) for pattern in patterns)
    reached = dict.fromkeys(patterns, 0)

    def build(pattern: Pattern) -> Array:
        def on_reached(placements: int) -> None:
            if workers.stopping.is_set():
                raise CancelledError
            reached[pattern] = placements
            progress(task, sum(reached.values()), total)

        table = build_table(pattern, on_reached)
        cache_folder.store(_name(pattern), table.data)
        return table

    with Workers(min(threads, free // needed)) as workers:
        tables = workers.run(build, patterns)
    progress(task, total, total)
    return tables


def _load(pattern: Pattern) -> Array | None:
    content = cache_folder.load(_name(pattern))
    if content is None or len(content) != pattern.placements:
        return None
    return np.frombuffer(content, np.uint8)


def _name(pattern: Pattern) -> str:
    blank = "" if pattern.blank is None else f"-blank{pattern.blank}"
    return f"{pattern.size}-{'-'.join(map(str, pattern.homes))}{blank}.v{_FORMAT}.pdb"
