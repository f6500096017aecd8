"""A heuristic in any of its forms, as one function of many boards."""

from array import array
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from math import isfinite
from os import PathLike
from reprlib import repr as short_repr
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from slidedb.analysis.heuristic.user_code import (
    Function,
    failure,
    function_in,
    split_reference,
    takes_goal,
)
from slidedb.errors import InputError
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.estimates import BUILT_IN
from slidedb.puzzle.ranking import rank

if TYPE_CHECKING:
    import pyarrow as pa

Form = Literal["tuple", "list", "array", "grid", "matrix"]

_SHAPES: dict[Form, Callable[[tuple[int, ...], int], Any]] = {
    "tuple": lambda cells, cols: cells,
    "list": lambda cells, cols: list(cells),
    "array": lambda cells, cols: np.array(cells),
    "grid": lambda cells, cols: [list(cells[at : at + cols]) for at in range(0, len(cells), cols)],
    "matrix": lambda cells, cols: np.array(cells).reshape(-1, cols),
}
_SQL_RANKS = 1 << 22  # to a query, which bounds its result


@dataclass(frozen=True)
class Estimator:
    """A built-in one gives whole numbers that fit a byte, and may run on any thread."""

    name: str
    estimate: Callable[[Array], Array]
    built_in: bool = False
    other_forms: Mapping[Form, Callable[[Array], Array]] = field(default_factory=dict)


@contextmanager
def python_estimator(
    heuristic: str | PathLike[str] | Function, goal: Board, form: Form | None
) -> Iterator[Estimator]:
    """From a built-in name, a function, `file.py` or `file.py:function`."""

    def of(function: Function, name: str) -> Estimator:
        calls = {each: partial(_call_each, function, name, goal, each) for each in _SHAPES}
        chosen = calls.pop(form or "tuple")
        return Estimator(name, chosen, other_forms={} if form else calls)

    if callable(heuristic):
        yield of(heuristic, getattr(heuristic, "__name__", type(heuristic).__name__))
        return
    text = str(heuristic)
    if (name := text.lower().replace("_", "-")) in BUILT_IN:
        yield Estimator(name, lambda boards: BUILT_IN[name](boards, goal), built_in=True)
        return
    file, named = split_reference(text)
    if not named and not file.lower().endswith(".py"):
        raise InputError(
            f"unknown heuristic {text[:200]!r}: choose from {', '.join(BUILT_IN)}, "
            "or name your own as FILE.py or FILE.py:FUNCTION"
        )
    with function_in(file, named) as function:
        yield of(function, text)


def sql_estimator(expression: str, run: "Callable[[str], pa.Table]", size: Size) -> Estimator:
    """From an expression over `board`. `run` answers SQL that reads the view `states`."""

    @lru_cache(maxsize=1)
    def window(number: int) -> tuple[Array, "pa.ChunkedArray"]:
        first = number * _SQL_RANKS
        found = run(
            f"SELECT rank, (\n{expression}\n) AS estimate FROM states "
            f"WHERE rank >= {first} AND rank < {first + _SQL_RANKS} ORDER BY 1"
        )
        return found.column(0).to_numpy(), found.column(-1)

    def estimate(boards: Array) -> Array:
        ranks, values = rank(boards), np.zeros(len(boards))
        for number in np.unique(ranks // _SQL_RANKS).tolist():
            rows = np.flatnonzero(ranks // _SQL_RANKS == number)
            held, column = window(number)
            places = held.searchsorted(ranks[rows])
            if (held.searchsorted(ranks[rows], "right") != places + 1).any():
                raise InputError("the SQL expression must give one value for each board")
            given = column.take(places).to_pylist()
            values[rows] = _numbers(given, boards[rows], "the SQL expression", size)
        return values

    return Estimator(" ".join(expression.split()), estimate)


def _call_each(function: Function, name: str, goal: Board, form: Form, boards: Array) -> Array:
    values, wants_goal = [], takes_goal(function)
    shape, cols = _SHAPES[form], goal.size.cols
    try:
        for cells in zip(*boards.T.tolist(), strict=True):
            if wants_goal:  # afresh each time, since the function may change it
                values.append(function(shape(cells, cols), shape(goal.cells, cols)))
            else:
                values.append(function(shape(cells, cols)))
    except (Exception, SystemExit) as error:
        raise failure(f"{name} failed on the board {Board(goal.size, cells)}", error) from error
    return _numbers(values, boards, name, goal.size)


def _numbers(values: list[Any], boards: Array, name: str, size: Size) -> Array:
    """The values as floats. Unlike numpy, `array` takes neither text nor None for a number."""
    numbers = array("d")
    with suppress(TypeError, ValueError, OverflowError):
        numbers.extend(values)  # it keeps those before the first that it refuses
    if len(numbers) == len(values) and np.isfinite(numbers).all():
        return np.asarray(numbers)
    row = next((row for row, number in enumerate(numbers) if not isfinite(number)), len(numbers))
    board = Board(size, tuple(boards[row].tolist()))
    raise InputError(
        f"{name} gave {short_repr(values[row])} for the board {board}, and not a finite number"
    )
