"""Each row against its neighbours, whose distances an index holds, so a fault can be named."""

from bisect import bisect
from collections.abc import Callable
from math import factorial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.dataset.verify.index import ABSENT, ELSEWHERE, PartialIndex, RankWindow
from slidedb.dataset.verify.part_rows import FAULTS_PER_CHECK, PartRows, numbers
from slidedb.dataset.verify.rules import Array, boards_of, keys_of


def check_neighbours(rows: PartRows, part_rows: list[int], memory: int) -> None:
    """Where the index of a complete dataset would not fit, it holds a window of ranks at a time."""
    if not rows.manifest.complete:
        return _check_against(PartialIndex(rows.rules, part_rows), rows)
    permutations = factorial(rows.rules.cells)
    for start in range(0, permutations, memory):
        if not rows.faults:
            window = range(start, min(start + memory, permutations))
            _check_against(RankWindow(rows.rules, window), rows)
    return None


def compare(
    rows: PartRows, part: int, keys: Array, batch: pa.RecordBatch, find: Callable[[Array], Array]
) -> None:
    """`find` gives the distances of any boards, or `ABSENT`, or `ELSEWHERE` if it cannot tell."""
    rules, depth = rows.rules, rows.manifest.spec.max_depth
    boards, distances = boards_of(keys), numbers(batch["distance"])
    listed, mislisted = rows.masks(batch["optimal_moves"]), np.zeros(len(keys), bool)
    for blank, chosen in rules.by_blank(boards):
        own, unmatched = distances[chosen], listed[chosen].astype(np.int64)
        is_inside = own < (ABSENT if depth is None else depth)
        for move, moved in rules.neighbours(boards.take(chosen, axis=1), blank):
            theirs = find(moved)
            step, unknown = own - theirs, theirs == ELSEWHERE
            unmatched ^= np.where(unknown, unmatched & 1 << move, (step == 1) * (1 << move))
            wrong = (np.abs(step) > 1) & ~unknown & ((theirs != ABSENT) | is_inside)
            for at in np.flatnonzero(wrong)[:FAULTS_PER_CHECK]:
                other = keys_of(moved[:, [at]])[0].decode()
                if theirs[at] == ABSENT:
                    later_keys = [entry.first_key for entry in rows.manifest.parts[1:]]
                    rows.fault(bisect(later_keys, other), "it is missing", other)
                else:
                    gap = f"its distance is {own[at]}, but its neighbour {other} has {theirs[at]}"
                    rows.fault(part, gap, keys[chosen[at]].decode())
        mislisted[chosen] = unmatched != 0
    rows.check(part, keys, mislisted, "optimal_moves is not the moves that get nearer")


def _check_against(index: RankWindow | PartialIndex, rows: PartRows) -> None:
    def check(part: int, file: pq.ParquetFile) -> None:
        for _, keys, batch in rows.batches(part, file, ["distance", "optimal_moves"]):
            compare(rows, part, keys, batch, index.find)

    rows.each_part("Indexing", index.add)
    rows.each_part("Comparing neighbours", check)
