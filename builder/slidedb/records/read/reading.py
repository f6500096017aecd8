"""What the user has said about the input, which settles how it is read."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from slidedb.errors import InputError, InputWarning
from slidedb.notation.board_text import excerpt
from slidedb.notation.settings import SETTINGS, choose
from slidedb.puzzle.board import Size
from slidedb.wording import column_option

ROLES = ("board", *SETTINGS, "moves", "predicted_distance", "predicted_move")


@dataclass(frozen=True)
class Reading:
    size: Size | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # by role, in lower case
    pairs: bool = False
    given: Mapping[str, Any] = field(default_factory=dict)  # the settings that were passed
    of_moves: bool = False  # if so, the moves stand in the place of the boards

    @classmethod
    def of(
        cls, size: Size | None, columns: Mapping[str, str] | None, pairs: bool, /, **given: Any
    ) -> Self:
        """From the public keywords. `size` may come from a dataset."""
        named = {
            choose(role, ROLES, "kind of column"): role_of(str(name))
            for role, name in (columns or {}).items()
        }
        if len(set(named.values())) < len(named):
            raise InputError("one column cannot hold two things")
        passed = {name: value for name, value in given.items() if value is not None}
        return cls(size, named, pairs, passed)

    def renamed(self, names: Sequence[str]) -> list[str]:
        """The names, with each column that plays a part named for it."""
        present = set(map(role_of, names))
        chosen = {name: role for role, name in self.columns.items() if name in present}
        if self.of_moves:
            chosen[self.columns.get("moves", "moves")] = "board"
            chosen[self.columns.get("board", "board")] = "input_board"
        if "goal" not in {*present, *self.columns}:
            chosen.setdefault("goal_state", "goal")
        displaced = {role: f"input_{role}" for name, role in chosen.items() if name in present}
        return [(displaced | chosen).get(role_of(name), name) for name in names]

    def require_columns(self, names: Sequence[str]) -> None:
        for role, name in self.columns.items():
            if name not in map(role_of, names):
                raise InputError(
                    f"{column_option(role, name)} names no column: found {listing(names)}"
                )


def role_of(name: str) -> str:
    return name.strip().lower()


def listing(names: Sequence[str]) -> str:
    return ", ".join(map(excerpt, names[:8])) or "none"


def note(text: str) -> None:
    """Tell the user how the input was read, where that may not be what was meant."""
    warnings.warn(text, InputWarning, stacklevel=2)
