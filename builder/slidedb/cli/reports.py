"""The few records of a report, as words or in a format for programs."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from slidedb.puzzle.board import Board, stored_form
from slidedb.puzzle.goals import goal_name
from slidedb.records.write.destination import Destination
from slidedb.records.write.text_table import printable, table

Kind = Literal["goal", "string", "int64", "double", "bool", "strings", "json"]


def write_report(
    records: list[dict[str, Any]],
    kinds: Mapping[str, Kind],
    destination: Destination,
    words: Iterable[object] | None = None,
) -> None:
    """Text is the `words`, or else a table."""
    if destination.is_text and words is not None:
        return destination.write(printable(f"{text}\n") for text in words)
    is_parquet = destination.resolved_format == "parquet"

    def plain(value: Any, kind: Kind) -> Any:
        if isinstance(value, Board):
            name = goal_name(value) if kind == "goal" else None
            return name or (stored_form(value) if is_parquet else str(value))
        if isinstance(value, dict):
            return {name: plain(item, kind) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item, kind) for item in value]
        return str(value) if kind in ("string", "strings") and value is not None else value

    columns = {name: [plain(record[name], kinds[name]) for record in records] for name in kinds}
    if destination.is_text:
        return destination.write(table([columns]))
    import pyarrow as pa  # text does without it, and starts sooner

    from slidedb.records.column_types import as_json
    from slidedb.records.write.output import write_table

    types = {"goal": pa.string(), "strings": pa.list_(pa.string())}
    typed = [
        (pa.field(name, types.get(kind, kind)), columns[name])
        if is_parquet and kind != "json"
        else as_json(name, columns[name])
        for name, kind in kinds.items()
    ]
    schema = pa.schema([field for field, _ in typed])
    batch = pa.record_batch([column for _, column in typed], schema=schema)
    return write_table(schema, [batch], destination)
