"""The columns of a part."""

import pyarrow as pa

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
