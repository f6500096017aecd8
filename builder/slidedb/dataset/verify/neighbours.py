"""Each row against its neighbours, whose distances an index holds, so a fault can be named."""

from bisect import bisect
from math import factorial

import numpy as np
import pyarrow.parquet as pq

from slidedb.dataset.verify.index import ABSENT, ELSEWHERE, PartialIndex, RankWindow
from slidedb.dataset.verify.part_rows import FAULTS_PER_CHECK, PartRows, numbers
from slidedb.dataset.verify.rules import boards_of, keys_of


def check_neighbours(
    rows: PartRows, first_keys: list[str], part_rows: list[int], memory: int
) -> None:
    """Where the index of a complete dataset would not fit, it holds a window of ranks at a time."""
    if not rows.manifest.complete:
        return _check_against(PartialIndex(rows.rules, part_rows), rows, first_keys)
    permutations = factorial(rows.rules.cells)
    for start in range(0, permutations, memory):
        if not rows.faults:
            window = range(start, min(start + memory, permutations))
            _check_against(RankWindow(rows.rules, window), rows, first_keys)
    return None


def _check_against(index: RankWindow | PartialIndex, rows: PartRows, first_keys: list[str]) -> None:
    rules, depth = rows.rules, rows.manifest.spec.max_depth
    limit = ABSENT if depth is None else depth

    def check(part: int, file: pq.ParquetFile) -> None:
        for _, keys, batch in rows.batches(part, file, ["distance", "optimal_moves"]):
            boards, distances = boards_of(keys), numbers(batch["distance"])
            listed, mislisted = rows.masks(batch["optimal_moves"]), np.zeros(len(keys), bool)
            for blank, chosen in rules.by_blank(boards):
                own, unmatched = distances[chosen], listed[chosen].astype(np.int64)
                for move, moved in rules.neighbours(boards.take(chosen, axis=1), blank):
                    theirs = index.find(moved)
                    step, unknown = own - theirs, theirs == ELSEWHERE
                    unmatched ^= np.where(unknown, unmatched & 1 << move, (step == 1) * (1 << move))
                    wrong = (np.abs(step) > 1) & ~unknown & ((theirs != ABSENT) | (own < limit))
                    for at in np.flatnonzero(wrong)[:FAULTS_PER_CHECK]:
                        other = keys_of(moved[:, [at]])[0].decode()
                        if theirs[at] == ABSENT:
                            rows.fault(bisect(first_keys[1:], other), "it is missing", other)
                        else:
                            gap = f"its distance is {own[at]}, but its neighbour {other} has "
                            rows.fault(part, f"{gap}{theirs[at]}", keys[chosen[at]].decode())
                mislisted[chosen] = unmatched != 0
            rows.check(part, keys, mislisted, "optimal_moves is not the moves that get nearer")

    rows.each_part("Indexing", index.add)
    rows.each_part("Comparing neighbours", check)
