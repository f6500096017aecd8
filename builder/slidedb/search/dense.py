"""Breadth-first search over every state, one bit a state, which can resume from a checkpoint."""

import json
import shutil
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.numbering import numbers_within_cell
from slidedb.runtime.atomic import atomic_write
from slidedb.runtime.cluster import Executor
from slidedb.runtime.progress import Progress, log, silent
from slidedb.runtime.shelf import Shelf
from slidedb.runtime.threads import Workers
from slidedb.search import sparse
from slidedb.search.budget import SMALL_CELLS, Budget, likely_depth
from slidedb.search.labels import Labels
from slidedb.search.rounds import SEEN, SIDEWAYS, Rounds, plane_bits, plane_name
from slidedb.search.sharding import Sharding

CHECKPOINT = "checkpoint.json"

_LISTED_SHARE = 6000  # listing a layer with this share of all states costs about one pass
_LISTED_BYTES = 2000  # of the budget for each state of such a layer
_BYTES_PER_SECOND = 100_000_000  # of search that a checkpoint must save: a tenth of a disk's speed
_SHORT_SEARCH_SECONDS = 30  # one that is all in memory saves nothing before this


def search_in_memory(puzzle: Puzzle, labels: bool) -> Labels:
    """For a small puzzle. Without `labels`, only its layers can be used."""
    with Workers(None if puzzle.size.cells > SMALL_CELLS else 1) as workers:
        searched = puzzle if labels else upright(puzzle)
        budget = Budget.within(1 << 60, searched, labels, workers.count)
        return DenseSearch(budget, workers, None, silent).run()


class DenseSearch:
    def __init__(
        self, budget: Budget, executor: Executor, scratch: Path | None, progress: Progress
    ) -> None:
        sharding = Sharding(budget.puzzle.goal, budget.fixed)
        packing = sharding.packing
        shape = packing.size.cells, packing.blocks, packing.block_words
        self._shelf = Shelf(scratch, shape, packing.word, budget.kept_names)
        self._rounds = Rounds(budget.puzzle, sharding, self._shelf, budget.labels)
        self._budget, self._executor, self._progress = budget, executor, progress
        self._shards, self._saved_at, self._saved_depth = range(budget.shards), time.monotonic(), -1

    def run(self) -> Labels:
        states, layers = self._budget.puzzle.size.states, self._resume() or self._start()
        while sum(layers) < states:
            if self._is_due():
                self._save(layers)
            layers.append(self._next_layer(layers))
            assert layers[-1] > 0, "the search lost states"
            self._report(layers)
        if self._budget.labels and (not self._budget.is_in_memory or self._saved_depth >= 0):
            self._save(layers, is_finished=True)
        for shard in self._shards:
            self._shelf.release(SEEN, shard)
            self._shelf.release(SIDEWAYS, shard)
        self._rounds.forget_kernels()
        return Labels(self._rounds, layers)

    def _start(self) -> list[int]:
        """A pass over the bits costs the same however few are set, so small layers are listed."""
        puzzle, packing = self._budget.puzzle, self._rounds.sharding.packing
        most = min(puzzle.size.states // _LISTED_SHARE, self._budget.memory // _LISTED_BYTES)
        layers, pieces = list[int](), []
        with Workers(1) as workers:
            for runs in sparse.search(puzzle, workers):
                for run in runs:
                    for boards in run.boards(puzzle.size):
                        marks = (
                            np.full(len(boards), n, np.uint8) for n in (run.blank, run.distance)
                        )
                        pieces.append((numbers_within_cell(boards, run.blank), *marks))
                layers.append(sparse.layer_size(runs))
                if layers[-1] > most:
                    break
        numbers, blanks, distances = map(np.concatenate, zip(*pieces, strict=True))
        shards, numbers = np.divmod(numbers, packing.words * packing.tails)
        counts = np.bincount(shards, minlength=len(self._shards))
        by_shard = np.split(np.argsort(shards, kind="stable"), counts.cumsum()[:-1])
        listed = ((numbers[rows], blanks[rows], distances[rows]) for rows in by_shard)
        self._executor.run(partial(self._rounds.seed, len(layers) - 1), enumerate(listed))
        return layers

    def _next_layer(self, layers: list[int]) -> int:
        rounds, executor, depth = self._rounds, self._executor, len(layers)
        all_threads = executor if isinstance(executor, Workers) and len(self._shards) == 1 else None
        for number in range(rounds.per_layer):
            task = partial(rounds.advance, depth, number, all_threads)
            counted = sum(executor.run(task, self._shards))
            newest = rounds.version(depth, rounds.per_layer - number - 1)
            for shard in self._shards if rounds.per_layer > 1 else ():
                self._shelf.prune(SEEN, shard, [rounds.version(self._saved_depth), newest])
                self._shelf.prune(SIDEWAYS, shard, [depth])
        is_single = self._budget.puzzle.metric == "single"
        return counted - sum(layers[depth % 2 :: 2] if is_single else layers)

    def _report(self, layers: list[int]) -> None:
        puzzle, depth = self._budget.puzzle, len(layers) - 1
        if puzzle.size.cells <= SMALL_CELLS and self._budget.is_in_memory:
            return self._progress("Searching", sum(layers), puzzle.size.states)
        # Each layer takes as long as any other, so they make the better estimate.
        is_last = sum(layers) == puzzle.size.states
        likely = depth if is_last else max(likely_depth(puzzle), depth + 1)
        return self._progress(f"Searching layer {depth} of about {likely}", depth, likely)

    def _is_due(self) -> bool:
        seconds = self._budget.held_bytes / _BYTES_PER_SECOND
        if self._budget.is_in_memory:
            seconds = max(seconds, _SHORT_SEARCH_SECONDS)
        return self._shelf.folder is not None and time.monotonic() - self._saved_at >= seconds

    def _save(self, layers: list[int], is_finished: bool = False) -> None:
        shelf, depth = self._shelf, len(layers) - 1
        assert shelf.folder
        planes = list(map(plane_name, plane_bits(self._budget.puzzle, depth))) * self._budget.labels
        try:
            for shard in self._shards:
                for name in [SEEN] * (not is_finished) + planes:
                    shelf.flush(name, shard)
                    if name != SEEN and name in shelf.kept:
                        shelf.prune(name, shard, [shelf.newest(name, shard)])
            with atomic_write(shelf.folder / CHECKPOINT) as file:
                file.write(json.dumps({"fixed": self._budget.fixed, "layers": layers}).encode())
            self._saved_depth = depth
        except OSError:
            if not self._budget.is_in_memory:  # which needs no disk, and goes on without
                raise
        for shard in self._shards:
            shelf.prune(SEEN, shard, [self._rounds.version(self._saved_depth)])
        self._saved_at = time.monotonic()

    def _resume(self) -> list[int] | None:
        """The layers of a checkpoint with the same shards. Anything else is cleared away."""
        if not (folder := self._shelf.folder):
            return None
        with suppress(OSError, ValueError, KeyError, TypeError):
            saved = json.loads((folder / CHECKPOINT).read_bytes())
            if saved["fixed"] == self._budget.fixed:
                self._saved_depth = len(saved["layers"]) - 1
                log.info("Resuming the search after layer %d.", self._saved_depth)
                return list(saved["layers"])
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        return None


def upright(puzzle: Puzzle) -> Puzzle:
    """The puzzle, transposed if it is wide: the counts are the same, and tall boards pack best."""
    goal = puzzle.goal
    if goal.size.cols <= goal.size.rows:
        return puzzle
    cells = tuple(tile for column in zip(*goal.rows, strict=True) for tile in column)
    return Puzzle(Board(Size(goal.size.cols, goal.size.rows), cells), puzzle.metric)
