"""Exactly uniform boards at chosen distances, with no table: by drawing, and rejecting.

Near the goal, draw a walk, and keep its end only if the walk, undone, is that board's first
shortest path. Each board has one such walk. Far from the goal, shuffle, and keep a board if its
distance is wanted. Which boards come out depends on the seed and on true distances alone, so it is
the same for any solver, table or number of threads. The rule that picks the method must not change.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from slidedb.answers.oracle import Oracle
from slidedb.errors import InputError, SolveTimeoutError
from slidedb.puzzle.arrays import Array, blanks, stack
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.sequences import play
from slidedb.puzzle.shuffles import random_source, uniform_boards
from slidedb.puzzle.walk_draws import WalkDraws, count_walks
from slidedb.runtime.progress import Progress
from slidedb.wording import option

FARTHEST = 200
_STATES_PER_WALK = 8  # a shuffle is that much cheaper to reject
_ROUND_SECONDS = 0.5
_LARGEST_ROUND = 1 << 16

Quota = tuple[tuple[int, ...], int]
"""Some distances, and how many boards they are to give together."""

_Draw = Callable[[int, list[int]], tuple[Array, Array]]


@dataclass
class SearchDraws:
    oracle: Oracle
    puzzle: Puzzle
    source: np.random.PCG64
    patience: float  # the seconds that may pass with no new board
    progress: Progress

    def boards(self, quotas: Sequence[Quota]) -> Array:
        """Each quota's boards in turn. They do not depend on the other quotas."""
        seed = int(self.source.random_raw()) * (FARTHEST + 1)
        self._found: dict[Quota, dict[bytes, None]] = {quota: {} for quota in quotas}
        far = [quota for quota in quotas if not self._is_near(quota[0])]
        self._fill(far, self._shuffles())
        for quota in (quota for quota in quotas if quota not in far):
            self._fill([quota], self._walks(quota[0], random_source(seed + quota[0][-1])))
        kept = b"".join(board for boards in self._found.values() for board in boards)
        return np.frombuffer(kept, np.uint8).reshape(-1, self.puzzle.size.cells)

    def _is_near(self, distances: Sequence[int]) -> bool:
        walks = sum(count_walks(self.puzzle.goal, length) for length in distances)
        return walks * _STATES_PER_WALK <= self.puzzle.size.states

    def _fill(self, quotas: list[Quota], draw: _Draw) -> None:
        count, last_find = 2, time.monotonic()
        while short := {d: q for q in quotas if len(self._found[q]) < q[1] for d in q[0]}:
            started, before = time.monotonic(), self._total()
            try:
                boards, distances = draw(count, list(short))
            except SolveTimeoutError:
                raise self._out_of_reach(short) from None
            for board, distance in zip(boards, distances.tolist(), strict=True):
                if (quota := short.get(distance)) and len(self._found[quota]) < quota[1]:
                    self._found[quota][board.tobytes()] = None
            now = time.monotonic()
            if self._total() > before or count == 2:  # the first round may build pattern databases
                last_find = now
            elif now - last_find > self.patience:
                raise self._out_of_reach(short)
            count = min(2 * count if now - started < _ROUND_SECONDS else count + 1, _LARGEST_ROUND)
            self.progress("Drawing boards", self._total(), sum(n for _, n in self._found))

    def _walks(self, lengths: Sequence[int], source: np.random.PCG64) -> _Draw:
        goal, draws = self.puzzle.goal, WalkDraws(self.puzzle.goal, lengths, source)

        def draw(count: int, _wanted: list[int]) -> tuple[Array, Array]:
            walks = draws.draw(count)
            ends = play(stack([goal], goal.size).repeat(count, axis=0), goal.size, walks)[0]
            _, paths = self.oracle.first_paths(self.puzzle, ends, walks.counts)
            rows = np.flatnonzero(paths.counts == walks.counts)
            back, first = walks.part(rows).undone(), paths.part(rows)
            differences = np.append(0, (back.codes != first.codes).cumsum())
            rows = rows[differences[back.starts + back.counts] == differences[back.starts]]
            return ends[rows], walks.counts[rows]

        return draw

    def _shuffles(self) -> _Draw:
        goal, cols = self.puzzle.goal, self.puzzle.size.cols
        stream, waiting = uniform_boards(goal, self.source, True), stack([], goal.size)

        def draw(count: int, wanted: list[int]) -> tuple[Array, Array]:
            nonlocal waiting
            while len(waiting) < count:
                waiting = np.concatenate([waiting, next(stream)])
            boards, waiting = waiting[:count], waiting[count:]
            # The colour of the blank's cell tells whether the distance is odd.
            is_odd = (sum(np.divmod(blanks(boards), cols)) - sum(divmod(goal.blank, cols))) % 2
            farthest = [max((d for d in wanted if d % 2 == odd), default=-1) for odd in (0, 1)]
            within, paths = self.oracle.first_paths(self.puzzle, boards, np.take(farthest, is_odd))
            return boards[within], paths.counts

        return draw

    def _total(self) -> int:
        return sum(map(len, self._found.values()))

    def _out_of_reach(self, short: dict[int, Quota]) -> InputError:
        return InputError(
            f"distance {max(short)} is out of reach on {self.puzzle.size}: no new board was found "
            f"in {self.patience:g} seconds. Ask for a nearer one, or raise {option('timeout')}."
        )
