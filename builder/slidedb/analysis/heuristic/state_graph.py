"""The states that a search has met, by number, with the moves between them and their estimates.

A state's moves are worked out once, and its estimate asked for once, however many searches pass.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.moves import MoveLists
from slidedb.puzzle.rules import Puzzle
from slidedb.puzzle.space import TooManyStatesError

_BATCH = 1 << 14


class StateGraph:
    """It starts as one board, which is state 0, and grows as states are opened.

    Boards are kept as their keys spell them, so that an estimate depends on the state alone.
    """

    def __init__(
        self, puzzle: Puzzle, board: Array, estimate: Callable[[Array], Array], limit: int
    ) -> None:
        self._puzzle, self._walker, self._estimate = puzzle, puzzle.walker(), estimate
        self.limit = limit
        self._numbers: dict[object, int] = defaultdict(count().__next__)  # by tag
        self._numbers[self._tags(board[None])[0]]
        # By state. The system gives these their memory only as they fill.
        self._boards = np.zeros((limit, len(board)), board.dtype)
        self._estimates = np.zeros(limit)
        self._are_goals, self._are_open = np.zeros(limit, bool), np.zeros(limit, bool)
        self._first_moves, self._move_counts = np.zeros(limit, np.intp), np.zeros(limit, np.int32)
        self._ends = np.zeros(_BATCH, np.int32)  # by move
        self.states = self._moves = self._estimated = 0
        self._add(board[None])

    @property
    def are_goals(self) -> Array:
        return self._are_goals[: self.states]

    @property
    def estimates(self) -> Array:
        """By state. Those that are new are asked for now."""
        for some in _batches(self._estimated, self.states):
            self._estimates[some] = self._estimate(self._boards[some])
        self._estimated = self.states
        return self._estimates[: self.states]

    def numbers(self, boards: Array) -> Array:
        """Each board's state, or -1 if it has not been met."""
        return np.array([self._numbers.get(tag, -1) for tag in self._tags(boards)])

    def open(self, states: Array) -> None:
        """Work out their moves, and add the states that those lead to."""
        new = states[~self._are_open[states]]
        for some in _batches(0, len(new)):
            self._open(new[some])

    def open_all(self) -> None:
        """Grow into the whole of the first board's island."""
        opened = 0
        while opened < self.states:
            opened, latest = self.states, np.arange(opened, self.states)
            self.open(latest)

    def moves(self, states: Array) -> tuple[Array, Array]:
        """How many moves each has, and where they all lead. Only an open state has any."""
        counts = self._move_counts[states]
        shifts = self._first_moves[states] - (counts.cumsum() - counts)
        places = shifts.repeat(counts)
        places += np.arange(len(places))
        return counts, self._ends.take(places).astype(np.intp)

    def steepest_move(self) -> float:
        """The most that one move changes the estimate. Any move can be undone, so also lowers."""
        estimates, steepest = self.estimates, 0.0
        for some in _batches(0, self.states):
            counts, ends = self.moves(np.arange(some.start, some.stop))
            changes = estimates[some].repeat(counts) - estimates[ends]
            steepest = abs(changes).max(initial=steepest)
        return steepest

    def _open(self, states: Array) -> None:
        boards = self._boards[states]
        starts, codes, tags = self._walker.links(self._walker.states(boards))
        ends = np.fromiter(map(self._numbers.__getitem__, tags.tolist()), np.int32, len(tags))
        if len(self._numbers) > self.limit:
            raise TooManyStatesError
        # Numbers are given in order, so a state is new where the highest so far goes up.
        highest = np.maximum.accumulate(np.append(self.states - 1, ends))
        is_new = np.diff(highest) > 0
        if is_new.any():
            self._add(self._puzzle.play(boards[starts[is_new]], MoveLists.singly(codes[is_new])))

        counts = np.bincount(starts, minlength=len(states))
        self._first_moves[states] = self._moves + counts.cumsum() - counts
        self._move_counts[states] = counts
        self._are_open[states] = True
        moves = self._moves + len(ends)
        if moves > len(self._ends):
            self._ends = np.pad(self._ends, (0, moves))
        self._ends[self._moves : moves] = ends
        self._moves = moves

    def _add(self, boards: Array) -> None:
        new = slice(self.states, self.states + len(boards))
        self._boards[new] = self._puzzle.boards_of_keys(self._puzzle.keys(boards))
        self._are_goals[new] = self._puzzle.are_goals(boards)
        self.states = new.stop

    def _tags(self, boards: Array) -> list[object]:
        tags: list[object] = self._walker.tags(self._walker.states(boards)).tolist()
        return tags


def _batches(start: int, stop: int) -> Iterator[slice]:
    return (slice(at, min(at + _BATCH, stop)) for at in range(start, stop, _BATCH))
