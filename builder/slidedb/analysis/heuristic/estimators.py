"""A heuristic in any of its forms, as one function of many boards."""

import signal
import sys
import traceback
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from math import isfinite
from pathlib import Path
from reprlib import repr as short_repr
from threading import RLock
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from slidedb.errors import InputError
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.estimates import BUILT_IN
from slidedb.puzzle.ranking import rank

if TYPE_CHECKING:
    import pyarrow as pa

Function = Callable[[tuple[int, ...]], Any]

_MODULE = "_slidedb_heuristic"
_one_file_at_a_time = RLock()  # a file and its neighbours go into `sys.modules` and `sys.path`
_SQL_RANKS = 1 << 22  # to a query, which bounds its result


@dataclass(frozen=True)
class Estimator:
    """A built-in one gives whole numbers that fit a byte, and may run on any thread."""

    name: str
    estimate: Callable[[Array], Array]
    built_in: bool = False


@contextmanager
def python_estimator(heuristic: str | Function, goal: Board) -> Iterator[Estimator]:
    """From a built-in name, a function, or `file.py:function`."""
    if callable(heuristic):
        name = getattr(heuristic, "__name__", type(heuristic).__name__)
        yield Estimator(name, partial(_call_each, heuristic, name, goal.size))
        return
    text = str(heuristic)
    if (name := text.lower().replace("_", "-")) in BUILT_IN:
        yield Estimator(name, lambda boards: BUILT_IN[name](boards, goal), built_in=True)
        return
    file, _, name = text.rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(
            f"unknown heuristic {text[:200]!r}: choose from {', '.join(BUILT_IN)}, "
            "or name your own as FILE.py:FUNCTION"
        )
    with _one_file_at_a_time, _module_of(Path(file).expanduser()) as module:
        if not callable(function := getattr(module, name, None)):
            own = [n for n, v in vars(module).items() if getattr(v, "__module__", "") == _MODULE]
            raise InputError(f"{file} has no function {name}. It has: {', '.join(own) or 'none'}")
        yield Estimator(text, partial(_call_each, function, text, goal.size))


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


def _call_each(function: Function, name: str, size: Size, boards: Array) -> Array:
    values = []
    try:
        for cells in zip(*boards.T.tolist(), strict=True):
            values.append(function(cells))
    except (Exception, SystemExit) as error:
        raise _failure(f"{name} failed on the board {Board(size, cells)}", error) from error
    return _numbers(values, boards, name, size)


def _failure(what: str, error: BaseException) -> BaseException:
    if isinstance(error, SystemExit) and error.code == 128 + signal.SIGTERM:
        return error  # the command was told to stop, which is no fault of the heuristic
    frames = traceback.extract_tb(error.__traceback__)[1:]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    cause = ": ".join(filter(None, (type(error).__name__, str(error)[:500])))
    return InputError(f"{what}: {cause}{place}")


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
