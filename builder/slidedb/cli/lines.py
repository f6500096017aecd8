"""The numbered lines of a text file, with as much look-ahead as a reader asks for."""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from slidedb.notation.board_text import MAX_TEXT

_UNDECODED = re.compile("[\udc80-\udcff]")


class Line(NamedTuple):
    number: int
    text: str
    error: str | None = None


class Lookahead:
    """An iterator of lines that also shows the ones to come."""

    def __init__(self, lines: Iterator[Line]) -> None:
        self._lines = lines
        self._ahead: deque[Line] = deque()

    def __iter__(self) -> Iterator[Line]:
        return self

    def __next__(self) -> Line:
        return self._ahead.popleft() if self._ahead else next(self._lines)

    def peek(self, offset: int = 0) -> Line | None:
        """The line that far ahead, or None past the end."""
        while len(self._ahead) <= offset:
            if (line := next(self._lines, None)) is None:
                return None
            self._ahead.append(line)
        return self._ahead[offset]

    def take(self, count: int) -> list[Line]:
        """Consume lines that have been peeked at."""
        return [self._ahead.popleft() for _ in range(count)]


def numbered_lines(pieces: Iterator[str]) -> Iterator[Line]:
    """Lines from `readline(MAX_TEXT + 1)`. One that is longer is skipped without being held."""
    for number, piece in enumerate(pieces, 1):
        text = piece.removesuffix("\n")
        if len(text) > MAX_TEXT:
            while piece and not piece.endswith("\n"):
                piece = next(pieces, "")
            yield Line(number, "?", "the line is over 1 MB")
        elif text.isascii():
            yield Line(number, text)
        elif _UNDECODED.search(text):
            error = "the line is not valid UTF-8: save the file as UTF-8 or UTF-16"
            yield Line(number, _UNDECODED.sub("\ufffd", text), error)
        else:
            yield Line(number, text.lstrip("\ufeff"))
