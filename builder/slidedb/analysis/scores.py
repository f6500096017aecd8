"""The totals of an evaluation."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa

from slidedb.puzzle.arrays import Array
from slidedb.runtime.columns import to_numpy

SCORES = (
    "boards",
    "mean_absolute_error",
    "exact_share",
    "overestimates",
    "optimal_share",
    "unreadable",
)


class ScoreCounter:
    """Sums up records as they stream past, under a key such as the distance or a model's name."""

    def __init__(self) -> None:
        self._sums: dict[Any, Array] = defaultdict(lambda: np.zeros(9))

    def add(self, records: pa.RecordBatch, keys: pa.Array) -> None:
        def present(name: str) -> Array:
            return to_numpy(records[name].is_valid())

        def values(name: str) -> Array:
            column = records[name].cast(pa.float64())
            numbers = np.frombuffer(
                column.buffers()[1] or b"", float, len(column), 8 * column.offset
            )
            return np.where(present(name), numbers, 0)

        gaps, encoded = values("distance_error"), keys.dictionary_encode("encode")
        terms = [
            ~present("error"),
            abs(gaps),
            present("distance_error"),
            gaps > 1e-9,
            present("note"),
        ]
        terms += [
            measure(name)
            for name in ("distance_is_exact", "move_is_optimal")
            for measure in (values, present)
        ]
        sums = [
            np.bincount(to_numpy(encoded.indices), term, len(encoded.dictionary)) for term in terms
        ]
        for key, row in zip(encoded.dictionary.to_pylist(), np.transpose(sums), strict=True):
            self._sums[key] += row

    def scores(self) -> dict[Any, dict[str, Any]]:
        """For each key, in the order met. A share is None where nothing was predicted."""
        return {key: _scores(sums) for key, sums in self._sums.items() if sums[0]}

    def overall(self) -> dict[str, Any]:
        return _scores(sum(self._sums.values(), np.zeros(9)))


def _scores(sums: Array) -> dict[str, Any]:
    boards, gaps, numbers, over, unread, exact, distances, optimal, moves = sums.tolist()
    mean, exact_share, optimal_share = (
        part / whole if whole else None
        for part, whole in ((gaps, numbers), (exact, distances), (optimal, moves))
    )
    return dict(
        zip(
            SCORES,
            (int(boards), mean, exact_share, int(over), optimal_share, int(unread)),
            strict=True,
        )
    )
