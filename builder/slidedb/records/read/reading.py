"""What the user has said about the input, which settles how it is read."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from slidedb.errors import InputError, InputWarning
from slidedb.notation.board_cells import Expected
from slidedb.notation.board_lines import expected_by
from slidedb.notation.board_text import excerpt
from slidedb.notation.settings import SETTINGS, Settings, choose
from slidedb.puzzle.board import Size
from slidedb.wording import column_option

ROLES = ("board", *SETTINGS, "moves", "predicted_distance", "predicted_move")


@dataclass(frozen=True)
class Reading:
    """The options that bear on reading. Every reader is given this one object."""

    settings: Settings = field(default_factory=Settings.of)
    columns: Mapping[str, str] = field(default_factory=dict)  # by role, in lower case
    pairs: bool = False  # whether each board is followed by its goal
    pattern: str | None = None  # if so, only its matches are read
    given: Mapping[str, Any] = field(default_factory=dict)  # the settings that were passed
    of_moves: bool = False  # if so, the moves stand in the place of the boards

    @classmethod
    def of(
        cls,
        settings: Settings,
        columns: Mapping[str, str] | None,
        pairs: bool,
        pattern: str | None,
        /,
        **given: Any,
    ) -> Self:
        """From the public keywords. The settings may come from a dataset."""
        named = {
            choose(role, ROLES, "kind of column"): role_of(str(name))
            for role, name in (columns or {}).items()
        }
        if len(set(named.values())) < len(named):
            raise InputError("one column cannot hold two things")
        passed = {name: value for name, value in given.items() if value is not None}
        return cls(settings, named, pairs, pattern, passed)

    @property
    def size(self) -> Size | None:
        return self.settings.size

    @cached_property
    def expected(self) -> Expected:
        """What tells a board from other text."""
        return expected_by(self.settings)

    def is_of_blocks(self, stated: Mapping[str, object] | None = None) -> bool:
        """Whether the boards are of blocks or of cars, by a heading or else by the option."""
        return (stated or {}).get("rules", self.settings.rules) in ("blocks", "cars")

    def renamed(self, names: Sequence[str]) -> list[str]:
        """The names, with each column that plays a part named for it."""
        present = set(map(role_of, names))
        chosen = {name: role for role, name in self.columns.items() if name in present}
        if self.of_moves:
            chosen[self.columns.get("moves", "moves")] = "board"
            chosen[self.columns.get("board", "board")] = "input_board"
        if "goal" not in present and "goal" not in self.columns:
            chosen.setdefault("goal_state", "goal")
        # A column that is named for a part which another plays makes way.
        displaced = {role: f"input_{role}" for name, role in chosen.items() if name in present}
        new_names = displaced | chosen
        return [new_names.get(role_of(name), name) for name in names]

    def require_columns(self, names: Sequence[str]) -> None:
        for role, name in self.columns.items():
            if name not in map(role_of, names):
                asked = column_option(role, name)
                raise InputError(asked + f" names no column: found {listing(names)}")


def role_of(name: str) -> str:
    return name.strip().lower()


def listing(names: Sequence[str]) -> str:
    """The first few names, for a message."""
    return ", ".join(map(excerpt, names[:8])) or "none"


def complaint(error: Exception, length: int) -> str:
    """What a library says of a damaged file, cut short and escaped: it may quote the bytes."""
    return ascii(str(error)[:length])[1:-1]


def note(text: str) -> None:
    """Tell the user how the input was read, where that may not be what was meant."""
    warnings.warn(text, InputWarning, stacklevel=2)
