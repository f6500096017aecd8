"""The header of a table in text, which may lie below titles."""

import re
from dataclasses import dataclass
from itertools import count, islice

from slidedb.errors import InputError
from slidedb.notation.board_text import is_rule
from slidedb.notation.one_board import is_board
from slidedb.notation.settings import SETTINGS
from slidedb.records.dialect import split_cells, unique_names
from slidedb.records.read.entries import ColumnRoles
from slidedb.records.read.lines import Line, Lookahead
from slidedb.records.read.reading import Reading, listing, note
from slidedb.wording import column_option

_DELIMITERS = "\t,;|"
_MAX_PREAMBLE = 200
_NO_HEADER = re.compile(r"\s*+(?:\d++(?:\s++\d++)+\s*+$|\{)")  # a row of a grid, or JSON


@dataclass(frozen=True)
class Header:
    above: int  # lines
    text: str
    delimiter: str
    names: list[str]


def find_header(lines: Lookahead[Line], reading: Reading) -> Header | None:
    """The first line that names a board column, or columns that together hold a board."""
    nameless = None
    for above, line in enumerate(islice(lines.ahead(), _MAX_PREAMBLE)):
        below = lines.peek(above + 1) or Line(0, "")
        is_comment = line.text.lstrip().startswith("#")
        for delimiter in sorted(_DELIMITERS, key=line.text.count, reverse=True):
            names, values = names_in(line.text, delimiter), split_cells(below.text, delimiter)
            if is_rule(line.text) or (is_comment and not _is_hash_column(names)):
                break
            if reading.of_moves and "board" not in reading.renamed(names):
                continue
            if _is_pandas_header(names, values, reading):
                note(f"line {line.number} is taken for the header that pandas writes, not a board")
                return Header(above, line.text, delimiter, usable(names, reading))
            roles = ColumnRoles(reading.renamed(names))
            if "board" in roles.named or (roles.cells and _are_labels(names)):
                return Header(above, line.text, delimiter, usable(names, reading))
            if delimiter != "|" and _are_words(names) and len(values) == len(names):
                cells = [at for at, name in enumerate(names) if _may_be_cell(name)]
                if (
                    len(cells) >= 4
                    and is_board([values[at] for at in cells], reading.size)
                    and any(map(str.isdigit, values))
                ):
                    numbered = [f"c{at}" if at in cells else name for at, name in enumerate(names)]
                    return Header(above, line.text, delimiter, usable(numbered, reading))
                if any(map(str.isdigit, below.text)) and max(map(len, names)) > 1:
                    nameless = nameless or names
        if _NO_HEADER.match(line.text) or is_board(line.text, reading.size):
            break
    if nameless:
        usable(nameless, reading)  # raises
    return None


def names_in(text: str, delimiter: str) -> list[str]:
    names = split_cells(text.strip().removeprefix("|") if delimiter == "|" else text, delimiter)
    while len(names) > 1 and not names[-1]:
        names.pop()
    return names


def usable(names: list[str], reading: Reading) -> list[str]:
    """The names that a table's columns get. Raises if none of them holds the boards."""
    reading.require_columns(names)
    names = reading.renamed(names)
    if reading.of_moves and "board" not in names:
        raise InputError(
            f"no column is named moves: found {listing(names)}. Pass {column_option('moves')}"
        )
    if fault := ColumnRoles(names).fault:
        raise InputError(fault)
    return unique_names(name or f"column_{at}" for at, name in enumerate(names, 1))


def _is_hash_column(names: list[str]) -> bool:
    return names[0] == "#" and len(names) > 1


def _is_pandas_header(names: list[str], below: list[str], reading: Reading) -> bool:
    """`0,1,2,...` is also a board. Above a row that is none, it starts a grid."""
    if len(names) < 4 or names != list(map(str, range(len(names)))) or len(below) != len(names):
        return False
    return is_board(below, reading.size) or sorted(below) == sorted(names)


def _are_labels(names: list[str]) -> bool:
    """Whether numbered names are a header. A board has numbers too, but no long words."""
    numbers = [name for name in names if name.isdecimal()]
    if not numbers:
        return all(re.fullmatch(r"|[^\W\d].*", name) for name in names)
    counts_up = all(name == str(at) for name, at in zip(numbers, count()))
    return counts_up and (not names[0] or any(len(name) > 1 and name.isalpha() for name in names))


def _are_words(names: list[str]) -> bool:
    return len(names) > 1 and all(re.fullmatch(r"|[^\W\d_][\w ]*+", name) for name in names)


def _may_be_cell(name: str) -> bool:
    return name.lower() not in (*SETTINGS, "moves", "id", "")
