"""The columns of a part."""

import pyarrow as pa

from slidedb.dataset.spec import Spec

MOVE_COLUMNS = ["parent_move", "optimal_moves"]
SCHEMA = pa.schema(
    [
        pa.field("board", pa.string(), nullable=False),
        pa.field("rank", pa.int64()),
        pa.field("distance", pa.int16(), nullable=False),
        pa.field("parent_move", pa.string()),
        pa.field("optimal_moves", pa.string(), nullable=False),
    ]
)
_ISLAND = pa.field("island", pa.int64(), nullable=False)
UNREACHABLE_SCHEMA = pa.schema([SCHEMA.field("board"), SCHEMA.field("rank"), _ISLAND])


def schema_of(spec: Spec) -> pa.Schema:
    """Version 2 adds the key that the parent move leads to, and may add the island."""
    if spec.format_version == 1:
        return SCHEMA
    schema = SCHEMA.append(pa.field("parent", pa.string()))
    return schema.append(_ISLAND) if spec.has_islands else schema
