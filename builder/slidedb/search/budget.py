"""How a complete search is cut into shards, and which of its sets stay in memory."""

from dataclasses import dataclass, replace
from math import comb, perm

from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.search.bitsets import scratch_bytes
from slidedb.search.packing import Packing, most_fixed
from slidedb.search.rounds import SEEN, SIDEWAYS, plane_bits, plane_name

SMALL_CELLS = 10  # up to here Python itself outweighs the job, so a budget counts only the sets
_PROCESS_BYTES = 110_000_000
_WRITER_BYTES = 25_000_000  # for each thread
_PAGE_BYTES = 40_000  # for each of the pages that blocks share
MOST_PAGE_BYTES = 200_000_000
_LARGEST_SHARD = 100_000_000
_MOST_SHARDS = 50_000
_EVERY_SET = 99  # more than there are, however deep the search goes


def likely_depth(puzzle: ClassicPuzzle) -> int:
    """A fit to the known sizes, within a tenth."""
    short, long = sorted((puzzle.size.rows, puzzle.size.cols))
    depth = puzzle.size.cells * (long + short / 5)
    return round(depth if puzzle.metric == "single" else depth * 0.6)


@dataclass(frozen=True)
class Budget:
    """One way to run a search. Memory is for one process, which runs `threads` tasks at once."""

    puzzle: ClassicPuzzle
    labels: bool
    threads: int
    fixed: int  # the tiles that the states of a shard share
    kept: int  # how many of `names` stay in memory

    @classmethod
    def within(
        cls,
        memory: int,
        puzzle: ClassicPuzzle,
        labels: bool,
        threads: int,
        cluster_threads: int = 0,
    ) -> "Budget":
        """The fastest that fits, or else the smallest. On a cluster, every set is on disk."""
        whole = cls(puzzle, labels, threads, fixed=0, kept=_EVERY_SET)
        if not cluster_threads and whole.memory <= memory:
            return whole
        thread_counts = [threads] if cluster_threads else range(threads, 0, -1)
        on_disk = [
            cls(puzzle, labels, at_once, fixed, kept=0)
            for at_once in thread_counts
            for fixed in range(most_fixed(puzzle.size) + 1)
            if perm(puzzle.size.cells - 1, fixed) <= _MOST_SHARDS
        ]
        fitting = [budget for budget in on_disk if budget.memory <= memory]
        if not fitting:
            return min(on_disk, key=lambda budget: budget.memory)

        def drawbacks(budget: Budget) -> tuple[int, bool, bool]:
            leaves_threads_idle = budget.shards <= max(threads, cluster_threads)
            return -budget.threads, leaves_threads_idle, budget.shard_bytes > _LARGEST_SHARD

        # Of equals the first wins, which has the fewest shards and so wastes the least.
        best = min(fitting, key=drawbacks)
        return best if cluster_threads else best._keeping_most(memory)

    def _keeping_most(self, memory: int) -> "Budget":
        """The same, with as many sets in memory as fit."""
        for kept in range(len(self.names), 0, -1):
            budget = replace(self, kept=kept)
            if budget.memory <= memory:
                return budget
        return self

    @property
    def identity(self) -> str:
        """All that decides what the sets hold. Searches that agree on it can use the same files."""
        puzzle = self.puzzle
        return f"{puzzle.size} {puzzle.goal.key} {puzzle.metric} {self.labels} {self.fixed}"

    @property
    def names(self) -> list[str]:
        """The sets, those that change most often first."""
        names = [SEEN]
        if self.puzzle.metric == "multi":
            names.append(SIDEWAYS)
        if self.labels:
            names += map(plane_name, plane_bits(self.puzzle, likely_depth(self.puzzle)))
        return names

    @property
    def kept_names(self) -> list[str]:
        """Where all are kept, that includes planes that only an unlikely depth would need."""
        if self.is_in_memory:
            return [*self.names, *map(plane_name, range(1, 8))]
        return self.names[: self.kept]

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
        """The peak, of searching and then of writing."""
        peak = self._searching_bytes()
        if self.labels:
            peak = max(peak, self._writing_bytes())
        return peak if self.puzzle.size.cells <= SMALL_CELLS else _PROCESS_BYTES + peak

    @property
    def scratch(self) -> int:
        """The disk that the search needs. While a checkpoint is made, the last is still there."""
        if self.is_in_memory:
            return 0
        spare = 1 if self.puzzle.metric == "single" else 3
        return (len(self.names) + spare) * self.set_bytes

    def _searching_bytes(self) -> int:
        if self.is_in_memory:  # all threads share one task
            scratch = scratch_bytes(Packing(self.puzzle.size), self.threads)
            return self.held_bytes + self._table_bytes() + scratch
        return self.held_bytes + self.threads * (2 * self._table_bytes() + 3 * self.shard_bytes)

    def _writing_bytes(self) -> int:
        planes = max(0, self.held_bytes - self.set_bytes)  # `seen` has gone by then
        tasks = 1 if self.is_in_memory else self.threads
        labelling = tasks * (self.labels_bytes + self.shard_bytes + 2 * self._table_bytes())
        cells = self.puzzle.size.cells
        if cells <= SMALL_CELLS:
            return planes + labelling
        pages = min(2 * comb(cells, 9) * _PAGE_BYTES, MOST_PAGE_BYTES)
        return planes + labelling + self.threads * _WRITER_BYTES + pages

    def _table_bytes(self) -> int:
        """What one `BitSets` holds."""
        packing = Packing(self.puzzle.size, self.fixed)
        return packing.table_bytes() + self.puzzle.size.cols * packing.cell_bytes
