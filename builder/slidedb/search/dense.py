"""Breadth-first search over every state, one bit a state, which can resume from a checkpoint."""

import time
from functools import partial
from pathlib import Path

import numpy as np

from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.classic.rules import ClassicPuzzle, numbers_within_cell
from slidedb.runtime.cluster import Executor
from slidedb.runtime.progress import Progress, log, silent
from slidedb.runtime.shelf import LostScratchError, Shelf
from slidedb.runtime.threads import Workers
from slidedb.search import sparse
from slidedb.search.budget import SMALL_CELLS, Budget, likely_depth
from slidedb.search.checkpoint import Checkpoint
from slidedb.search.labels import Labels
from slidedb.search.packing import Sharding
from slidedb.search.rounds import SEEN, SIDEWAYS, Listed, Rounds, plane_bits, plane_name

_ANY_MEMORY = 1 << 60
_LISTED_SHARE = 6000  # listing a layer with this share of all states costs about one pass
_LISTED_BYTES = 2000  # of the budget for each state of such a layer
_BYTES_PER_SECOND = 100_000_000  # of search that a checkpoint must save: a tenth of a disk's speed
_SHORT_SEARCH_SECONDS = 30  # one that is all in memory saves nothing before this


def search_in_memory(puzzle: ClassicPuzzle, labels: bool) -> Labels:
    """For a small puzzle. Without `labels`, only its layers can be used."""
    searched = puzzle if labels else upright(puzzle)
    threads = None if puzzle.size.cells > SMALL_CELLS else 1
    with Workers(threads) as workers:
        budget = Budget.within(_ANY_MEMORY, searched, labels, workers.count)
        return DenseSearch(budget, workers, None, silent).run()


def upright(puzzle: ClassicPuzzle) -> ClassicPuzzle:
    """The puzzle, transposed if it is wide: the counts are the same, and tall boards pack best."""
    goal = puzzle.goal
    if goal.size.cols <= goal.size.rows:
        return puzzle
    cells = tuple(tile for column in zip(*goal.rows, strict=True) for tile in column)
    return ClassicPuzzle(Board(Size(goal.size.cols, goal.size.rows), cells), puzzle.metric)


class DenseSearch:
    """Drives the rounds, a layer at a time. With a `scratch` folder, it makes checkpoints there."""

    def __init__(
        self, budget: Budget, executor: Executor, scratch: Path | None, progress: Progress
    ) -> None:
        self._budget, self._executor, self._progress = budget, executor, progress
        self._puzzle = budget.puzzle
        self._shards = range(budget.shards)
        # A lone shard's task uses them itself.
        is_alone = budget.shards == 1
        self._all_threads = executor if isinstance(executor, Workers) and is_alone else None
        sharding = Sharding(budget.puzzle.goal, budget.fixed)
        packing = sharding.packing
        shape = packing.size.cells, packing.blocks, packing.block_words
        self._shelf = Shelf(scratch, budget.identity, shape, packing.word, budget.kept_names)
        self._rounds = Rounds(budget.puzzle, sharding, self._shelf, budget.labels)
        self._checkpoint = Checkpoint(scratch) if scratch else None
        self._saved_at = time.monotonic()
        self._saved_depth = -1  # that of the last checkpoint

    def run(self) -> Labels:
        layers = self._resume() or self._start()
        while sum(layers) < self._puzzle.states:
            if self._is_due():
                self._save(layers, [SEEN])
            layers.append(self._next_layer(layers))
            self._require_possible(layers)
            self._report(layers)
        uses_disk = not self._budget.is_in_memory or self._saved_depth >= 0
        if self._budget.labels and uses_disk:
            self._save(layers, [])  # writing needs only the planes
        for shard in self._shards:
            self._shelf.release(SEEN, shard)
            self._shelf.release(SIDEWAYS, shard)
        self._rounds.forget_kernels()
        return Labels(self._rounds, layers)

    def _resume(self) -> list[int] | None:
        """The layers of a checkpoint with the same shards. Anything else is cleared away."""
        if not self._checkpoint:
            return None
        layers = self._checkpoint.read(self._budget.identity)
        if layers is None:
            if self._checkpoint.exists():
                log.info("The checkpoint is damaged, or has other shards. Searching afresh.")
            self._checkpoint.start_afresh()
            return None
        self._saved_depth = len(layers) - 1
        log.info("Resuming the search after layer %d.", self._saved_depth)
        return layers

    def _start(self) -> list[int]:
        """A pass over the bits costs the same however few are set, so small layers are listed."""
        most = min(self._puzzle.states // _LISTED_SHARE, self._budget.memory // _LISTED_BYTES)
        layers, (numbers, blanks, distances) = _first_layers(self._puzzle, most)
        packing = self._rounds.sharding.packing
        shards, numbers = np.divmod(numbers, packing.words * packing.tails)
        counts = np.bincount(shards, minlength=len(self._shards))
        by_shard = np.split(np.argsort(shards, kind="stable"), counts.cumsum()[:-1])
        listed = ((numbers[rows], blanks[rows], distances[rows]) for rows in by_shard)
        seed = partial(self._rounds.seed, len(layers) - 1, self._all_threads)
        self._executor.run(seed, enumerate(listed))
        return layers

    def _next_layer(self, layers: list[int]) -> int:
        """Find it, and return its size."""
        rounds, executor, depth = self._rounds, self._executor, len(layers)
        for number in range(rounds.per_layer):
            task = partial(rounds.advance, depth, number, self._all_threads)
            seen = sum(executor.run(task, self._shards))
            if rounds.per_layer > 1:
                self._prune_earlier_rounds(depth, number)
        if self._puzzle.metric == "single":  # only the cells of this layer's colour were counted
            return seen - sum(layers[depth % 2 :: 2])
        return seen - sum(layers)

    def _require_possible(self, layers: list[int]) -> None:
        """No layer is empty, and together they come to the known number of states."""
        if layers[-1] <= 0 or sum(layers) > self._puzzle.states:
            raise LostScratchError(
                f"the search does not add up: at layer {len(layers) - 1} it has {sum(layers):,} "
                f"of {self._puzzle.states:,} states. Run the same again to start afresh."
            )

    def _prune_earlier_rounds(self, depth: int, number: int) -> None:
        saved = self._rounds.version(self._saved_depth)
        newest = self._rounds.version_before(depth, number) + 1
        for shard in self._shards:
            self._shelf.prune(SEEN, shard, [saved, newest])
            self._shelf.prune(SIDEWAYS, shard, [depth])

    def _report(self, layers: list[int]) -> None:
        puzzle, depth = self._puzzle, len(layers) - 1
        if puzzle.size.cells <= SMALL_CELLS and self._budget.is_in_memory:
            self._progress("Searching", sum(layers), puzzle.states)
            return
        # Most layers take equally long, so they make the better estimate.
        is_last = sum(layers) == puzzle.states
        likely = depth if is_last else max(likely_depth(puzzle), depth + 1)
        self._progress(f"Searching layer {depth} of about {likely}", depth, likely)

    def _is_due(self) -> bool:
        """Whether a checkpoint would save more time than it takes."""
        if not self._checkpoint:
            return False
        seconds = self._budget.held_bytes / _BYTES_PER_SECOND
        if self._budget.is_in_memory:
            seconds = max(seconds, _SHORT_SEARCH_SECONDS)
        return time.monotonic() - self._saved_at >= seconds

    def _save(self, layers: list[int], besides_planes: list[str]) -> None:
        """Make a checkpoint. The last one's `seen` goes only once this one is made."""
        assert self._checkpoint
        depth = len(layers) - 1
        try:
            for shard in self._shards:
                for name in besides_planes:
                    self._shelf.flush(name, shard, self._rounds.unneeded_cells(depth))
                if self._budget.labels:
                    self._save_planes(shard, depth)
            self._checkpoint.write(self._budget.identity, layers)
            self._saved_depth = depth
        except OSError:
            if not self._budget.is_in_memory:  # which needs no disk, and goes on without
                raise
        for shard in self._shards:
            self._shelf.prune(SEEN, shard, [self._rounds.version(self._saved_depth)])
        self._saved_at = time.monotonic()

    def _save_planes(self, shard: int, depth: int) -> None:
        for name in map(plane_name, plane_bits(self._puzzle, depth)):
            self._shelf.flush(name, shard)
            if name in self._shelf.kept:
                self._shelf.prune(name, shard, [self._shelf.newest(name, shard)])


def _first_layers(puzzle: ClassicPuzzle, most: int) -> tuple[list[int], Listed]:
    """The sizes and the states of the layers, up to the first that has more than `most`."""
    layers, numbers, blanks, distances = [], [], [], []
    with Workers(1) as workers:
        for runs in sparse.search(puzzle, workers):
            for run in runs:
                for boards in run.boards(puzzle.size):
                    numbers.append(numbers_within_cell(boards, run.blank))
                    blanks.append(np.full(len(boards), run.blank, np.uint8))
                    distances.append(np.full(len(boards), run.distance, np.uint8))
            layers.append(sparse.layer_size(runs))
            if layers[-1] > most:
                break
    return layers, (np.concatenate(numbers), np.concatenate(blanks), np.concatenate(distances))
