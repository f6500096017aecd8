"""Arrow batches as CSV and JSON, a column at a time."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slidedb.notation.values import to_json, to_text
from slidedb.records.column_types import HOLDS_JSON, as_values, from_arrow
from slidedb.records.dialect import guard
from slidedb.runtime.columns import by_value, from_texts, text_bytes, text_scalar

_IS_PLAIN = np.array(
    [chr(code).isalnum() or chr(code) in " /." for code in range(128)] + [False] * 128
)


def delimited(batches: Iterable[pa.RecordBatch], delimiter: str) -> Iterator[str]:
    """CSV or TSV, from batches that all have the same columns."""
    for number, batch in enumerate(batches):
        names = batch.column_names
        if number == 0:
            yield delimiter.join(map(_csv_cell, names)) + "\n" * bool(names)
        spell = _csv_cell if len(names) > 1 else lambda value: _csv_cell(value) or '""'
        parts: list[pa.Array | str] = []
        for name in names:
            plain = len(names) > 1 and _is_plain(batch[name], batch.field(name))
            parts += [batch[name] if plain else _spelled(batch, name, spell), delimiter]
        yield _joined([*parts[:-1], "\n"])


def json_lines(batches: Iterable[pa.RecordBatch]) -> Iterator[str]:
    """One object to a line."""
    for batch in batches:
        parts: list[pa.Array | str] = []
        for name in batch.column_names:
            column = batch[name]
            parts.append(f"{', ' if parts else '{'}{json.dumps(name)}: ")
            if _is_plain(column, batch.field(name)) and not column.null_count:
                parts += ['"', column, '"']
            else:
                parts.append(_spelled(batch, name, to_json))
        yield _joined([*parts, "}\n"])


def json_array(batches: Iterable[pa.RecordBatch]) -> Iterator[str]:
    """One array, with an object to a line."""
    before = "\n"
    yield "["
    for lines in filter(None, json_lines(batches)):
        yield before + lines[:-1].replace("\n", ",\n")
        before = ",\n"
    yield "\n]\n"


def _is_plain(column: pa.Array, field: pa.Field) -> bool:
    """Whether it is text that needs neither quoting nor escaping, as boards and moves do."""
    is_text = field.type == pa.string() and field.metadata != HOLDS_JSON
    return is_text and bool(_IS_PLAIN.take(text_bytes(column)[0]).all())


def _are_words(column: pa.Array, field: pa.Field) -> bool:
    return _is_plain(column, field) and bool(np.diff(text_bytes(column)[1]).all())


def _spelled(batch: pa.RecordBatch, name: str, spell: Callable[[Any], str]) -> pa.Array:
    field, column = batch.field(name), batch[name]
    if field.metadata == HOLDS_JSON:
        return by_value(column, lambda text: spell(text and json.loads(text)))
    if field.type in (pa.string(), pa.bool_()) or pa.types.is_integer(field.type):
        return by_value(column, spell)
    if field.type == pa.float64() and pc.all(pc.is_finite(column)).as_py():
        texts = pc.replace_substring_regex(column.cast(pa.string()), r"^(-?\d+)$", r"\1.0")
        return pc.coalesce(texts, text_scalar(spell(None)))
    if field.type == pa.list_(pa.int16()) and not column.null_count + column.values.null_count:
        joined = pc.binary_join(column.cast(pa.list_(pa.string())), text_scalar(", "))
        opening, _, closing = spell([7, 7]).partition("7, 7")
        if pc.min(column.value_lengths()).as_py() not in (0, 1):
            return pc.binary_join_element_wise(
                text_scalar(opening), joined, text_scalar(closing), text_scalar("")
            )
    if field.type == pa.list_(pa.string()) and _are_words(column.values, field.type.value_field):
        joined = pc.binary_join(column, text_scalar(","))  # Arrow cannot compare lists
        return by_value(
            joined, lambda text: spell(None if text is None else re.findall("[^,]+", text))
        )
    return from_texts(map(spell, as_values(from_arrow(field, column))))


def _joined(parts: list[pa.Array | str]) -> str:
    if all(isinstance(part, str) for part in parts):
        return ""
    pieces = [text_scalar(part) if isinstance(part, str) else part for part in [*parts, ""]]
    lines = pc.binary_join_element_wise(*pieces, null_handling="replace")
    return str(text_bytes(lines)[0].data, "utf-8")


def _csv_cell(value: object) -> str:
    text = guard(to_text(value))
    # Semicolons and tabs too: a spreadsheet may split at either, and start a formula there.
    return '"' + text.replace('"', '""') + '"' if re.search('[",;\t\r\n]', text) else text
