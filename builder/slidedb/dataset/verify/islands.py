"""What only blocks and cars store: the rows of `unreachable`, and every row's island.

The islands are found afresh, by joining the two ends of every step. So the stored numbers are
equal across each move, are the lowest rank of their island, and merge no two islands.
"""

from collections import defaultdict
from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from slidedb.dataset.schema import UNREACHABLE_SCHEMA
from slidedb.dataset.verify.block_rules import BlockRules
from slidedb.dataset.verify.part_rows import FAULTS_PER_CHECK, PartRows, numbers
from slidedb.dataset.verify.row_checks import has_columns, has_metadata, states_truly
from slidedb.dataset.verify.rules import Array, boards_of
from slidedb.runtime.progress import Progress

_BATCH_ROWS = 1 << 15
_NOWHERE = -1


def check_islands(rows: PartRows, rules: BlockRules, progress: Progress) -> None:
    """The rows of `states` must be sound by themselves."""
    stored = _Stored(rows, rules)
    manifest = rows.manifest
    rows.each_part("Reading islands", stored.add_states)
    unreachable = range(len(manifest.parts), len(manifest.files))
    rows.begin("Verifying unreachable states", sum(part.rows for part in manifest.unreachable))
    for part in unreachable:
        rows.one_part(stored.add_unreachable, part)
    if not rows.faults:
        stored.report(stored.parts == _NOWHERE, lambda _: "it is missing")
    if rows.faults:
        return
    lowest = _lowest_ranks(rows, rules, progress)
    is_state = stored.parts < len(manifest.parts)
    has_a_state = np.zeros(len(lowest), bool)
    has_a_state[lowest[is_state]] = True
    stored.report(has_a_state[lowest] & ~is_state, lambda _: "moves join it to a row of states")
    stored.report(
        stored.islands != lowest,
        lambda rank: f"its island is wrong: the lowest rank that it reaches is {lowest[rank]}",
    )


class _Stored:
    """By rank: the part that holds each arrangement, and the island that it states."""

    def __init__(self, rows: PartRows, rules: BlockRules) -> None:
        self._rows, self._rules = rows, rules
        self.parts = np.full(rules.arrangements, _NOWHERE, np.int32)
        self.islands = np.zeros(rules.arrangements, np.int64)
        self._last_rank = -1  # of the unreachable rows so far

    def add_states(self, part: int, file: pq.ParquetFile) -> None:
        extremes: dict[tuple[int, str], list[Any]] = defaultdict(list)
        for group, _, batch in self._rows.batches(part, file, ["rank", "island"]):
            ranks, islands = numbers(batch["rank"]), numbers(batch["island"])
            self.parts[ranks], self.islands[ranks] = part, islands
            extremes[group, "island"] += [islands.min(), islands.max()]
        self._check_statistics(part, file, extremes)

    def add_unreachable(self, part: int, file: pq.ParquetFile) -> None:
        """The parts must come in order, after all those of `states`."""
        rows = self._rows
        if not has_columns(file, UNREACHABLE_SCHEMA):
            rows.fault(part, "its columns are not those of a dataset")
            return
        extremes: dict[tuple[int, str], list[Any]] = defaultdict(list)
        count, first_key, last_key = 0, "", ""
        for group, keys, batch in rows.batches(part, file, ["rank", "island"]):
            ranks, islands = numbers(batch["rank"]), numbers(batch["island"])
            if not self._are_sound(part, keys, ranks):
                return
            self.parts[ranks], self.islands[ranks], self._last_rank = part, islands, ranks[-1]
            count += len(keys)
            first_key, last_key = first_key or keys[0].decode(), keys[-1].decode()
            extremes[group, "board"] += [keys[0].decode(), last_key]
            extremes[group, "rank"] += [ranks[0], ranks[-1]]
            extremes[group, "island"] += [islands.min(), islands.max()]
        entry = rows.manifest.files[part]
        if (count, first_key, last_key) != (entry.rows, entry.first_key, entry.last_key):
            rows.fault(part, "its rows or key range are not those in the manifest")
        if not has_metadata(file, rows.manifest):
            rows.fault(part, "its metadata is not that of this dataset")
        self._check_statistics(part, file, extremes)

    def report(self, is_wrong: Array, message: Callable[[int], str]) -> None:
        """The first few, each in its part. One that has none goes where a state would lie."""
        for rank in np.flatnonzero(is_wrong)[:FAULTS_PER_CHECK].tolist():
            key, part = self._rules.keys[rank].decode(), int(self.parts[rank])
            if part == _NOWHERE:
                part = self._rows.part_of(key)
            self._rows.fault(part, message(rank), key)

    def _are_sound(self, part: int, keys: Array, stated_ranks: Array) -> bool:
        rows, rules, boards = self._rows, self._rules, boards_of(keys)
        if rows.check(part, keys, ~rules.are_boards(boards), "it is not a board"):
            return False
        ranks = rules.ranks(boards)
        checks = {
            "it is doubled or out of order": np.diff(ranks, prepend=self._last_rank) <= 0,
            "its rank is wrong": stated_ranks != ranks,
            "it is a goal": rules.are_goals(boards),
            "it is doubled: another part has it too": self.parts[ranks] != _NOWHERE,
        }
        failed = [rows.check(part, keys, wrong, fault) for fault, wrong in checks.items()]
        return not any(failed)

    def _check_statistics(
        self, part: int, file: pq.ParquetFile, extremes: dict[tuple[int, str], list[Any]]
    ) -> None:
        """Those of `island` are optional, but a reader would trust them."""
        for (group, name), values in extremes.items():
            column = file.metadata.row_group(group).column(file.schema.names.index(name))
            is_left_out = name == "island" and column.statistics is None
            if not is_left_out and not states_truly(column.statistics, values):
                self._rows.fault(part, f"the statistics of {name} in row group {group} are wrong")


def _lowest_ranks(rows: PartRows, rules: BlockRules, progress: Progress) -> Array:
    """By rank: the lowest that moves lead to."""
    count, joining = rules.arrangements, Lock()
    forest = _Forest(count)

    def join_steps(start: int) -> None:
        boards = boards_of(rules.keys[start : start + _BATCH_ROWS])
        for step in rules.steps(boards):
            ends = rules.ranks(step.boards)
            with joining:
                forest.join(start + step.chosen, ends)
        with joining:
            progress("Finding islands", start + boards.shape[1], count)

    rows.workers.run(join_steps, range(0, count, _BATCH_ROWS))
    for start in range(0, count, _BATCH_ROWS):
        forest.roots(np.arange(start, min(start + _BATCH_ROWS, count)))
    return forest.lower


class _Forest:
    """Sets of ranks. Each rank points to a `lower` one of its set, and the lowest to itself."""

    def __init__(self, count: int) -> None:
        self.lower = np.arange(count)

    def join(self, these: Array, those: Array) -> None:
        while len(these):
            these, those = self.roots(these), self.roots(those)
            are_apart = these != those
            these, those = these[are_apart], those[are_apart]
            higher = np.maximum(these, those)
            np.minimum.at(self.lower, higher, np.minimum(these, those))
            self.roots(higher)  # flattens the chains just made, by halves

    def roots(self, ranks: Array) -> Array:
        """These ranks point straight to them afterwards."""
        while True:
            above: Array = self.lower[ranks]
            further = self.lower[above]
            if np.array_equal(above, further):
                return above
            self.lower[ranks] = further
