"""A table of any puzzle, packed as `module/lookup.js` reads it.

The keys of the states that reach a goal are the paths through a graph, in which equal endings are
shared. That numbers them with no gap, whatever the rules. Each has its distance modulo 3.
"""

from typing import Any

import numpy as np

from slidedb.dataset.read.table import States, Table
from slidedb.puzzle.arrays import Array

_FIRST_DIGIT = 40  # 81 printable characters follow


def in_key_order(table: Table) -> tuple[Array, Array]:
    """The key and the distance of every state."""

    def keyed(states: States) -> tuple[Array, Array]:
        return table.puzzle.keys(states.boards(slice(None))), states.distances

    keys, distances = map(np.concatenate, zip(*table.scan(keyed), strict=True))
    order = keys.argsort(kind="stable")
    return keys[order], distances[order]


def packed(keys: Array, distances: Array) -> dict[str, Any]:
    characters, targets = _graph(keys.view(np.uint8).reshape(len(keys), -1))
    return {
        "characters": " ".join(characters),
        "targets": targets,
        "remainders": remainders(distances),
    }


def remainders(distances: Array) -> str:
    """Each modulo 3, and four to a character, as `module/puzzle.js` reads them."""
    digits = np.pad(distances % 3, (0, -len(distances) % 4)).astype(np.uint8)
    characters: Array = digits.reshape(-1, 4) @ np.array([1, 3, 9, 27], np.uint8)
    return (characters + np.uint8(_FIRST_DIGIT)).tobytes().decode()


def _graph(keys: Array) -> tuple[list[str], list[int]]:
    """By node, the characters of its edges; and by edge, the node that it leads to.

    It goes from the keys' last column to their first. The keys that start alike up to a column are
    at one node, and nodes that have the same edges are one.
    """
    shared = np.append(-1, (keys[1:] != keys[:-1]).argmax(axis=1))  # with the key before
    rows, ends = np.arange(len(keys)), np.zeros(len(keys), np.int64)  # by edge: a key, and its node
    characters: list[str] = [""]
    targets: list[int] = []
    for column in reversed(range(keys.shape[1])):
        marks = keys[rows, column]
        starts = np.flatnonzero(shared[rows] < column)
        lengths = np.diff(starts, append=len(rows))
        firsts, nodes = _equal_runs(ends << 8 | marks, starts, lengths)
        nodes += len(characters)
        for start, length in zip(starts[firsts].tolist(), lengths[firsts].tolist(), strict=True):
            characters.append(marks[start : start + length].tobytes().decode())
            targets += ends[start : start + length].tolist()
        rows, ends = rows[starts], nodes
    return characters, targets


def _equal_runs(values: Array, starts: Array, lengths: Array) -> tuple[Array, Array]:
    """One run of each sort, and the sort of each run. The values are under 2**32."""
    sorts = np.zeros(len(starts), np.int64)
    for turn in range(lengths.max()):
        longer = np.flatnonzero(lengths > turn)
        pairs = sorts[longer] << 32 | values[starts[longer] + turn]
        sorts[longer] = sorts.max() + 1 + np.unique(pairs).searchsorted(pairs)
    _, examples, sorts = np.unique(sorts, return_index=True, return_inverse=True)
    return examples, sorts
