"""Dotted paths, such as `state.grid`, into the objects and lists that a column holds."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from slidedb.notation.one_board import is_board
from slidedb.notation.values import to_text
from slidedb.records.read.reading import Reading, role_of

ABSENT: Any = object()

_MAX_DEPTH = 4  # of a search for boards. A path that the user gives may be any length
_MAX_KEYS = 50
_LONGEST_BOARD = 100_000  # characters


def dotted_paths(reading: Reading, names: Sequence[str]) -> list[str]:
    """The paths among the columns asked for. A column whose own name has a dot wins."""
    dotted = [name for name in reading.columns.values() if "." in name]
    return [path for path in dotted if path not in map(role_of, names)]


def leads_into(path: str, name: object) -> bool:
    return path.startswith(f"{role_of(str(name))}.")


def value_at_path(value: Any, path: str) -> Any:
    """`ABSENT` if the path leads nowhere. A number is a place in a list, counted from 0."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            if role_of(str(key)) == path:
                return item
        for key, item in value.items():
            if leads_into(path, key):
                found = value_at_path(item, path.removeprefix(f"{role_of(str(key))}."))
                if found is not ABSENT:
                    return found
    elif isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim):
        step, _, rest = path.partition(".")
        if step.isdecimal() and len(step) < 10 and int(step) < len(value):
            item = value[int(step)]
            return value_at_path(item, rest) if rest else item
    return ABSENT


def leaves(value: Any, path: str, depth: int = _MAX_DEPTH) -> Iterator[tuple[str, Any]]:
    """What may be a board in the value, or within its objects, each with its path."""
    if isinstance(value, Mapping):
        for key, item in islice(value.items(), _MAX_KEYS if depth else 0):
            yield from leaves(item, f"{path}.{key}", depth - 1)
    elif _may_be_board(value):
        yield path, value


def _may_be_board(value: Any) -> bool:
    if isinstance(value, str | int):
        return 4 <= len(to_text(value)) <= _LONGEST_BOARD
    return isinstance(value, list | tuple | np.ndarray)


def names_within(row: Mapping[str, Any], paths: Sequence[str]) -> list[str]:
    """The row's names. Before them, for a message, the paths that lie beside those asked for."""
    near = [name for name in row if any(leads_into(path, name) for path in paths)]
    inner = [path for name in near for path, _ in leaves(row[name], name)]
    return list(dict.fromkeys([*inner, *row]))


def path_to_board(row: Mapping[str, Any]) -> str | None:
    """The first column of the row, or path into one, that holds a board."""
    for name, value in islice(row.items(), _MAX_KEYS):
        for path, leaf in leaves(value, name):
            if is_board(leaf):
                return path
    return None
