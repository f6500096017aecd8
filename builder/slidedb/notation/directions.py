"""The user's own codes or words for up, down, left and right."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

from slidedb.errors import InputError
from slidedb.wording import option

DirectionsLike: TypeAlias = str | Sequence[str | int]

WAYS = ("up", "down", "left", "right")


@dataclass(frozen=True)
class Directions:
    """Four different codes in the order of `WAYS`, each as `normalized` leaves it."""

    codes: tuple[str, ...]

    @classmethod
    def of(cls, given: Any) -> Self:
        """From `0,2,3,1`, or from a list or an array of four."""
        if isinstance(given, cls):
            return given
        if hasattr(given, "tolist"):
            given = given.tolist()
        items = normalized(given).split(",") if isinstance(given, str) else given
        codes: tuple[str, ...] = ()
        if isinstance(items, list | tuple) and all(isinstance(item, str | int) for item in items):
            codes = tuple(" ".join(normalized(str(item)).split()) for item in items)
        if len(codes) != len(WAYS) or len(set(codes)) != len(WAYS) or "" in codes:
            raise InputError(
                "give four different codes or words, for up, down, left and right, as in "
                + option("directions", "0,2,3,1")
            )
        return cls(codes)

    @cached_property
    def are_numbers(self) -> bool:
        """If so, no number in an answer is a tile or a count."""
        return any(code.lstrip("+-").isdigit() for code in self.codes)

    def spelled(self, text: str) -> str:
        """With the usual word for each code, except within a longer word."""
        return self._replaced(text, lambda code: f" {WAYS[self.codes.index(code[0])]} ")

    def removed(self, text: str) -> str:
        """The rest of the text."""
        return self._replaced(text, lambda _: " ")

    def _replaced(self, text: str, word: Callable[[re.Match[str]], str]) -> str:
        def replace(run: re.Match[str]) -> str:
            beside = text[max(run.start() - 1, 0) : run.start()] + text[run.end() : run.end() + 1]
            if re.search("[a-z]", beside):
                return run[0]
            return re.sub(self._any_code, word, run[0])

        return re.sub(f"(?:{self._any_code})+", replace, text)

    @cached_property
    def _any_code(self) -> str:
        """The longest comes first, since another may begin it."""
        return "|".join(map(re.escape, sorted(self.codes, key=len, reverse=True)))


def normalized(text: str) -> str:
    """In lower case, with one form for each character."""
    text = unicodedata.normalize("NFKC", text).lower()
    return text.replace("\u2019", "'").replace("\r", "")
