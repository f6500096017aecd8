"""Turning moves into boards."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from slidedb.answers.applying import apply_batch
from slidedb.answers.questions import Answers, read_questions
from slidedb.api.arguments import checked
from slidedb.api.streaming import answer_source
from slidedb.errors import InputError
from slidedb.notation.answer_text import MovesLike
from slidedb.notation.board_cells import Order
from slidedb.notation.one_board import BoardLike, SizeLike, parse_board, parse_goal, parse_size
from slidedb.notation.settings import Settings
from slidedb.puzzle.board import Board
from slidedb.puzzle.moves import Convention, Metric
from slidedb.records.column_types import as_values
from slidedb.records.read.entries import Entries
from slidedb.records.read.reading import Reading
from slidedb.records.read.sources import Source, read_source
from slidedb.runtime.progress import Progress


def apply(
    moves: MovesLike,
    board: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    goal: BoardLike | None = None,
    convention: Convention = "blank",
    reverse: bool = False,
) -> Board:
    """Where the moves lead from `board`, or else from the goal. With `reverse`, what they solve.

    Raises `InputError` for a move that cannot be read or made.

    >>> apply("L U")
    Board('1 2 3/4 0 6/7 5 8')
    """
    rows = [{"moves": moves}]
    table = apply_table(rows, board, size=size, goal=goal, convention=convention, reverse=reverse)
    (record,) = table.select(["board", "size", "error"]).to_pylist()
    if record["error"]:
        raise InputError(record["error"])
    return parse_board(record["board"], record["size"])


@checked
def apply_table(
    source: Source,
    board: BoardLike | None = None,
    *,
    size: SizeLike | None = None,
    goal: BoardLike | None = None,
    metric: Metric | None = None,
    convention: Convention = "blank",
    reverse: bool = False,
    columns: Mapping[str, str] | None = None,
    order: Order = "rows",
    stream: bool = False,
) -> Any:
    """`apply` for each row's `moves`, or each line. A row's own `board` is where it starts.

    >>> apply_table(["R R"], reverse=True).select(["board", "moves"]).to_pylist()
    [{'board': '123456078', 'moves': 'R R'}]
    """
    settings = Settings.of(size, goal, metric, convention, order=order)
    start = None if board is None else settings.read(board)[0]
    if start and reverse:
        settings = replace(settings, goal=start)
    reading = Reading.of(settings.size, columns, False, size=size, goal=goal, convention=convention)

    def start_of(own: Any, own_size: str | None, own_goal: str | None) -> Any:
        if not reverse and (own is not None and own != ""):
            return own
        try:
            shape = parse_size(own_size) if own_size else settings.size
            return start or parse_goal(own_goal or settings.goal, shape)
        except InputError:
            return settings.puzzle().goal  # the row's setting is refused when it is read

    def answer(entries: Entries, report: Progress) -> list[Answers]:
        nothing = [None] * len(entries.lines)
        given = entries.others.get("input_board"), *map(entries.settings.get, ("size", "goal"))
        starts = list(map(start_of, *(nothing if c is None else as_values(c) for c in given)))
        batch = read_questions(starts, settings, entries.settings, entries.faults)
        moves = (
            entries.boards.tolist() if isinstance(entries.boards, np.ndarray) else entries.boards
        )
        return [apply_batch(batch, moves, reverse)]

    return answer_source(
        read_source(source, replace(reading, of_moves=True)), settings, answer, stream
    )
