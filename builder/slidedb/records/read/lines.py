"""The numbered lines of a text file, with as much look-ahead as a reader asks for."""

import codecs
import io
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count
from math import inf
from typing import IO, Generic, TypeVar

from slidedb.errors import InputError
from slidedb.notation.board_text import MAX_TEXT

Item = TypeVar("Item")

_BLOCK_BYTES = 1 << 18


@dataclass(slots=True)
class Line:
    """A line of a text file, or a row of a sheet."""

    number: int
    text: str
    error: str | None = None  # why it cannot be read
    cells: list[str] | None = None  # of a sheet's row. `text` has them between tabs


class Lookahead(Generic[Item]):
    """An iterator of lines that also shows the ones to come."""

    def __init__(self, lines: Iterator[Item]) -> None:
        self._lines = lines
        self._ahead: deque[Item] = deque()

    def __iter__(self) -> Iterator[Item]:
        return self

    def __next__(self) -> Item:
        return self._ahead.popleft() if self._ahead else next(self._lines)

    def peek(self, offset: int = 0) -> Item | None:
        """The line that far ahead, or None past the end."""
        while len(self._ahead) <= offset:
            if (line := next(self._lines, None)) is None:
                return None
            self._ahead.append(line)
        return self._ahead[offset]

    def ahead(self) -> Iterator[Item]:
        """The lines to come, without consuming them."""
        for offset in count():
            line = self.peek(offset)
            if line is None:
                return
            yield line

    def put_back(self, line: Item) -> None:
        self._ahead.appendleft(line)

    def take(self, lines: int) -> list[Item]:
        """Consume lines that have been peeked at."""
        return [self._ahead.popleft() for _ in range(lines)]


def text_blocks(file: IO[bytes]) -> Iterator[str]:
    """The text, with plain line ends. The first block that is not ASCII settles the encoding."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    decoder = None
    while block := file.read(_BLOCK_BYTES):
        if not decoder and (not block.isascii() or b"\0" in block[:2]):
            while block[-1] > 127 and (more := file.read(4)):  # to the end of a character
                block += more
            decoder = codecs.getincrementaldecoder(_encoding(block))("replace")
        text = decoder.decode(block) if decoder else block.decode()
        yield newlines.decode(text).lstrip("\ufeff")


def _encoding(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    unmarked = {0: ["utf_16_be"], 1: ["utf_16_le"]}.get(sample.find(b"\0"), [])
    likeliest_first = ["utf_32", "utf_16", *unmarked, "utf_8", "cp1252"]
    # With no threshold, since boards and their drawings look like noise to it.
    fits = from_bytes(
        sample, threshold=inf, cp_isolation=likeliest_first, preemptive_behaviour=False
    )
    if not fits:
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252: save it as UTF-8")
    return min((fit.encoding for fit in fits), key=likeliest_first.index)


def numbered_lines(blocks: Iterator[str], first: int = 1) -> Iterator[Line]:
    """A line that is too long is skipped without being held."""
    number, rest = first - 1, ""
    for block in chain(blocks, ["\n"]):
        *whole, rest = (rest[: MAX_TEXT + 1] + block).split("\n")
        for text in whole:
            number += 1
            if len(text) > MAX_TEXT:
                yield Line(number, "?", "the line is over 1 MB")
            elif text.isascii() or "\ufffd" not in text:
                yield Line(number, text.lstrip("\ufeff"))
            else:
                yield Line(number, text, "the line is not in the file's encoding: save it as UTF-8")
