"""Any text, as the rows that the user's regular expression picks out of it."""

import re
from collections.abc import Iterator
from time import thread_time
from typing import Any

from slidedb.errors import InputError
from slidedb.notation.board_text import excerpt
from slidedb.notation.one_board import is_board
from slidedb.records.read.delimited import usable
from slidedb.records.read.entries import NO_SETTINGS, Row, faulty_row
from slidedb.records.read.reading import Reading
from slidedb.wording import option

_MAX_PATTERN = 10_000  # characters
_MAX_WRITTEN_OUT = 200_000  # characters, once each `x{3}` is `xxx`, which is how it is compiled
_SECONDS = 2.0  # that a search may take. The text that it has passed earns it more
_SECONDS_PER_CHARACTER = 2e-6
_SECONDS_PER_MATCH = 5e-5
_CHARACTERS_SKIPPED_PER_SECOND = 20_000_000
# An escape, a set, the least count of a repeat, or any one character.
_PIECE = re.compile(r"\\.|\[\^?+\]?+(?:\\.|[^\]\\])*+\]|\{([0-9]++)(?:,[0-9]*+)?\}|.", re.DOTALL)


def compiled(pattern: str) -> Any:
    """By `regex` and not `re`, since it can give up after a time, on any thread."""
    import regex  # it takes a while to load

    if len(pattern) > _MAX_PATTERN or _written_out(pattern) > _MAX_WRITTEN_OUT:
        raise InputError(option("pattern") + " is too long, or repeats too often: use + or *")
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise InputError(option("pattern") + f" is no regular expression: {error}") from None


def _written_out(pattern: str) -> int:
    """About how many pieces the pattern has, with its counted repeats written out."""
    groups = [[0]]  # for each group that is open, the sizes of its pieces
    for piece in _PIECE.finditer(pattern):
        if piece[0] == "(":
            groups.append([0])
        elif piece[0] == ")" and len(groups) > 1:
            inner = sum(groups.pop())
            groups[-1].append(inner)
        elif piece[1]:
            groups[-1][-1] *= max(int(piece[1][:9]), 1)
        elif not piece[0].isspace():
            groups[-1].append(1)
    return sum(map(sum, groups))


def read_matches(text: str, pattern: Any, reading: Reading) -> Iterator[Row]:
    """A row for each match. Named groups are columns, and with none the match is the board."""
    groups = sorted(pattern.groupindex, key=pattern.groupindex.get)
    names = usable(groups or ["moves" if reading.of_moves else "board"], reading)
    line, counted = 1, 0
    match = None
    for match in _matches(text, pattern):
        if not counted and not groups:
            _check_whole_match(match, reading)
        line += text.count("\n", counted, match.start())
        counted = match.start()
        values = [_captured(match, group) for group in groups] or [_trimmed(match[0])]
        if "\ufffd" in match[0]:
            yield faulty_row(line, "the line is not in the file's encoding: save it as UTF-8")
        else:
            yield Row(line, dict(zip(names, values, strict=True)), NO_SETTINGS)
    if match is None:
        raise InputError("nothing in it matches " + option("pattern"))


def _matches(text: str, pattern: Any) -> Iterator[Any]:
    """The time that they take may grow only as fast as the text that they pass."""
    most = _SECONDS + len(text) / _CHARACTERS_SKIPPED_PER_SECOND
    left, at = most, 0
    while at <= len(text):
        started = thread_time()
        try:
            match = pattern.search(text, at, timeout=max(left, 0))
        except (TimeoutError, MemoryError):
            line = text.count("\n", 0, at) + 1
            advice = "simplify repeats within repeats, or start it with ^ or a fixed word"
            fault = option("pattern") + f" takes too long from line {line} on: "
            raise InputError(fault + advice) from None
        if match is None:
            return
        end = max(match.end(), at + 1)
        earned = (end - at) * _SECONDS_PER_CHARACTER + _SECONDS_PER_MATCH
        left = min(most, left + earned - (thread_time() - started))
        at = end
        if match[0].strip() or any(match.groups()):
            yield match


def _check_whole_match(match: Any, reading: Reading) -> None:
    """Other tools would take a lone group in place of the match."""
    if len(match.groups()) != 1 or is_board(match[0], reading.expected):
        return
    if is_board(match[1], reading.expected):
        fault = option("pattern") + f" matches {excerpt(match[0])}, which is no board"
        raise InputError(fault + ": name its group, as in (?P<board>...)")


def _captured(match: Any, group: str) -> str | None:
    parts = match.captures(group)
    return _trimmed("\n".join(parts)) if parts else None


def _trimmed(text: str) -> str:
    """The spaces of a grid stay, since one may be the blank."""
    text = text.strip("\n")
    return text if "\n" in text else text.strip()
