"""What the writers add to text and CSV, and how the readers take it off again."""

import csv
import json
import re
from collections.abc import Iterable, Mapping

from slidedb.notation.board_text import MAX_TEXT
from slidedb.notation.settings import RENUMBERED, SETTINGS

csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT))

_MEANINGS = {
    "blank": "letters give the way the blank travels",
    "tile": "letters give the way the tile travels",
    "number": "numbers name the tile that moves",
}
_PIECE_MOVES = "moves name a piece and the way it goes"  # the `tile` of blocks and cars
# `# size 3x3, goal last, metric single, moves blank (letters give ...)`
_HEADING = re.compile(
    r"# size (?P<size>\d++x\d++)(?:, goal (?P<goal>[\w /#?.<>^]++))?"
    r"(?:, metric (?P<metric>\w++))?(?:, rules (?P<rules>\w++))?"
    rf"(?:, {_PIECE_MOVES}|, moves (?P<convention>\w++)(?: \([\w ]++\))?)?"
    r"(?:, renumbered from (?P<renumbered>[-\w ]++))?"
)
# The start of what a spreadsheet would run, after any guards that it already has.
_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[-=+@])")
# A negative number starts like a formula, and is harmless.
_NEGATIVE = re.compile(r"-[0-9]++(?:\.[0-9]++)?(?:e[-+]?[0-9]++)?")
# What a bare cell of the text table would lose, or what would end it early.
_NOT_BARE = re.compile(r'^[#\s]|[|"]|\s$')
# A bar, and then a JSON string or else bare text.
_TABLE_CELL = re.compile(
    r'\|\s*+(?:("(?:[^"\\]|\\["\\bfnrt]|\\u[0-9a-f]{4})*")\s*+(?=\||$)|([^|]*+))'
)


def heading(settings: Mapping[str, str]) -> str:
    """The comment that states the settings of the boards below it."""
    names = [name for name in SETTINGS if name in settings and name != "convention"]
    parts = [f"{name} {settings[name]}" for name in names]
    convention = settings.get("convention")
    if convention == "tile" and settings.get("rules") in ("blocks", "cars"):
        parts.append(_PIECE_MOVES)
    elif convention:
        parts.append(f"moves {convention} ({_MEANINGS.get(convention, 'unknown')})")
    if numbering := settings.get(RENUMBERED):
        parts.append(f"renumbered from {numbering}")
    return f"# {', '.join(parts)}"


def read_heading(line: str) -> dict[str, object] | None:
    """The settings, if the line is a heading."""
    match = _HEADING.fullmatch(line.strip())
    if not match:
        return None
    stated: dict[str, object] = {name: text for name, text in match.groupdict().items() if text}
    if _PIECE_MOVES in line:
        stated["convention"] = "tile"
    return stated


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def unguard(text: str) -> str:
    """The inverse of `guard`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def table_cell(text: str) -> str:
    """A cell of the text table: bare, or a JSON string where it would upset table or terminal."""
    if not text.isprintable():
        return json.dumps(text)
    return json.dumps(text, ensure_ascii=False) if _NOT_BARE.search(text) else text


def split_cells(line: str, delimiter: str) -> list[str]:
    """The cells of one line of CSV or TSV, or with `|` of the text table or a Markdown table."""
    if delimiter == "|":
        return _table_cells(line)
    if '"' not in line and "'" not in line:
        return [cell.strip() for cell in line.split(delimiter)]
    return clean_cells(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))


def clean_cells(cells: list[str]) -> list[str]:
    return [unguard(cell.strip()) for cell in cells]


def _table_cells(line: str) -> list[str]:
    cells = _TABLE_CELL.findall(f"|{line}")
    return [json.loads(quoted, strict=False) if quoted else bare.strip() for quoted, bare in cells]


def unique_names(names: Iterable[str]) -> list[str]:
    """The names, with `_2`, `_3` and so on after repeats."""
    seen: dict[str, int] = {}
    for name in names:
        fresh = name
        while fresh in seen:
            seen[name] += 1
            fresh = f"{name}_{seen[name]}"
        seen[fresh] = 1
    return list(seen)
