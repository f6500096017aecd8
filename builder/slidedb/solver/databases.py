"""Pattern databases: built once, kept in the cache folder, and held in memory while in use."""

import math
import threading
from collections import deque
from contextlib import closing
from itertools import count

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.runtime.machine import free_memory, require_room
from slidedb.runtime.progress import Progress
from slidedb.solver import cache_folder as cache
from slidedb.solver.crew import POLL_SECONDS, Report, in_order
from slidedb.solver.kernels import UNREACHED, expand_layer
from slidedb.solver.native import compiled
from slidedb.solver.patterns import Pattern

_FORMAT = 1  # raise it when the bytes of a table change their meaning
_SLICE = 1 << 18
_BUILD_BYTES_PER_PLACEMENT = 10
_SETS_IN_MEMORY = 8
_LOADING = ("Loading pattern databases", 0, None)

_lock = threading.Lock()
_latest: deque[Report] = deque([_LOADING], 1)  # the lock holder's progress, for those who wait
_in_memory: dict[tuple[Pattern, ...], Array] = {}


def joined_tables(patterns: tuple[Pattern, ...], threads: int, progress: Progress) -> Array:
    """The patterns' tables, end to end. Those that the cache lacks are built."""
    if (joined := _in_memory.get(patterns)) is not None:
        return joined
    while not _lock.acquire(timeout=POLL_SECONDS):
        progress(*_latest[-1])
    try:
        if patterns not in _in_memory:
            tables = {pattern: _load(pattern) for pattern in patterns}
            missing = [pattern for pattern, table in tables.items() if table is None]
            if missing:
                tables.update(zip(missing, _build_all(missing, threads, progress), strict=True))
            _in_memory[patterns] = np.concatenate(list(tables.values()))
            if len(_in_memory) > _SETS_IN_MEMORY:
                del _in_memory[next(iter(_in_memory))]
        return _in_memory[patterns]
    finally:
        _latest.append(_LOADING)
        _lock.release()


def build_table(pattern: Pattern, progress: Progress) -> Array:
    """For each placement, the fewest moves of the pattern's tiles that bring them all home."""
    expand, size, length = compiled(expand_layer), pattern.size, pattern.placements
    table, due = np.full(length, UNREACHED, np.uint8), np.full(length, UNREACHED, np.uint8)
    blanks, places = np.zeros(length, np.int64), np.zeros(len(pattern.homes), np.int64)
    goal = int(np.dot(pattern.homes, pattern.strides))
    ends = set(range(size.cells)) - set(pattern.homes) if pattern.blank is None else {pattern.blank}
    table[goal] = due[goal] = 0
    blanks[goal] = sum(1 << cell for cell in ends)
    shape, reached = (len(places), size.rows, size.cols), 0
    for depth in count():
        expanded = 0
        for start in range(0, length, _SLICE):
            stop = min(start + _SLICE, length)
            expanded += expand(table, due, blanks, places, *shape, depth, start, stop)
            reached += int(np.count_nonzero(table[start:stop] == depth))
            progress(_name(pattern), reached, None)
        if not expanded:
            break
    return table


def _build_all(patterns: list[Pattern], threads: int, progress: Progress) -> list[Array]:
    task = f"Building the {patterns[0].size} pattern databases"
    needed = _BUILD_BYTES_PER_PLACEMENT * max(pattern.placements for pattern in patterns)
    free = free_memory()
    require_room(task, "memory", needed, free)
    total = sum(math.perm(pattern.size.cells, len(pattern.homes)) for pattern in patterns)
    reached = dict.fromkeys(patterns, 0)

    def build(pattern: Pattern, report: Progress) -> Array:
        def add_up(_task: str, done: int, _total: int | None) -> None:
            reached[pattern] = done
            _latest.append((task, sum(reached.values()), total))
            report(*_latest[-1])

        table = build_table(pattern, add_up)
        cache.store(_name(pattern), table.data)
        return table

    progress(task, 0, total)
    with closing(in_order(build, patterns, min(threads, free // needed), progress)) as built:
        tables = list(built)
    progress(task, total, total)
    return tables


def _load(pattern: Pattern) -> Array | None:
    content = cache.load(_name(pattern))
    if content is None or len(content) != pattern.placements:
        return None
    return np.frombuffer(content, np.uint8)


def _name(pattern: Pattern) -> str:
    blank = "" if pattern.blank is None else f"-blank{pattern.blank}"
    return f"{pattern.size}-{'-'.join(map(str, pattern.homes))}{blank}.v{_FORMAT}.pdb"
