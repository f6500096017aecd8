"""Arguments of the wrong type are refused by name, before any work."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from numbers import Integral, Real
from reprlib import repr as short_repr
from typing import Any, ParamSpec, TypeVar

from slidedb.errors import InputError
from slidedb.wording import option

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _is_switch(value: Any) -> bool:
    return isinstance(value, int) or (str(getattr(value, "dtype", "")) == "bool" and not value.ndim)


# Boards, sizes, goals and choices are checked by their parsers.
_RULES: list[tuple[str, str, Callable[[Any], bool]]] = [
    ("dataset data output", "a name or a path", lambda v: isinstance(v, str | os.PathLike)),
    (
        "n walk max_depth",
        "a whole number, 0 or more",
        lambda v: isinstance(v, Integral) and int(v) >= 0,
    ),
    (
        "steps sample",
        "a whole number, 1 or more",
        lambda v: isinstance(v, Integral) and int(v) >= 1,
    ),
    ("seed threads", "a whole number", lambda v: isinstance(v, Integral)),
    ("timeout", "a number of seconds", lambda v: isinstance(v, Real)),
    ("sql kind format by", "text", lambda v: isinstance(v, str)),
    (
        "all_paths show stream pairs fast search trajectories reverse "
        "force quick unreachable per_distance",
        "True or False",
        _is_switch,
    ),
    ("columns", "a mapping such as {'board': 'Puzzle'}", lambda v: isinstance(v, Mapping)),
    ("extras", "text or a list", lambda v: isinstance(v, Iterable)),
    ("progress", "True, False or a function", lambda v: callable(v) or _is_switch(v)),
]
_RULE_OF = {name: (wanted, fits) for names, wanted, fits in _RULES for name in names.split()}


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """None passes wherever it is the default, or stands for False."""
    parameters = inspect.signature(function).parameters

    @wraps(function)
    def call(*positional: Arguments.args, **named: Arguments.kwargs) -> Result:
        for name, value in [*zip(parameters, positional, strict=False), *named.items()]:
            if name in _RULE_OF and name in parameters:
                wanted, fits = _RULE_OF[name]
                is_unset = value is None and not parameters[name].default
                if not is_unset and not fits(value):
                    raise InputError(f"{option(name)} must be {wanted}, not {short_repr(value)}")
        return function(*positional, **named)

    return call
