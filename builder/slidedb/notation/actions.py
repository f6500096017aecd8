"""Moves as a model gives them: places in a puzzle's list of actions, or a score for each place."""

import math
import warnings
from dataclasses import dataclass
from numbers import Integral, Real
from reprlib import repr as short_repr
from typing import Any

import numpy as np

from slidedb.errors import InputError, InputWarning, MalformedMovesError, message_of
from slidedb.notation.board_columns import Column
from slidedb.notation.settings import Settings
from slidedb.notation.values import from_tensor
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.one_blank import DIRECTIONS, OneBlankPuzzle, opposite
from slidedb.puzzle.rules import Puzzle
from slidedb.wording import function, option


def read_actions(puzzle: Puzzle, given: Any, count: int) -> Array:
    """A place for each of so many boards, from places or letters. A lone one serves them all."""
    try:
        moves = np.asarray(from_tensor(given))
    except ValueError:
        raise MalformedMovesError("the moves are not an array: give one for each board") from None
    if moves.ndim and moves.shape not in ((count,), (count, 1)):
        raise MalformedMovesError(
            f"give one move for each board: {count:,} in all, not an array of shape {moves.shape}. "
            + function("apply")
            + " makes a list of moves"
        )
    moves = moves.reshape(-1)
    places = moves if moves.dtype.kind in "iuf" else _places_of_words(puzzle, moves)
    is_place = (places >= 0) & (places < len(puzzle.action_codes))
    if places.dtype.kind == "f":
        is_place &= places == places.round()
    if not is_place.all():
        raise MalformedMovesError(_no_move(puzzle, moves.tolist()[is_place.argmin()]))
    actions = places.astype(np.intp)
    return actions if len(actions) == count else actions.repeat(count)


def _places_of_words(puzzle: Puzzle, words: Array) -> Array:
    """-1 for what is neither a move's name nor its place."""
    place_of = {name: place for place, name in enumerate(_names(puzzle))}
    places = range(len(puzzle.action_codes))
    found = (
        word if type(word) is int and word in places else place_of.get(str(word).upper(), -1)
        for word in words.tolist()
    )
    return np.fromiter(found, float, len(words))


def _names(puzzle: Puzzle) -> tuple[str, ...]:
    """Where a move names a piece, its name depends on the board."""
    return puzzle.moves if isinstance(puzzle, OneBlankPuzzle) else ()


def _no_move(puzzle: Puzzle, value: object) -> str:
    places = f"a place from 0 to {len(puzzle.action_codes) - 1}"
    listed = ", ".join(_names(puzzle))
    return f"{short_repr(value)} is no move: give {places}" + (listed and f" in {listed}")


@dataclass
class Choices:
    """What the numbers in a column of predicted moves say. Arrays have an entry for each board."""

    actions: Array  # -1 for none
    are_given: Array  # whether it is places or scores, readable or not
    unreadable: dict[int, str]  # why
    others: Column  # the whole column, with those rows empty


class _MisfitError(MalformedMovesError):
    """Numbers that seem to be meant in some other way, as the column's others may be."""


def read_choices(puzzle: Puzzle, column: Column, rows: Array, settings: Settings) -> Choices:
    """From these rows of a column of plain values."""
    found = Choices(np.full(len(rows), -1), np.zeros(len(rows), bool), {}, column)
    if not isinstance(column, list):
        return found
    found.others = others = column.copy()
    reader, misfit = None, None
    for at, row in enumerate(rows.tolist()):
        if column[row] is None or isinstance(column[row], str):
            continue
        reader = reader or _ChoiceReader(puzzle, settings)
        try:
            if (action := reader.action(column[row])) is None:
                continue
            found.actions[at] = action
        except InputError as error:
            found.unreadable[at] = message_of(error)
            if isinstance(error, _MisfitError):
                misfit = misfit or found.unreadable[at]
        found.are_given[at], others[row] = True, ""
    if misfit:
        warnings.warn(InputWarning("some predictions count as wrong: " + misfit), stacklevel=1)
    return found


class _ChoiceReader:
    """Whole numbers are tiles or codes where an option says so, and places only from Python."""

    def __init__(self, puzzle: Puzzle, settings: Settings) -> None:
        self._puzzle, self._width = puzzle, len(puzzle.action_codes)
        self._has_own_numbers = settings.convention == "number" or bool(settings.directions)
        self._takes_places = settings.audience == "python" and not self._has_own_numbers
        self._by_column = _actions_by_column(puzzle, settings)

    def action(self, value: Any) -> int | None:
        """None for a value that is left to the reader of written moves."""
        if isinstance(value, list | tuple):
            return self._best(value) if self._are_scores(value) else None
        is_number = isinstance(value, int | float | Real) and not isinstance(value, bool)
        if not self._takes_places or not is_number or value != value:
            return None
        if not 0 <= value < self._width or value != int(value):
            fault = _no_move(self._puzzle, np.asarray(value).item())
            if value < 0:  # which is a usual way to abstain
                raise MalformedMovesError(fault)
            advice = ", or for a tile's number pass " + option("convention", "number")
            raise _MisfitError(fault + advice if _names(self._puzzle) else fault)
        return self._by_column[int(value)]

    def _are_scores(self, values: Any) -> bool:
        """A list of whole numbers may also be a list of tiles, or of codes."""
        kinds = set(map(type, values))
        if kinds == {float}:
            return True
        numbers = kinds - {type(None)}
        if not numbers or not all(issubclass(kind, Real | np.bool_) for kind in numbers):
            return False
        if bool in kinds or not all(issubclass(kind, Integral) for kind in kinds):
            return True
        return not self._has_own_numbers and (len(values) == self._width or min(values) <= 0)

    def _best(self, scores: Any) -> int:
        if len(scores) != self._width:
            raise _MisfitError(f"there are {len(scores)} scores for {self._width} moves")
        if not self._by_column:
            raise _MisfitError(
                "scores have a column for each code, so " + option("directions") + " must hold "
                "0, 1, 2 and 3, and the puzzle must have those four moves"
            )
        if any(score is None or score != score for score in scores):
            raise MalformedMovesError("a score is null or NaN")
        best = max(scores)
        if best == -math.inf:
            raise MalformedMovesError("every score is minus infinity")
        return self._by_column[int(scores.index(best))]


def _actions_by_column(puzzle: Puzzle, settings: Settings) -> list[int]:
    """What each of a model's outputs stands for. Empty if its codes are no places."""
    names = written = _names(puzzle)
    if settings.directions:
        way_of = dict(zip(settings.directions.codes, DIRECTIONS, strict=True))
        if names != tuple(DIRECTIONS) or way_of.keys() != set("0123"):
            return []
        written = tuple(way_of[code] for code in "0123")
    if not names:
        return list(range(len(puzzle.action_codes)))
    return [names.index(opposite(w) if settings.convention == "tile" else w) for w in written]
