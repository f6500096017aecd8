"""An answer that lists the boards on the way, and not the moves."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from slidedb.errors import InputError
from slidedb.notation.answer_text import marked_text
from slidedb.notation.leftovers import Leftovers
from slidedb.notation.move_text import PLAIN_TILES, move_towards
from slidedb.puzzle.board import Size
from slidedb.puzzle.one_blank import OneBlankPuzzle, move_code, route, slide
from slidedb.puzzle.rules import Puzzle

Cells = list[int]

_LABEL = re.compile(r"\A\s*+(?:answer|solution|path|boards|states)\W{0,2}:")
# The number of a board in a list.
_MARK = re.compile(
    r"^[ *#]*+(?:(?:step|move|state|board) ?[0-9]++[.):]?|[0-9]++[.):](?![0-9]))\**", re.MULTILINE
)
_DIGIT = re.compile("[0-9#=?]")
_BLANK = re.compile(r"\b(?:none|null)\b")
_AS_JSON = str.maketrans("()'", '[]"')
# What may set the boards apart: an empty line or an arrow, a line's end, a comma, a space.
_BETWEEN = tuple(map(re.compile, (r"\n *+\n|[-=]>|[→↓]", r"\n", r"[,;]", r"\s")))


def listed_boards(value: Any, size: Size, read: Callable[[Any], Cells]) -> list[Cells] | None:
    """The boards, if the answer holds nothing else. `read` raises for what is not one."""
    for items in _ways_to_list(value, size):
        with suppress(InputError):
            return [read(item) for item in items]
    return None


def block_boards(answer: str) -> list[str] | None:
    """The boards of blocks or cars in a text, whose marks must keep their case."""
    boards = [word for word in re.split(r"""[\s,;\[\]"']++|->|→""", answer) if word]
    return boards if len(boards) > 1 else None  # one alone may only repeat the goal


def follow_boards(
    start: Cells, puzzle: Puzzle, boards: list[Cells]
) -> tuple[list[int], str | None]:
    """The code of the move to each board in turn, up to one that no move leads to, and why not."""
    if isinstance(puzzle, OneBlankPuzzle):  # a run may be listed in any metric
        find = partial(_blank_code, puzzle)
    else:
        find = partial(_any_code, puzzle)
    cells = start
    codes: list[int] = []
    for number, board in enumerate(boards, 1):
        if number == 1 and board == start:
            continue
        code = find(cells, board)
        if code is None:
            return codes, f"no move leads to board {number} of the list"
        codes.append(code)
        cells = board
    return codes, None


def _blank_code(puzzle: OneBlankPuzzle, before: Cells, after: Cells) -> int | None:
    size, blank = puzzle.size, before.index(0)
    move = move_towards(size, blank, after.index(0)) if 0 in after else None
    if move is None or puzzle.walls.intersection(route(size, blank, move) or ()):
        return None
    cells = list(before)
    slide(cells, size, blank, move)
    return move_code(move) if cells == after else None


def _any_code(puzzle: Puzzle, before: Cells, after: Cells) -> int | None:
    steps = puzzle.steps(np.array([before], np.uint8))
    codes = steps.codes[(steps.boards == after).all(axis=1)]
    return int(codes[0]) if len(codes) else None


def _ways_to_list(value: Any, size: Size) -> Iterator[Sequence[Any]]:
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, dict):
        value = value.get("moves")
    if isinstance(value, list | tuple):
        if value and not any(_is_too_short(item, size) for item in value):
            yield value
    elif isinstance(value, str) and _has_digits_for_a_board(value, size):
        yield from _ways_to_split(value, size)


def _has_digits_for_a_board(text: str, size: Size) -> bool:
    return not PLAIN_TILES.fullmatch(text) and len(_DIGIT.findall(text)) >= size.cells - 1


def _is_too_short(item: Any, size: Size) -> bool:
    """Whether it is a move or a tile, which spares most answers the board reader."""
    return isinstance(item, str | int | float) and len(str(item)) < size.cells


def _ways_to_split(answer: str, size: Size) -> Iterator[Sequence[Any]]:
    try:
        text, outside = marked_text(answer)
        Leftovers((), None).check_after(outside, is_final=True)
    except InputError:
        return
    text = _BLANK.sub("0", _MARK.sub("\n", _LABEL.sub("", text))).replace("```", "")
    with suppress(ValueError, RecursionError):
        listed = json.loads(text.translate(_AS_JSON))
        if isinstance(listed, list | dict):
            yield from _ways_to_list(listed, size)
    if re.search("[g-wyz]", text):  # words could be moves, which a board's caption would hide
        return
    lines = text.strip().splitlines()
    rows = [line for line in lines if line.strip()]
    grids = ["\n".join(rows[at : at + size.rows]) for at in range(0, len(rows), size.rows)]
    for items in (*(between.split(text) for between in _BETWEEN), grids):
        boards = [item.strip() for item in items if item.strip()]
        if len(boards) > 1:  # one alone may only repeat the goal
            yield boards
