"""A batch of episodes, with the exact distance and the optimal actions of each board."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np

from slidedb.answers.oracle import Oracle, raise_first
from slidedb.answers.sample_options import PATIENCE_SECONDS, DistanceLike
from slidedb.api.arguments import checked
from slidedb.api.request import Request
from slidedb.dataset.read.table import UNREACHABLE
from slidedb.dataset.spec import PathLike
from slidedb.errors import InputError, MalformedBoardError, UnreachableBoardError
from slidedb.gym.decks import Deck, Lots, deck_of
from slidedb.notation.actions import read_actions
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import choose
from slidedb.notation.values import from_tensor
from slidedb.puzzle.arrays import Array, tile_type
from slidedb.puzzle.board import Board, Rules
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.moves import Metric
from slidedb.solver.ladder import MAX_SOLVER_CELLS

Reward = Literal["sparse", "distance"]
_RESET_OPTIONS = ("distance", "board", "boards")


class Episodes:
    """What both environments are made of. Each array has a row for each episode."""

    @checked
    def __init__(
        self,
        count: int,
        *,
        size: SizeLike | None = None,
        distance: DistanceLike | None = None,
        per_distance: bool = False,
        reward: Reward = "sparse",
        goal: BoardLike | None = None,
        metric: Metric | None = None,
        rules: Rules | None = None,
        board: BoardLike | None = None,
        dataset: PathLike | None = None,
        data: PathLike | None = None,
        timeout: float | None = None,
    ) -> None:
        request = Request.of(locals())
        self._is_shaped = choose(reward, get_args(Reward), "reward") == "distance"
        self._settings, self.puzzle = request.settings, request.puzzle()
        self._like = None
        if board is not None and self._settings.rules != "tiles":
            self._like = self._settings.read(board)[0]
        self._patience = PATIENCE_SECONDS if timeout is None else timeout
        self._oracle = Oracle(request.catalog, self._patience)
        self.farthest = self._farthest_measured()
        self._per_distance, self._lots = per_distance, Lots(count)
        # As text, since the caller may go on to change its list.
        self._distance, self._deck = repr(distance), self._deck_at(distance)

        self.boards = np.zeros((count, self.puzzle.size.cells), tile_type(self.puzzle.size))
        self.distances = np.zeros(count, np.int64)
        self._optimal = np.zeros((count, len(self.puzzle.action_codes)), bool)
        self._is_stale = np.zeros(count, bool)  # whether `_optimal` is of an earlier board

    def _farthest_measured(self) -> int:
        """The greatest distance that may be stepped from. Raises if none is known exactly."""
        puzzle, oracle = self.puzzle, self._oracle
        if not isinstance(puzzle, ClassicPuzzle):
            oracle.catalog.require(puzzle, "an environment with exact distances")
        elif puzzle.size.cells > (most := MAX_SOLVER_CELLS["single"]):
            raise InputError(f"{puzzle.size} has no exact distances: the limit is {most} cells")
        table = oracle.table(puzzle, sys.maxsize)
        if table and table.depth_limit is None:
            return sys.maxsize
        if obstacle := oracle.why_no_search(puzzle):
            if table and table.depth_limit is not None:
                return table.depth_limit
            raise obstacle
        return sys.maxsize

    def _deck_at(self, distance: DistanceLike | None) -> Deck:
        return deck_of(self._oracle, self.puzzle, distance, self._per_distance, self._patience)

    def reset(self, rows: Array, seeds: Sequence[int | None], options: Mapping[str, Any]) -> None:
        """Begin these episodes anew. A distance among the options holds for later deals too."""
        for name in options:
            if name not in _RESET_OPTIONS:
                raise InputError(
                    f"reset has no option {name!r}: choose from {', '.join(_RESET_OPTIONS)}"
                )
        if "distance" in options and repr(distance := options["distance"]) != self._distance:
            self._distance, self._deck = repr(distance), self._deck_at(distance)
        for row in rows.tolist():
            if (seed := seeds[row]) is not None:
                self._lots.seed(row, seed)
                self._deck.restart()
        if options.get("boards") is not None:
            self._begin(rows, self._read(from_tensor(options["boards"]), len(self.boards))[rows])
        elif options.get("board") is not None:
            self._begin(rows, self._read([from_tensor(options["board"])], 1).repeat(len(rows), 0))
        else:
            self.deal(rows)

    def deal(self, rows: Array) -> None:
        boards, distances = self._deck.deal(self._lots.next(rows))
        if self._like:
            boards = self.puzzle.named(boards, self._like)
        self._begin(rows, boards, distances)

    def _begin(self, rows: Array, boards: Array, distances: Array | None = None) -> None:
        distances = self._measured(boards) if distances is None else distances
        self.boards[rows], self.distances[rows], self._is_stale[rows] = boards, distances, True

    def _measured(self, boards: Array) -> Array:
        """Their distances. Raises for one from which no episode can start."""
        distances, errors = self._oracle.distances(self.puzzle, boards)
        raise_first(errors)
        if distances.min() <= 0:
            (board,) = self.puzzle.boards(boards[[distances.argmin()]])
            if distances.min() == UNREACHABLE:
                raise UnreachableBoardError(f"no moves lead from {board} to the goal")
            raise InputError(f"{board} is solved already, so no episode can start there")
        return distances

    def _read(self, written: Any, count: int) -> Array:
        """Boards in any form, or observations."""
        puzzle = self.puzzle
        if isinstance(written, str) or not hasattr(written, "__len__") or len(written) != count:
            raise InputError(f"give a list of {count:,} boards, one for each environment")
        boards = np.empty((count, puzzle.size.cells), self.boards.dtype)
        for row, board in enumerate(written):
            is_numbers = isinstance(board, np.ndarray) and board.dtype.kind in "iuf"
            is_held = is_numbers and board.shape == boards.shape[1:] and puzzle.holds(board[None])
            boards[row] = board if is_held else self._parsed(board).cells
        return boards

    def _parsed(self, written: BoardLike) -> Board:
        settings = replace(self._settings, size=self.puzzle.size, goal=self.puzzle.goal)
        board, goal = settings.read(written)
        if goal != self.puzzle.goal:
            raise MalformedBoardError(f"{board} has other pieces or walls than {self.puzzle}")
        return board

    def step(self, given: Any, is_idle: Array | None = None) -> Array:
        """Make a move in each episode that is not idle, and give the rewards."""
        actions = read_actions(self.puzzle, given, len(self.boards))
        after, has_moved = self.puzzle.act(self.boards, actions)
        if is_idle is not None:
            after[is_idle] = self.boards[is_idle]
            has_moved &= ~is_idle
        is_nearer = has_moved & self._optimal_actions()[np.arange(len(actions)), actions]
        is_farther = has_moved & ~is_nearer
        if not self.puzzle.alternates:
            # A move can be undone, so a board that is not within the old distance is one past it.
            ceilings = self.distances[is_farther]
            found, errors = self._oracle.distances(self.puzzle, after[is_farther], ceilings)
            raise_first(errors)
            is_farther[is_farther] = found != ceilings
        gains = is_nearer.astype(np.int64) - is_farther
        self.boards, self.distances = after, self.distances - gains
        self._is_stale |= has_moved
        rewards: Array = gains if self._is_shaped else is_nearer & (self.distances == 0)
        return rewards.astype(np.float64)

    def info(self) -> dict[str, Array]:
        """New arrays, which the caller may keep."""
        return {
            "distance": self.distances.copy(),
            "action_mask": self.puzzle.legal_actions(self.boards).view(np.int8),
            "optimal": self._optimal_actions().copy(),
        }

    def _optimal_actions(self) -> Array:
        if not self._is_stale.any():
            return self._optimal
        table = self._oracle.table(self.puzzle)
        if table and table.depth_limit is None:
            self._optimal = table.nearer_actions(self.boards)
        else:
            rows = np.flatnonzero(self._is_stale)
            steps, errors = self._oracle.nearer(
                self.puzzle, self.boards[rows], self.distances[rows]
            )
            raise_first(errors)
            self._optimal[rows] = self.puzzle.as_actions(steps, len(rows))
        self._is_stale[:] = False
        return self._optimal
