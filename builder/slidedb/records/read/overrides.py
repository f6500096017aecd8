"""One note for each option that the input overrides."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from slidedb.errors import InputError
from slidedb.notation.board_columns import value_at
from slidedb.notation.board_text import excerpt
from slidedb.notation.one_board import parse_board_and_goal, parse_size
from slidedb.records.read.entries import Entries
from slidedb.records.read.reading import note, role_of
from slidedb.wording import option


def noting_overrides(batches: Iterator[Entries], given: Mapping[str, Any]) -> Iterator[Entries]:
    # No option tells `blank` from the default.
    unnoted = {name for name in given if name != "convention" or given[name] != "blank"}
    for entries in batches:
        for name in sorted(unnoted & entries.settings.keys()):
            column = entries.settings[name]
            for own in column.unique().drop_null():
                text, row = own.as_py(), column.index(own).as_py()
                if _differ(name, text, given[name], entries, row):
                    unnoted.remove(name)
                    note(
                        f"line {entries.lines[row]} has the {name} {excerpt(text)}, "
                        f"which overrides {option(name)}"
                    )
                    break
        yield entries


def _differ(name: str, own: str, given: Any, entries: Entries, row: int) -> bool:
    with suppress(InputError):  # the row gets an error of its own
        if name == "size":
            return parse_size(own) != parse_size(given)
        if name != "goal":
            return role_of(own) != role_of(given)
        size = value_at(entries.settings["size"], row) if "size" in entries.settings else None
        board, goal = parse_board_and_goal(value_at(entries.boards, row), own, size)
        return goal != parse_board_and_goal(board, given)[1]
    return False
