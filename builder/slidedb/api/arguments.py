"""Arguments of the wrong type are refused by name, before any work.

The checks are ours because numpy's scalars must pass for numbers, and msgspec refuses them.
"""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from numbers import Integral, Real
from reprlib import repr as short_repr
from typing import Any, NamedTuple, ParamSpec, TypeVar

from slidedb.errors import InputError
from slidedb.wording import option

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class _Rule(NamedTuple):
    """What an argument must be: in words, and as a test."""

    wanted: str
    fits: Callable[[Any], bool]


def _is_switch(value: Any) -> bool:
    is_numpy_bool = str(getattr(value, "dtype", "")) == "bool" and value.ndim == 0
    return isinstance(value, int) or is_numpy_bool


def _instance_of(kind: Any, wanted: str) -> _Rule:
    return _Rule(wanted, lambda value: isinstance(value, kind))


def _at_least(least: int) -> _Rule:
    wanted = f"a whole number, {least} or more"
    return _Rule(wanted, lambda value: isinstance(value, Integral) and int(value) >= least)


_PATH = _instance_of(str | os.PathLike, "a name or a path")
_WHOLE = _instance_of(Integral, "a whole number")
_TEXT = _instance_of(str, "text")
_SWITCH = _Rule("True or False", _is_switch)

# By the name of the parameter. Boards, sizes, goals and choices are checked by their parsers.
_RULES = {
    "dataset": _PATH,
    "data": _PATH,
    "output": _PATH,
    "n": _at_least(0),
    "walk": _at_least(0),
    "max_depth": _at_least(0),
    "steps": _at_least(1),
    "sample": _at_least(1),
    "seed": _WHOLE,
    "threads": _WHOLE,
    "timeout": _instance_of(Real, "a number of seconds"),
    "pattern": _TEXT,
    "sql": _TEXT,
    "kind": _TEXT,
    "format": _TEXT,
    "by": _TEXT,
    "all_paths": _SWITCH,
    "fast": _SWITCH,
    "force": _SWITCH,
    "pairs": _SWITCH,
    "per_distance": _SWITCH,
    "quick": _SWITCH,
    "reverse": _SWITCH,
    "search": _SWITCH,
    "show": _SWITCH,
    "stream": _SWITCH,
    "trajectories": _SWITCH,
    "unreachable": _SWITCH,
    "columns": _instance_of(Mapping, "a mapping such as {'board': 'Puzzle'}"),
    "extras": _instance_of(Iterable, "text or a list"),
    "progress": _Rule(
        "True, False or a function", lambda value: callable(value) or _is_switch(value)
    ),
}


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """The function, with each argument that has a rule checked first."""
    parameters = inspect.signature(function).parameters

    @wraps(function)
    def call(*positional: Arguments.args, **named: Arguments.kwargs) -> Result:
        for name, value in [*zip(parameters, positional, strict=False), *named.items()]:
            if name in _RULES and name in parameters:
                _check(parameters[name], value)
        return function(*positional, **named)

    return call


def _check(parameter: inspect.Parameter, value: object) -> None:
    if value is None and not parameter.default:
        return  # None passes wherever it is the default, or stands for False
    wanted, fits = _RULES[parameter.name]
    if not fits(value):
        raise InputError(option(parameter.name) + f" must be {wanted}, not {short_repr(value)}")
