"""What the writers add to text and CSV, and how the readers take it off again."""

import csv
import json
import re
from collections.abc import Iterable, Mapping

from slidedb.notation.board_text import MAX_TEXT
from slidedb.notation.settings import SETTINGS

csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT))

_MEANINGS = {
    "blank": "letters give the way the blank travels",
    "tile": "letters give the way the tile travels",
    "number": "numbers name the tile that moves",
}
_HEADING = re.compile(
    r"# size (?P<size>\d++x\d++)(?:, goal (?P<goal>[a-z]++|[\d /]++))?"
    r"(?:, metric (?P<metric>\w++))?(?:, moves (?P<convention>\w++)(?: \([\w ]++\))?)?"
)
_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[-=+@])")
_NEGATIVE = re.compile(r"-[0-9]++(?:\.[0-9]++)?(?:e[-+]?[0-9]++)?")
_NOT_BARE = re.compile(r'^[#\s]|[|"]|\s$')
_TABLE_CELL = re.compile(
    r'\|\s*+(?:("(?:[^"\\]|\\["\\bfnrt]|\\u[0-9a-f]{4})*")\s*+(?=\||$)|([^|]*+))'
)


def heading(settings: Mapping[str, str]) -> str:
    """The comment that states the settings of the boards below it."""
    parts = [f"{name} {settings[name]}" for name in SETTINGS[:-1] if name in settings]
    if convention := settings.get("convention"):
        parts.append(f"moves {convention} ({_MEANINGS.get(convention, 'unknown')})")
    return f"# {', '.join(parts)}"


def read_heading(line: str) -> dict[str, object] | None:
    """The settings, if the line is a heading."""
    match = _HEADING.fullmatch(line.strip())
    return {name: value for name, value in match.groupdict().items() if value} if match else None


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
