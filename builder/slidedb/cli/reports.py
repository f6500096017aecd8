"""The few records of a report, as words or in a format for programs."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from slidedb.puzzle.board import Board, Picture, goal_name, stored_form

if TYPE_CHECKING:
    from slidedb.records.write.destination import Destination
    from slidedb.records.write.text_table import Columns

Kind = Literal["goal", "string", "int64", "double", "bool", "strings", "json"]


def write_report(
    records: list[dict[str, Any]],
    kinds: Mapping[str, Kind],
    destination: "Destination",
    words: Iterable[object] | None = None,
) -> None:
    """`kinds` names the columns. Text is the `words`, or else a table."""
    from slidedb.records.write.text_table import printable, table

    if destination.is_text and words is not None:
        destination.write(printable(f"{text}\n") for text in words)
        return
    is_parquet = destination.resolved_format == "parquet"
    columns = {
        name: [_plain(record[name], kind, is_parquet) for record in records]
        for name, kind in kinds.items()
    }
    goals = [record.get("goal") for record in records]
    if any(isinstance(goal, Picture) for goal in goals):
        kinds = {**kinds, "rules": "string"}
        columns["rules"] = [goal.rules if isinstance(goal, Picture) else None for goal in goals]
    if destination.is_text:
        destination.write(table([columns]))
    else:
        _write_typed(columns, kinds, destination)


def check_picture_file(path: Path, kind: str | None = None) -> None:
    """Raise now, and not after the work, if the picture cannot be written."""
    from slidedb.api.plotting import check_picture
    from slidedb.records.write.destination import Destination

    check_picture(path, kind)
    Destination("text", path)


def _plain(value: Any, kind: Kind, is_parquet: bool) -> Any:
    """With text in place of boards, paths and sizes."""
    if isinstance(value, Board):
        if kind == "goal" and (named := goal_name(value)):
            return named
        return stored_form(value) if is_parquet else str(value)
    if isinstance(value, dict):
        return {name: _plain(item, kind, is_parquet) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, kind, is_parquet) for item in value]
    if kind in ("string", "strings") and value is not None:
        return str(value)
    return value


def _write_typed(columns: "Columns", kinds: Mapping[str, Kind], destination: "Destination") -> None:
    import pyarrow as pa  # text does without it, and starts sooner

    from slidedb.records.column_types import as_json
    from slidedb.records.write.output import write_table

    types = {"goal": pa.string(), "strings": pa.list_(pa.string())}
    fields, arrays = [], []
    for name, kind in kinds.items():
        if destination.resolved_format == "parquet" and kind != "json":
            field, array = pa.field(name, types.get(kind, kind)), columns[name]
        else:
            field, array = as_json(name, columns[name])
        fields.append(field)
        arrays.append(array)
    schema = pa.schema(fields)
    write_table(schema, [pa.record_batch(arrays, schema=schema)], destination)
