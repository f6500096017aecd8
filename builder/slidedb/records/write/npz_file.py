"""A labelled sample as numpy arrays, which load without pickle."""

from typing import IO, Any

import numpy as np
import pyarrow as pa

from slidedb.errors import InputError
from slidedb.notation.one_board import parse_size
from slidedb.puzzle.moves import all_moves
from slidedb.runtime.columns import to_numpy
from slidedb.wording import function, option

_NEEDED = {"cells", "optimal_moves", "distance", "size", "metric", "convention"}


def write_npz(table: pa.Table, file: IO[bytes]) -> None:
    """`distance` is -1 for an unreachable board. `optimal` has a column for each of `moves`."""
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    if not columns.keys() >= _NEEDED or any(columns.get("error", pa.nulls(0)).to_pylist()):
        raise InputError(
            f".npz holds the result of {function('sample')} "
            f"with {option('extras', 'cells,optimal_moves')}"
        )
    sizes, metrics, conventions = (
        columns[n].unique().to_pylist() for n in ("size", "metric", "convention")
    )
    if len(sizes) != 1 or len(metrics) != 1 or conventions != ["blank"]:
        raise InputError(
            ".npz holds one board or more, of one size and metric, with moves of the blank"
        )
    size = parse_size(sizes[0])
    moves, lists = all_moves(size, metrics[0]), columns["optimal_moves"].dictionary_encode("encode")
    marks = [
        [move in (text or "").split() for move in moves] for text in lists.dictionary.to_pylist()
    ]
    arrays: dict[str, Any] = {
        "cells": to_numpy(columns["cells"].flatten())
        .astype(np.min_scalar_type(size.cells - 1))
        .reshape(-1, size.cells),
        "distance": np.array(
            [-1 if d is None else d for d in columns["distance"].to_pylist()], np.int16
        ),
        "optimal": np.array(marks)[to_numpy(lists.indices)],
        "moves": np.array(moves),
    }
    arrays |= {
        name: np.array(columns[name].to_pylist())
        for name in ("split", "path_id", "step")
        if name in columns
    }
    np.savez_compressed(file, **arrays)
