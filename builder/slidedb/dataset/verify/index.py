"""The distances that a dataset claims, held so that a neighbour's can be found at once.

The keys and ranks that go in must have been checked.
"""

import numpy as np
import pyarrow.parquet as pq

from slidedb.dataset.verify.part_rows import numbers
from slidedb.dataset.verify.rules import MAX_RANK_CELLS, Array, Rules, keys_of

ABSENT = 255
ELSEWHERE = 254
_BATCH_ROWS = 1 << 17


class RankWindow:
    """One byte for each permutation in a range of ranks."""

    def __init__(self, rules: Rules, window: range) -> None:
        self._rules, self._before = rules, window.start - 1
        self._distances = np.full(len(window) + 2, ABSENT, np.uint8)
        self._distances[[0, -1]] = ELSEWHERE

    def add(self, part: int, file: pq.ParquetFile) -> None:
        for batch in file.iter_batches(_BATCH_ROWS, None, ["rank", "distance"], False):
            places = numbers(batch["rank"]) - self._before
            inside = slice(*places.searchsorted([1, len(self._distances) - 1]))
            self._distances[places[inside]] = numbers(batch["distance"])[inside]

    def find(self, boards: Array) -> Array:
        return self._distances.take(self._rules.ranks(boards) - self._before, mode="clip")


class PartialIndex:
    """The states in their stored order."""

    def __init__(self, rules: Rules, part_rows: list[int]) -> None:
        self._rules = rules
        self._ranked = rules.cells <= MAX_RANK_CELLS
        self._starts = np.cumsum([0, *part_rows])
        self._states = np.empty(sum(part_rows), "i8" if self._ranked else f"S{rules.cells}")
        self._distances = np.empty(sum(part_rows), np.uint8)

    @staticmethod
    def memory(rules: Rules, rows: int) -> int:
        return rows * (1 + (8 if rules.cells <= MAX_RANK_CELLS else rules.cells))

    def add(self, part: int, file: pq.ParquetFile) -> None:
        row, name = self._starts[part], "rank" if self._ranked else "board"
        for batch in file.iter_batches(_BATCH_ROWS, None, [name, "distance"], False):
            span, row = slice(row, row + len(batch)), row + len(batch)
            self._states[span] = np.frombuffer(
                batch[name].buffers()[-1], self._states.dtype, len(batch)
            )
            self._distances[span] = numbers(batch["distance"])

    def find(self, boards: Array) -> Array:
        wanted = self._rules.ranks(boards) if self._ranked else keys_of(boards)
        rows = self._states.searchsorted(wanted).clip(max=len(self._states) - 1)
        return np.where(self._states[rows] == wanted, self._distances[rows], np.uint8(ABSENT))
