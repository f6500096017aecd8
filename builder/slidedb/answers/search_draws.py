"""Exactly uniform boards at chosen distances, with no table: by drawing, and rejecting.

Near the goal, draw a walk, and keep its end only if the walk, undone, is that board's first
shortest path. Each board has one such walk. Far from the goal, shuffle, and keep a board if its
distance is wanted. Which boards come out depends on the seed and on true distances alone, so it is
the same for any solver, table or number of threads. The rule that picks the method must not change.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slidedb.answers.oracle import Oracle
from slidedb.errors import InputError, SolveTimeoutError
from slidedb.puzzle.arrays import Array, random_source, stack
from slidedb.puzzle.board import cell_colours
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.classic.shuffles import WalkDraws, count_walks, uniform_boards
from slidedb.puzzle.one_blank import blanks, undone
from slidedb.runtime.progress import Progress
from slidedb.wording import offline, online, option

FARTHEST = 200
_STATES_PER_WALK = 8  # a shuffle is that much cheaper to reject
_ROUND_SECONDS = 0.5
_FIRST_ROUND, _LARGEST_ROUND = 2, 1 << 16


_Draw = Callable[[int, list[int]], tuple[Array, Array]]


class Quota(NamedTuple):
    """Some distances, and how many boards they are to give together."""

    distances: tuple[int, ...]
    boards: int


@dataclass
class SearchDraws:
    """One sample in the making: its seed's stream, and the boards that each quota has so far."""

    oracle: Oracle
    puzzle: ClassicPuzzle
    source: np.random.PCG64
    patience: float  # the seconds that may pass with no new board
    progress: Progress

    def boards(self, quotas: Sequence[Quota]) -> Array:
        """Each quota's boards in turn. They do not depend on the other quotas."""
        seed = int(self.source.random_raw()) * (FARTHEST + 1)
        self._found: dict[Quota, dict[bytes, None]] = {quota: {} for quota in quotas}
        far = [quota for quota in quotas if not self._is_near(quota.distances)]
        self._fill(far, self._shuffles())
        for quota in (quota for quota in quotas if quota not in far):
            self._fill(
                [quota], self._walks(quota.distances, random_source(seed + quota.distances[-1]))
            )
        kept = b"".join(board for boards in self._found.values() for board in boards)
        return np.frombuffer(kept, np.uint8).reshape(-1, self.puzzle.size.cells)

    def _is_near(self, distances: Sequence[int]) -> bool:
        walks = sum(count_walks(self.puzzle, length) for length in distances)
        return walks * _STATES_PER_WALK <= self.puzzle.states

    def _fill(self, quotas: list[Quota], draw: _Draw) -> None:
        """Draw in rounds, which grow while they are quick, until every quota is met."""
        count, last_find = _FIRST_ROUND, time.monotonic()
        while short := self._short(quotas):
            started, before = time.monotonic(), self._total()
            try:
                boards, distances = draw(count, list(short))
            except SolveTimeoutError:
                raise self._out_of_reach(short) from None
            for board, distance in zip(boards, distances.tolist(), strict=True):
                quota = short.get(distance)
                if quota and len(self._found[quota]) < quota.boards:
                    self._found[quota][board.tobytes()] = None
            now = time.monotonic()
            if self._total() > before or count == _FIRST_ROUND:  # which may build pattern databases
                last_find = now
            elif now - last_find > self.patience:
                raise self._out_of_reach(short)
            count = min(2 * count if now - started < _ROUND_SECONDS else count + 1, _LARGEST_ROUND)
            self.progress("Drawing boards", self._total(), sum(n for _, n in self._found))

    def _short(self, quotas: list[Quota]) -> dict[int, Quota]:
        """By distance, the quotas that lack boards."""
        unmet = (quota for quota in quotas if len(self._found[quota]) < quota.boards)
        return {distance: quota for quota in unmet for distance in quota.distances}

    def _walks(self, lengths: Sequence[int], source: np.random.PCG64) -> _Draw:
        draws = WalkDraws(self.puzzle, lengths, source)

        def draw(count: int, _wanted: list[int]) -> tuple[Array, Array]:
            walks = draws.draw(count)
            ends = self.puzzle.play(self.puzzle.goal_boards().repeat(count, axis=0), walks)
            _, paths = self.oracle.first_paths(self.puzzle, ends, walks.counts)
            rows = np.flatnonzero(paths.counts == walks.counts)
            back, first = undone(walks.part(rows)), paths.part(rows)
            differences = np.append(0, (back.codes != first.codes).cumsum())
            rows = rows[differences[back.starts + back.counts] == differences[back.starts]]
            return ends[rows], walks.counts[rows]

        return draw

    def _shuffles(self) -> _Draw:
        goal = self.puzzle.goal
        stream, waiting = uniform_boards(goal, self.source, True), stack([], goal.size)

        def draw(count: int, wanted: list[int]) -> tuple[Array, Array]:
            nonlocal waiting
            while len(waiting) < count:
                waiting = np.concatenate([waiting, next(stream)])
            boards, waiting = waiting[:count], waiting[count:]
            ceilings = self._ceilings(boards, wanted)
            within, paths = self.oracle.first_paths(self.puzzle, boards, ceilings)
            return boards[within], paths.counts

        return draw

    def _ceilings(self, boards: Array, wanted: list[int]) -> Array:
        """The greatest wanted distance that each board could have."""
        if self.puzzle.metric == "multi":
            return np.full(len(boards), max(wanted))
        # The colour of the blank's cell tells whether the distance is odd.
        is_odd = np.take(cell_colours(self.puzzle.size, self.puzzle.goal.blank), blanks(boards))
        farthest = [max((d for d in wanted if d % 2 == odd), default=-1) for odd in (0, 1)]
        ceilings: Array = np.take(farthest, is_odd)
        return ceilings

    def _total(self) -> int:
        return sum(map(len, self._found.values()))

    def _out_of_reach(self, short: dict[int, Quota]) -> InputError:
        late = (
            f"distance {max(short)} is out of reach on {self.puzzle.size}: no new board "
            f"was found in {self.patience:g} seconds. Ask for a nearer one"
        )
        plain = f"no board at distance {max(short)} was found in time: choose a smaller distance"
        return InputError(
            online(late + offline(", or raise " + option("timeout")) + ".", player=plain)
        )
