"""Boards whose blank is another number than 0, and whose tiles may count from 0."""

import re
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

from slidedb.errors import InputError
from slidedb.notation.board_text import excerpt
from slidedb.wording import option

_MAX_BLANK = 999_999_999  # a cell has at most nine digits
_STATED = re.compile(r"blank (-?[0-9]{1,9}) first tile ([01])")


@dataclass(frozen=True)
class Numbering:
    """The user's numbers. The tiles count up from `first`, and pass over `blank`."""

    blank: int = 0
    first: int = 1

    def __str__(self) -> str:
        return f"blank {self.blank} first tile {self.first}"

    @classmethod
    def stated(cls, text: object) -> Self:
        """From its printed form, which records carry as `renumbered`."""
        found = _STATED.fullmatch(str(text))
        if not found:
            raise InputError(f"renumbered is like '{cls(8, 0)}', and not {excerpt(str(text))}")
        return cls(int(found[1]), int(found[2]))

    def ours(self, number: Any) -> Any:
        """slidedb's number for a written tile, or for each of an array. Not for the blank."""
        tile = number + 1 - self.first
        if self.blank < self.first:
            return tile
        return tile - (number > self.blank)

    def theirs(self, tile: int) -> int:
        """The inverse of `ours`."""
        number = tile - 1 + self.first
        return number + 1 if self.first <= self.blank <= number else number


OUR_NUMBERS = Numbering()


def parse_blank(blank: object) -> int | None:
    """The option, checked."""
    if blank is None:
        return None
    if isinstance(blank, bool) or not isinstance(blank, Integral) or abs(int(blank)) > _MAX_BLANK:
        raise InputError(option("blank") + " must be a whole number of up to nine digits")
    return int(blank)
