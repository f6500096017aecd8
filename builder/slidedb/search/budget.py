"""How a complete search is cut into shards, and which of its sets stay in memory."""

from dataclasses import dataclass, replace
from math import comb, perm

from slidedb.puzzle.definition import Puzzle
from slidedb.search.packing import Packing
from slidedb.search.rounds import SEEN, SIDEWAYS, plane_bits, plane_name
from slidedb.search.sharding import most_fixed

SMALL_CELLS = 10  # up to here Python itself outweighs the job, so a budget counts only the sets
_PROCESS_BYTES = 110_000_000
_WRITER_BYTES = 25_000_000  # for each thread
_PAGE_BYTES = 40_000  # for each of the pages that blocks share
MOST_PAGE_BYTES = 200_000_000
_LARGEST_SHARD = 100_000_000
_MOST_SHARDS = 50_000
_EVERY_SET = 99  # more than there are, however deep the search goes


def likely_depth(puzzle: Puzzle) -> int:
    """A fit to the known sizes, within a tenth."""
    short, long = sorted((puzzle.size.rows, puzzle.size.cols))
    return round(puzzle.size.cells * (long + short / 5) * (1 if puzzle.metric == "single" else 0.6))


@dataclass(frozen=True)
class Budget:
    """One way to run a search. Memory is for one process, which runs `threads` tasks at once."""

    puzzle: Puzzle
    labels: bool
    threads: int
    fixed: int  # the tiles that the states of a shard share
    kept: int  # how many of `names` stay in memory

    @classmethod
    def within(
        cls, memory: int, puzzle: Puzzle, labels: bool, threads: int, cluster_threads: int = 0
    ) -> "Budget":
        """The fastest that fits, or else the smallest. On a cluster, every set is on disk."""
        whole = cls(puzzle, labels, threads, 0, _EVERY_SET)
        if not cluster_threads and whole.memory <= memory:
            return whole
        options = [
            cls(puzzle, labels, at_once, fixed, 0)
            for at_once in ([threads] if cluster_threads else range(threads, 0, -1))
            for fixed in range(most_fixed(puzzle.size) + 1)
            if perm(puzzle.size.cells - 1, fixed) <= _MOST_SHARDS
        ]
        fitting = [option for option in options if option.memory <= memory]
        # Few shards waste the least, so long as each is small and every thread has some.
        enough = max(threads, cluster_threads) + 1
        best = min(
            fitting,
            key=lambda option: (
                -option.threads,
                option.shards < enough,
                option.shard_bytes > _LARGEST_SHARD,
            ),
            default=min(options, key=lambda option: option.memory),
        )
        if cluster_threads:
            return best
        held = (replace(best, kept=kept) for kept in range(len(best.names), 0, -1))
        return next((option for option in held if option.memory <= memory), best)

    @property
    def names(self) -> list[str]:
        """The sets, those that change most often first."""
        bits = plane_bits(self.puzzle, likely_depth(self.puzzle)) if self.labels else ()
        return [SEEN, *[SIDEWAYS] * (self.puzzle.metric == "multi"), *map(plane_name, bits)]

    @property
    def kept_names(self) -> list[str]:
        """With the planes that only a deeper search than is likely would need."""
        every = [*self.names, *map(plane_name, range(1, 8))]
        return every if self.is_in_memory else self.names[: self.kept]

    @property
    def is_in_memory(self) -> bool:
        return self.kept == _EVERY_SET

    @property
    def shards(self) -> int:
        return perm(self.puzzle.size.cells - 1, self.fixed)

    @property
    def shard_bytes(self) -> int:
        return self.puzzle.size.cells * Packing(self.puzzle.size, self.fixed).cell_bytes

    @property
    def set_bytes(self) -> int:
        return self.shards * self.shard_bytes

    @property
    def labels_bytes(self) -> int:
        """One shard's."""
        return (likely_depth(self.puzzle).bit_length() + len(self.puzzle.moves)) * self.shard_bytes

    @property
    def held_bytes(self) -> int:
        return min(self.kept, len(self.names)) * self.set_bytes

    @property
    def memory(self) -> int:
        size, packing = self.puzzle.size, Packing(self.puzzle.size, self.fixed)
        tables = packing.table_bytes() + size.cols * packing.cell_bytes
        if self.is_in_memory:  # all threads share one task
            tasks, searching = 1, self.held_bytes + tables
        else:
            tasks = self.threads
            searching = self.held_bytes + tasks * (2 * tables + 3 * self.shard_bytes)
        planes = max(0, self.held_bytes - self.set_bytes)  # `seen` has gone by then
        writing = planes + tasks * (self.labels_bytes + self.shard_bytes + 2 * tables)
        if size.cells <= SMALL_CELLS:
            return max(searching, writing * self.labels)
        pages = min(2 * comb(size.cells, 9) * _PAGE_BYTES, MOST_PAGE_BYTES)
        writing += self.threads * _WRITER_BYTES + pages
        return _PROCESS_BYTES + max(searching, writing * self.labels)

    @property
    def scratch(self) -> int:
        """The disk that the search needs. While a checkpoint is made, the last is still there."""
        spare = 1 if self.puzzle.metric == "single" else 3
        return 0 if self.is_in_memory else (len(self.names) + spare) * self.set_bytes
