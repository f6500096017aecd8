"""Arrow batches as CSV and JSON, a column at a time."""

import json
import re
import string
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slidedb.notation.values import to_json, to_text
from slidedb.records.column_types import HOLDS_JSON, is_text, values_of
from slidedb.records.dialect import guard
from slidedb.runtime.columns import by_value, from_texts, text_bytes, text_scalar

Spell = Callable[[Any], str]
"""A Python value as the text of one cell, in some format."""

# The bytes that neither CSV nor JSON quotes or escapes.
_IS_PLAIN = np.zeros(256, bool)
_IS_PLAIN[list(f"{string.ascii_letters}{string.digits} /.".encode())] = True
# Semicolons and tabs too: a spreadsheet may split at either, and start a formula there.
_NEEDS_QUOTES = re.compile('[",;\t\r\n]')


def delimited(batches: Iterable[pa.RecordBatch], delimiter: str) -> Iterator[str]:
    """CSV or TSV, from batches that all have the same columns."""
    for number, batch in enumerate(batches):
        names = batch.column_names
        if number == 0 and names:
            yield delimiter.join(map(_csv_cell, names)) + "\n"
        parts: list[pa.Array | str] = []
        for field, column in zip(batch.schema, batch.columns, strict=True):
            if parts:
                parts.append(delimiter)
            if len(names) == 1:
                parts.append(_spelled(field, column, _lone_csv_cell))
            elif _is_plain(field, column):
                parts.append(column)
            else:
                parts.append(_spelled(field, column, _csv_cell))
        yield _joined([*parts, "\n"])


def _csv_cell(value: object) -> str:
    text = guard(to_text(value))
    if _NEEDS_QUOTES.search(text):
        return '"' + text.replace('"', '""') + '"'
    return text


def _lone_csv_cell(value: object) -> str:
    """An empty line would be no row."""
    return _csv_cell(value) or '""'


def json_lines(batches: Iterable[pa.RecordBatch]) -> Iterator[str]:
    """One object to a line."""
    for batch in batches:
        parts: list[pa.Array | str] = []
        for field, column in zip(batch.schema, batch.columns, strict=True):
            before = ", " if parts else "{"
            parts.append(f"{before}{json.dumps(field.name)}: ")
            if _is_plain(field, column) and not column.null_count:
                parts += ['"', column, '"']
            else:
                parts.append(_spelled(field, column, to_json))
        yield _joined([*parts, "}\n"])


def json_array(batches: Iterable[pa.RecordBatch]) -> Iterator[str]:
    """One array, with an object to a line."""
    before = "\n"
    yield "["
    for lines in filter(None, json_lines(batches)):
        yield before + lines[:-1].replace("\n", ",\n")
        before = ",\n"
    yield "\n]\n"


def _is_plain(field: pa.Field, column: pa.Array) -> bool:
    """Whether it is text that needs neither quoting nor escaping, as boards and moves do."""
    return is_text(field) and bool(_IS_PLAIN.take(text_bytes(column)[0]).all())


def _spelled(field: pa.Field, column: pa.Array, spell: Spell) -> pa.Array:
    """`spell` of each value. The last line does that, and the others are shortcuts to it."""
    if field.metadata == HOLDS_JSON:
        return by_value(column, lambda text: spell(text and json.loads(text)))
    if field.type in (pa.string(), pa.bool_()) or pa.types.is_integer(field.type):
        return by_value(column, spell)
    if field.type == pa.float64() and pc.all(pc.is_finite(column)).as_py():
        return _spelled_floats(column, spell)
    if _holds_cells(column):
        return _spelled_cells(column, spell)
    if _holds_words(column):
        return _spelled_words(column, spell)
    return from_texts(map(spell, values_of(field, column)))


def _spelled_floats(column: pa.Array, spell: Spell) -> pa.Array:
    """Arrow writes `2` where Python writes `2.0`."""
    texts = column.cast(pa.string())
    is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-"))
    texts = pc.if_else(is_whole, _concatenated([texts, ".0"]), texts)
    return pc.coalesce(texts, text_scalar(spell(None)))


def _holds_cells(column: pa.Array) -> bool:
    """Whether each row is a list of two tiles or more, so that each has a comma."""
    if column.type != pa.list_(pa.int16()) or column.null_count or column.values.null_count:
        return False
    return pc.min(column.value_lengths()).as_py() not in (0, 1)


def _spelled_cells(column: pa.Array, spell: Spell) -> pa.Array:
    """Arrow joins the numbers. One example shows what the format puts around them."""
    numbers = pc.binary_join(column.cast(pa.list_(pa.string())), text_scalar(", "))
    opening, _, closing = spell([1, 2]).partition("1, 2")
    return _concatenated([opening, numbers, closing])


def _holds_words(column: pa.Array) -> bool:
    """Whether each row is a list of plain texts, such as boards, of which none is empty."""
    if column.type != pa.list_(pa.string()):
        return False
    words = column.values
    return _is_plain(column.type.value_field, words) and bool(np.diff(text_bytes(words)[1]).all())


def _spelled_words(column: pa.Array, spell: Spell) -> pa.Array:
    """Each distinct list is spelled once. Arrow cannot compare lists, so they are joined first."""

    def spell_joined(text: str | None) -> str:
        if text is None:
            return spell(None)
        return spell(text.split(",") if text else [])

    return by_value(pc.binary_join(column, text_scalar(",")), spell_joined)


def _joined(parts: list[pa.Array | str]) -> str:
    """The text of all the rows. With no column there are none."""
    if all(isinstance(part, str) for part in parts):
        return ""
    characters, _ = text_bytes(_concatenated(parts))
    return str(characters.data, "utf-8")


def _concatenated(parts: list[pa.Array | str]) -> pa.Array:
    """For each row, its text from each column and the fixed texts. Null counts as empty."""
    pieces = [text_scalar(part) if isinstance(part, str) else part for part in parts]
    separator = text_scalar("")
    return pc.binary_join_element_wise(*pieces, separator, null_handling="replace")
