"""Shortest paths for a batch of questions."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from slidedb.answers.oracle import Errors, Oracle, why_unsolved
from slidedb.answers.questions import (
    BOARD_FIELDS,
    ERROR_FIELD,
    EXTRAS,
    HOLDS_BOARDS,
    MOVE_FIELDS,
    Answers,
    QuestionBatch,
    Questions,
)
from slidedb.dataset.read.table import BEYOND_DEPTH, UNREACHABLE
from slidedb.errors import InputError, SlideDBError
from slidedb.notation.board_columns import cells_column, stored_column
from slidedb.notation.move_columns import spell_choices
from slidedb.puzzle.arrays import Array, marked, places
from slidedb.puzzle.board import Board
from slidedb.puzzle.moves import MoveLists, Paths
from slidedb.puzzle.rules import Puzzle
from slidedb.runtime.columns import from_lists, from_numpy, from_texts, only_where
from slidedb.wording import option

MAX_LISTED_PATHS = 10_000


class _Task(NamedTuple):
    """A board for the solver, and where it belongs."""

    row: int
    group: int
    place: int  # in its group
    board: Board


@dataclass(frozen=True)
class Solving:
    """`all_paths` adds the columns `solutions` and `paths`, and `show` adds `boards`.

    `fast` adds `length` and `optimal`, and `extras` names any of `EXTRAS`.
    """

    oracle: Oracle
    all_paths: bool = False
    show: bool = False
    fast: bool = False
    extras: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.fast and self.all_paths:
            raise InputError(
                option("fast", True) + " gives one path: drop " + option("all_paths", True)
            )

    def __call__(self, batch: QuestionBatch) -> Iterator[Answers]:
        """The answers in order. Those above a board that needs a search do not wait for it."""
        pieces, unsolved = batch.unread(self._schema), []
        for questions in batch.groups:
            found, left = self._look_up(questions)
            pieces += found
            if len(left):
                unsolved.append(left)
        known = Answers.join(
            pieces or [Answers.of(batch.schema(self._schema), np.zeros(0, int), {})]
        )
        for searched, next_row in self._search(unsolved):
            cut = int(known.rows.searchsorted(next_row))
            yield Answers.join([known[:cut], *searched])
            known = known[cut:]
        yield known

    @property
    def _schema(self) -> pa.Schema:
        return _schema(self.all_paths, self.show, self.fast, self.extras)

    def _look_up(self, questions: Questions) -> tuple[list[Answers], Questions]:
        """What the rules and the tables settle, and the questions that are left for the solver."""
        puzzle, boards, pieces = questions.puzzle, questions.relabelled, []
        distances, moves = self.oracle.look_up(puzzle, boards, with_paths=True)
        if (unreachable := distances == UNREACHABLE).any():
            pieces.append(self._unreachable(questions[unreachable]))
        if (held := distances >= 0).any():
            table = self.oracle.table(puzzle) if self.all_paths else None
            every = [table.all_paths(b, MAX_LISTED_PATHS) for b in boards[held]] if table else []
            moves = MoveLists(moves.codes, moves.counts[held])  # the others are empty
            pieces.append(self._solved(questions[held], moves, every, moves.counts))
        left = questions[distances == BEYOND_DEPTH]
        if len(left) and (obstacle := self.oracle.why_no_search(puzzle, self.fast)):
            errors = dict.fromkeys(range(len(left)), obstacle)
            pieces.append(self._answers(left, errors, reachable=puzzle.reachable(left.relabelled)))
            left = left[np.zeros(0, int)]
        return pieces, left

    def _search(self, groups: list[Questions]) -> Iterator[tuple[list[Answers], float]]:
        """The solver's answers as they come, each lot with the row that it must answer next."""
        tasks = sorted(
            _Task(int(questions.rows[place]), group, place, board)
            for group, questions in enumerate(groups)
            for place, board in enumerate(questions.puzzle.boards(questions.relabelled))
        )
        if not tasks:
            return
        yield [], tasks[0].row
        waiting = deque(tasks)
        for lot in self._found(tasks, [questions.puzzle for questions in groups]):
            by_group: dict[int, dict[int, Paths]] = defaultdict(dict)
            for found in lot:
                task = waiting.popleft()
                by_group[task.group][task.place] = found
            pieces: list[Answers] = []
            for group, by_place in by_group.items():
                questions = groups[group][np.array(list(by_place))]
                pieces += self._searched(questions, list(by_place.values()))
            yield pieces, waiting[0].row if waiting else np.inf

    def _found(self, tasks: list[_Task], puzzles: list[Puzzle]) -> Iterator[list[Paths]]:
        if self.fast:
            return ([self.oracle.quick_path(puzzles[task.group], task.board)] for task in tasks)
        pairs = [(puzzles[task.group], task.board) for task in tasks]
        return self.oracle.search(pairs, listed_paths=MAX_LISTED_PATHS if self.all_paths else None)

    def _searched(self, questions: Questions, found: list[Paths]) -> Iterator[Answers]:
        """Those that were solved, those that cannot be, and those whose search stopped."""
        solved = np.array([bool(paths.listed) for paths in found])
        unreachable = np.array([paths.is_unreachable for paths in found])
        bounds = np.array([paths.lower_bound for paths in found])
        if solved.any():
            every = [paths for paths in found if paths.listed]
            moves = MoveLists.of(paths.listed[0] for paths in every)
            yield self._solved(questions[solved], moves, every, bounds[solved])
        if unreachable.any():
            yield self._unreachable(questions[unreachable])
        if (stopped := ~solved & ~unreachable).any():
            late = questions[stopped]
            errors = dict(enumerate(why_unsolved(found[at]) for at in places(stopped)))
            reachable = late.puzzle.reachable(late.relabelled)
            yield self._answers(late, errors, reachable=reachable, lower_bound=bounds[stopped])

    def _solved(
        self, questions: Questions, moves: MoveLists, every: list[Paths], bounds: Array
    ) -> Answers:
        """A path is proven shortest where it is as long as its lower bound."""
        proven = moves.counts == bounds
        errors: Errors = {}
        columns = {
            "reachable": np.ones(len(questions), bool),
            "distance": from_numpy(moves.counts, proven),
            "moves": questions.spell(moves),
        }
        if self.fast:
            columns |= {"length": moves.counts, "optimal": proven, "lower_bound": bounds}
        if "optimal_moves" in self.extras:
            columns["optimal_moves"], errors = self._optimal_moves(questions, bounds, proven)
        if self.all_paths:
            listed = np.array([len(paths.listed) for paths in every], np.int64)
            lists = MoveLists.of(path for paths in every for path in paths.listed)
            texts = questions[np.arange(len(questions)).repeat(listed)].spell(lists)
            columns["paths"] = from_lists(texts, listed)
            columns["solutions"] = np.array([paths.count for paths in every], np.int64)
        if self.show:
            along = questions.puzzle.boards_along(questions.boards, moves)
            columns["boards"] = from_lists(
                stored_column(along, questions.goals[0]), moves.counts + 1
            )
        return self._answers(questions, errors, **columns)

    def _optimal_moves(
        self, questions: Questions, distances: Array, proven: Array
    ) -> tuple[pa.Array, Errors]:
        """Null where the distance is not proven, or a neighbour's cannot be."""
        sure, puzzle = np.flatnonzero(proven), questions.puzzle
        steps, failed = self.oracle.nearer(puzzle, questions.relabelled[sure], distances[sure])
        errors = {int(sure[place]): error for place, error in failed.items()}
        choices = replace(steps, rows=sure[steps.rows])
        texts = spell_choices(
            puzzle, questions.boards, choices, questions.convention, questions.numbering
        )
        return only_where(texts, proven & ~marked(errors, len(questions))), errors

    def _unreachable(self, questions: Questions) -> Answers:
        none = np.zeros(len(questions), np.int64)
        paths = from_lists(from_texts([]), none)
        return self._answers(questions, {}, reachable=none > 0, solutions=none, paths=paths)

    def _answers(
        self, questions: Questions, errors: Mapping[int, SlideDBError], **columns: Any
    ) -> Answers:
        cells = cells_column(questions.boards) if "cells" in self.extras else None
        prompts = questions.prompts() if "prompt" in self.extras else None
        return questions.answers(self._schema, errors, cells=cells, prompt=prompts, **columns)


@cache
def _schema(all_paths: bool, show: bool, fast: bool, extras: tuple[str, ...]) -> pa.Schema:
    texts = pa.list_(pa.string())
    return pa.schema(
        [
            *BOARD_FIELDS,
            ("reachable", pa.bool_()),
            ("distance", pa.int64()),
            ("moves", pa.string()),
            *MOVE_FIELDS,
            *([("solutions", pa.int64()), ("paths", texts)] if all_paths else []),
            *([pa.field("boards", texts, metadata=HOLDS_BOARDS)] if show else []),
            *([("length", pa.int64()), ("optimal", pa.bool_())] if fast else []),
            *(EXTRAS[name] for name in extras),
            ("lower_bound", pa.int64()),
            ERROR_FIELD,
        ]
    )
