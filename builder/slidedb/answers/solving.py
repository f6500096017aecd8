"""Shortest paths for a batch of questions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from slidedb.answers.oracle import Oracle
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
from slidedb.answers.quick_paths import quick_outcome
from slidedb.errors import InputError, SlideDBError, SolveTimeoutError
from slidedb.notation.board_columns import cells_column, stored_column
from slidedb.notation.move_columns import spell_choices, spell_moves
from slidedb.puzzle.arrays import Array, unstack
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.sequences import MoveLists, boards_along
from slidedb.runtime.columns import from_lists, from_numpy, from_texts
from slidedb.solver.optimal import Outcome
from slidedb.solver.quick import MAX_QUICK_CELLS
from slidedb.wording import option

MAX_LISTED_PATHS = 10_000

_Counted = tuple[int, tuple[tuple[str, ...], ...]]  # how many shortest paths, and the first ones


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
                f"{option('fast', True)} gives one path: drop {option('all_paths', True)}"
            )

    def __call__(self, batch: QuestionBatch) -> Iterator[Answers]:
        """The answers in order. Those above a board that needs a search do not wait for it."""
        pieces, unsolved = batch.unread(self._schema), []
        for questions in batch.groups:
            found, left = self._look_up(questions)
            pieces += found
            unsolved += [left] if len(left) else []
        known = Answers.join(pieces or [Answers.of(self._schema, np.zeros(0, int), {})])
        for searched, next_row in self._search(unsolved):
            cut = int(known.rows.searchsorted(next_row))
            yield Answers.join([known[:cut], *searched])
            known = known[cut:]
        yield known

    @property
    def _schema(self) -> pa.Schema:
        return _schema(self.all_paths, self.show, self.fast, self.extras)

    def _look_up(self, questions: Questions) -> tuple[list[Answers], Questions]:
        """What parity and tables settle, and the questions that are left for the solver."""
        pieces, puzzle, reachable = [], questions.puzzle, questions.reachable()
        if not reachable.all():
            pieces.append(self._unreachable(questions[~reachable]))
            questions = questions[reachable]
        if len(questions) and (table := self.oracle.table(puzzle)):
            held, moves = table.paths(questions.relabelled)
            boards = unstack(questions.relabelled[held], puzzle.size) if self.all_paths else []
            counted = [table.all_paths(board, MAX_LISTED_PATHS) for board in boards]
            pieces.append(self._solved(questions[held], moves, counted, moves.counts))
            questions = questions[~held]
        if len(questions) and (obstacle := self._obstacle(puzzle)):
            errors = dict.fromkeys(questions.rows.tolist(), obstacle)
            everyone = np.ones(len(questions), bool)
            pieces.append(self._answers(questions, errors, reachable=everyone))
            questions = questions[~everyone]
        return pieces, questions

    def _obstacle(self, puzzle: Puzzle) -> SlideDBError | None:
        if not self.fast:
            return self.oracle.why_no_search(puzzle)
        if puzzle.size.cells > MAX_QUICK_CELLS:
            return InputError(
                f"{puzzle.size} is too large to solve: the limit is {MAX_QUICK_CELLS} cells"
            )
        return self.oracle.wrong_dataset(puzzle)

    def _search(self, groups: list[Questions]) -> Iterator[tuple[list[Answers], float]]:
        """The solver's answers as they come, each lot with the row that it must answer next."""
        tasks = sorted(
            (int(questions.rows[place]), group, place, (board, questions.puzzle.goal))
            for group, questions in enumerate(groups)
            for place, board in enumerate(unstack(questions.relabelled, questions.size))
        )
        if not tasks:
            return
        yield [], tasks[0][0]
        done, listed = 0, MAX_LISTED_PATHS if self.all_paths else None
        lots: Iterator[list[Outcome]]
        if self.fast:
            lots = ([quick_outcome(self.oracle, t[3][0], groups[t[1]].puzzle)] for t in tasks)
        else:
            lots = self.oracle.search([task[3] for task in tasks], listed_paths=listed)
        for outcomes in lots:
            by_group: dict[int, dict[int, Outcome]] = defaultdict(dict)
            for (_, group, place, _), outcome in zip(tasks[done:], outcomes, strict=False):
                by_group[group][place] = outcome
            done += len(outcomes)
            pieces = [
                piece
                for group, found in by_group.items()
                for piece in self._searched(groups[group][np.array([*found])], [*found.values()])
            ]
            yield pieces, tasks[done][0] if done < len(tasks) else np.inf

    def _searched(self, questions: Questions, outcomes: list[Outcome]) -> Iterator[Answers]:
        solved = np.array([bool(outcome.paths) for outcome in outcomes])
        counted = [(outcome.solutions, outcome.paths) for outcome in outcomes if outcome.paths]
        moves = MoveLists.of(paths[0] for _, paths in counted)
        bounds = np.array([outcome.lower_bound for outcome in outcomes])
        yield self._solved(questions[solved], moves, counted, bounds[solved])
        late, bounds = questions[~solved], bounds[~solved]
        errors = dict(zip(late.rows.tolist(), map(SolveTimeoutError, bounds.tolist()), strict=True))
        everyone = np.ones(len(late), bool)
        yield self._answers(late, errors, reachable=everyone, lower_bound=bounds)

    def _solved(
        self, questions: Questions, moves: MoveLists, counted: list[_Counted], bounds: Array
    ) -> Answers:
        boards, size, convention = questions.boards, questions.size, questions.convention
        proven, errors = moves.counts == bounds, dict[int, SlideDBError]()
        columns = {
            "reachable": np.ones(len(questions), bool),
            "distance": from_numpy(moves.counts, proven),
            "moves": spell_moves(boards, size, moves, convention),
        }
        if self.fast:
            columns |= {"length": moves.counts, "optimal": proven, "lower_bound": bounds}
        if "optimal_moves" in self.extras:
            sure = questions[proven]
            optimal = np.zeros((len(boards), len(questions.puzzle.moves)), bool)
            optimal[proven], failed = self.oracle.optimal_moves(
                sure.puzzle, sure.relabelled, bounds[proven]
            )
            errors = {int(sure.rows[place]): error for place, error in failed.items()}
            proven &= ~np.isin(questions.rows, list(errors))
            texts = spell_choices(boards, questions.puzzle, optimal, convention)
            columns["optimal_moves"] = texts.take(from_numpy(np.arange(len(boards)), proven))
        if self.all_paths:
            listed = np.array([len(paths) for _, paths in counted], np.int64)
            every = MoveLists.of(path for _, paths in counted for path in paths)
            texts = spell_moves(boards.repeat(listed, axis=0), size, every, convention)
            columns["paths"] = from_lists(texts, listed)
            columns["solutions"] = np.array([count for count, _ in counted], np.int64)
        if self.show:
            along = stored_column(boards_along(boards, size, moves), size)
            columns["boards"] = from_lists(along, moves.counts + 1)
        return self._answers(questions, errors, **columns)

    def _unreachable(self, questions: Questions) -> Answers:
        none = np.zeros(len(questions), np.int64)
        paths = from_lists(from_texts([]), none)
        return self._answers(questions, {}, reachable=none > 0, solutions=none, paths=paths)

    def _answers(
        self, questions: Questions, errors: Mapping[int, SlideDBError], **columns: Any
    ) -> Answers:
        cells = cells_column(questions.boards) if "cells" in self.extras else None
        return questions.answers(self._schema, errors, cells=cells, **columns)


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
