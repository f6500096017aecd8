"""A heuristic in any of its forms (built in, a function, a file or SQL), over many boards."""

import inspect
import signal
import sys
import traceback
from array import array
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from math import isfinite
from os import PathLike, fspath
from pathlib import Path
from reprlib import repr as short_repr
from threading import RLock
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from slidedb.errors import InputError
from slidedb.puzzle.arrays import Array, rows_by_value
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.rules import Puzzle

if TYPE_CHECKING:
    import pyarrow as pa

Function = Callable[..., Any]
Form = Literal["tuple", "list", "array", "grid", "matrix"]

ROUNDING = 1e-9  # so that a sum of floats is not blamed for its last bit
_MODULE = "_slidedb_heuristic"
_one_file_at_a_time = RLock()  # a file and its neighbours go into `sys.modules` and `sys.path`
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
    """A heuristic as a function of many boards.

    One of ours gives numbers that fit `whole_type`, and may run on any thread. Where the user
    named no form, `other_forms` has the same function called in each of the others.
    """

    name: str
    estimate: Callable[[Array], Array]
    whole_type: type[np.signedinteger[Any]] | None = None
    other_forms: Mapping[Form, Callable[[Array], Array]] = field(default_factory=dict)


@contextmanager
def python_estimator(
    heuristic: str | PathLike[str] | Function, puzzle: Puzzle, form: Form | None
) -> Iterator[Estimator]:
    """From a built-in name, a function, `file.py` or `file.py:function`."""

    def of(function: Function, name: str) -> Estimator:
        calls = {each: partial(_call_each, function, name, puzzle, each) for each in _SHAPES}
        chosen = calls.pop(form or "tuple")
        return Estimator(name, chosen, other_forms={} if form else calls)

    if callable(heuristic):
        yield of(heuristic, name_of(heuristic))
        return
    text = str(heuristic)
    if name := built_in_name(text, puzzle):
        # A classic table has the most states, and short distances.
        whole_type = np.int8 if isinstance(puzzle, ClassicPuzzle) else np.int16
        yield Estimator(name, puzzle.estimates[name], whole_type)
        return
    if not names_file(text):
        choices = ", ".join([*puzzle.estimates, "the datasets"])
        raise InputError(
            f"unknown heuristic {text[:200]!r} for this puzzle: choose from {choices}, "
            "or name your own as FILE.py or FILE.py:FUNCTION"
        )
    with _function_in(*split_reference(text)) as function:
        yield of(function, text)


def sql_estimator(expression: str, run: "Callable[[str], pa.Table]", puzzle: Puzzle) -> Estimator:
    """From an expression over `board`. `run` answers SQL that reads the view `states`."""

    @lru_cache(maxsize=1)
    def window(number: int) -> tuple[Array, "pa.ChunkedArray"]:
        """The ranks and the estimates of the states in one run of ranks."""
        first = number * _SQL_RANKS
        found = run(
            f"SELECT rank, (\n{expression}\n) AS estimate FROM states "
            f"WHERE rank >= {first} AND rank < {first + _SQL_RANKS} ORDER BY 1"
        )
        return found.column(0).to_numpy(), found.column(-1)

    def estimate(boards: Array) -> Array:
        ranks, values = _ranks(puzzle, boards), np.zeros(len(boards))
        for rows in rows_by_value(ranks // _SQL_RANKS):
            held, column = window(int(ranks[rows[0]]) // _SQL_RANKS)
            places = held.searchsorted(ranks[rows])
            matches = held.searchsorted(ranks[rows], "right") - places
            if (matches != 1).any():
                raise InputError("the SQL expression must give one value for each board")
            given = column.take(places).to_pylist()
            values[rows] = _numbers(given, boards[rows], "the SQL expression", puzzle)
        return values

    return Estimator(" ".join(expression.split()), estimate)


def name_of(heuristic: str | PathLike[str] | Function) -> str:
    if callable(heuristic):
        return getattr(heuristic, "__name__", type(heuristic).__name__)
    return fspath(heuristic)


def built_in_name(text: str, puzzle: Puzzle) -> str | None:
    name = text.lower().replace("_", "-")
    return name if name in puzzle.estimates else None


def names_file(text: str) -> bool:
    """Whether it is `FILE.py` or `FILE:FUNCTION`."""
    file, named = split_reference(text)
    return named is not None or file.lower().endswith(".py")


def split_reference(text: str) -> tuple[str, str | None]:
    """The file of `FILE.py:FUNCTION`, and the function if one is named."""
    file, _, name = text.rpartition(":")
    return (file, name) if file and name.isidentifier() else (text, None)


@contextmanager
def _function_in(file: str, name: str | None) -> Iterator[Function]:
    with _one_file_at_a_time, _module_of(Path(file).expanduser()) as module:
        own = {
            key: value
            for key, value in vars(module).items()
            if getattr(value, "__module__", "") == _MODULE
        }
        name = name or _only_function(file, own)
        function = vars(module).get(name)
        if not callable(function):
            raise InputError(f"{file} has no function {name}. It has: {', '.join(own) or 'none'}")
        yield function


def _only_function(file: str, own: Mapping[str, Any]) -> str:
    """The name of the one function that the file defines, `main` and private ones aside."""
    names = [name for name, value in own.items() if callable(value) and not inspect.isclass(value)]
    public = [name for name in names if name != "main" and not name.startswith("_")]
    names = public or names
    if not names:
        raise InputError(f"{file} defines no function")
    if len(names) > 1:
        raise InputError(
            f"{file} has the functions {', '.join(names)}: name one, as in {file}:{names[-1]}"
        )
    return names[0]


@contextmanager
def _module_of(path: Path) -> Iterator[ModuleType]:
    """The file, run afresh. As a script can, it may import the files beside it."""
    try:
        source, folder = path.read_bytes(), str(path.resolve().parent)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    loaded_before = set(sys.modules)
    module = sys.modules[_MODULE] = ModuleType(_MODULE)  # dataclasses look their module up
    module.__file__ = str(path.absolute())
    sys.path.insert(0, folder)
    try:
        try:
            exec(compile(source, path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise _failure(f"cannot load {path}", error) from error
        yield module
    finally:
        # The next file may have a neighbour of the same name.
        for name in sys.modules.keys() - loaded_before:
            if name == _MODULE or _is_in(folder, name):
                del sys.modules[name]
        with suppress(ValueError):
            sys.path.remove(folder)


def _is_in(folder: str, module_name: str) -> bool:
    own = Path(folder, *module_name.split("."))
    file = getattr(sys.modules[module_name], "__file__", None)
    return file in (f"{own}.py", str(own / "__init__.py")) or (file is None and own.is_dir())


def _ranks(puzzle: Puzzle, boards: Array) -> Array:
    """As a dataset has them."""
    if isinstance(puzzle, ClassicPuzzle):
        return puzzle.ranks(boards)
    space = puzzle.space(sys.maxsize)
    assert space
    return space.ranks(puzzle.keys(boards))


def _call_each(function: Function, name: str, puzzle: Puzzle, form: Form, boards: Array) -> Array:
    values = []
    wants_goal = _takes_goal(function)
    shape, cols, goal = _SHAPES[form], puzzle.size.cols, puzzle.goal
    try:
        for cells in zip(*boards.T.tolist(), strict=True):
            if wants_goal:  # afresh each time, since the function may change it
                values.append(function(shape(cells, cols), shape(goal.cells, cols)))
            else:
                values.append(function(shape(cells, cols)))
    except (Exception, SystemExit) as error:
        (board,) = puzzle.boards(np.array([cells]))
        raise _failure(f"{name} failed on the board {board}", error) from error
    return _numbers(values, boards, name, puzzle)


def _takes_goal(function: Function) -> bool:
    """Whether it needs two arguments."""
    with suppress(TypeError, ValueError):
        parameters = inspect.signature(function).parameters.values()
        positional = (p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD)
        return sum(p.default is p.empty for p in positional) == 2
    return False


def _numbers(values: list[Any], boards: Array, name: str, puzzle: Puzzle) -> Array:
    """The values as floats. Unlike numpy, `array` takes neither text nor None for a number."""
    numbers = array("d")
    with suppress(TypeError, ValueError, OverflowError):
        numbers.extend(values)  # it keeps those before the first that it refuses
    if len(numbers) == len(values) and np.isfinite(numbers).all():
        return np.asarray(numbers)
    row = next((row for row, number in enumerate(numbers) if not isfinite(number)), len(numbers))
    (board,) = puzzle.boards(boards[[row]])
    raise InputError(
        f"{name} gave {short_repr(values[row])} for the board {board}, and not a finite number"
    )


def _failure(what: str, error: BaseException) -> BaseException:
    if isinstance(error, SystemExit) and error.code == 128 + signal.SIGTERM:
        return error  # the command was told to stop, which is no fault of the heuristic
    frames = traceback.extract_tb(error.__traceback__)[1:]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    cause = ": ".join(filter(None, (type(error).__name__, str(error)[:500])))
    return InputError(f"{what}: {cause}{place}")
