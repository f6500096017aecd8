"""Shortest paths for a batch of questions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import (
    BOARD_FIELDS,
    ERROR_FIELD,
    HOLDS_BOARDS,
    MOVE_FIELDS,
    Answers,
    QuestionBatch,
    Questions,
)
from slidedb.errors import SolveTimeoutError
from slidedb.notation.board_columns import stored_column
from slidedb.notation.move_columns import spell_moves
from slidedb.puzzle.arrays import unstack
from slidedb.puzzle.sequences import MoveLists, boards_along
from slidedb.runtime.columns import from_lists, from_texts
from slidedb.solver.optimal import Outcome

MAX_LISTED_PATHS = 10_000

_Counted = tuple[int, tuple[tuple[str, ...], ...]]  # how many shortest paths, and the first ones


@dataclass(frozen=True)
class Solving:
    """`all_paths` adds the columns `solutions` and `paths`, and `show` adds `boards`."""

    oracle: Oracle
    all_paths: bool = False
    show: bool = False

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
        return _schema(self.all_paths, self.show)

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
            pieces.append(self._solved(questions[held], moves, counted))
            questions = questions[~held]
        if len(questions) and (obstacle := self.oracle.why_no_search(puzzle)):
            errors = dict.fromkeys(questions.rows.tolist(), obstacle)
            everyone = np.ones(len(questions), bool)
            pieces.append(questions.answers(self._schema, errors, reachable=everyone))
            questions = questions[~everyone]
        return pieces, questions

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
        for outcomes in self.oracle.search([task[3] for task in tasks], listed):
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
        yield self._solved(questions[solved], moves, counted)
        late, bounds = questions[~solved], np.array([o.lower_bound for o in outcomes])[~solved]
        errors = dict(zip(late.rows.tolist(), map(SolveTimeoutError, bounds.tolist()), strict=True))
        everyone = np.ones(len(late), bool)
        yield late.answers(self._schema, errors, reachable=everyone, lower_bound=bounds)

    def _solved(self, questions: Questions, moves: MoveLists, counted: list[_Counted]) -> Answers:
        boards, size, convention = questions.boards, questions.size, questions.convention
        columns = {
            "reachable": np.ones(len(questions), bool),
            "distance": moves.counts,
            "moves": spell_moves(boards, size, moves, convention),
        }
        if self.all_paths:
            listed = np.array([len(paths) for _, paths in counted], np.int64)
            every = MoveLists.of(path for _, paths in counted for path in paths)
            texts = spell_moves(boards.repeat(listed, axis=0), size, every, convention)
            columns["paths"] = from_lists(texts, listed)
            columns["solutions"] = np.array([count for count, _ in counted], np.int64)
        if self.show:
            along = stored_column(boards_along(boards, size, moves), size)
            columns["boards"] = from_lists(along, moves.counts + 1)
        return questions.answers(self._schema, **columns)

    def _unreachable(self, questions: Questions) -> Answers:
        none = np.zeros(len(questions), np.int64)
        paths = from_lists(from_texts([]), none)
        return questions.answers(self._schema, reachable=none > 0, solutions=none, paths=paths)


@cache
def _schema(all_paths: bool, show: bool) -> pa.Schema:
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
            ("lower_bound", pa.int64()),
            ERROR_FIELD,
        ]
    )
