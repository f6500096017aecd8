"""Each row by itself. A part is a task of its own, which may run anywhere."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import Manifest, part_metadata
from slidedb.dataset.schema import SCHEMA
from slidedb.dataset.verify.edges import EdgeSum
from slidedb.dataset.verify.index import ELSEWHERE
from slidedb.dataset.verify.part_rows import PartRows, numbers
from slidedb.dataset.verify.rules import MAX_RANK_CELLS, Array, boards_of, tiles_of
from slidedb.dataset.verify.verification import Fault
from slidedb.runtime.progress import silent
from slidedb.runtime.threads import Workers


@dataclass
class PartTally:
    """What was seen of a part."""

    layers: Array = field(default_factory=lambda: np.zeros(ELSEWHERE, np.int64))
    first_key: str = ""
    last_key: str = ""
    edges: int | None = 0  # None once a row is seen that cannot be right
    faults: list[Fault] = field(default_factory=list)
    later_faults: list[str] = field(default_factory=list)  # which matter if the rows are sound


def tally_part(folder: Folder, manifest: Manifest, edges: EdgeSum | None, part: int) -> PartTally:
    rows = PartRows(folder, manifest, Workers(1), silent)
    checks = RowChecks(rows, edges)
    rows.one_part(checks.check_part, part)
    checks.tally.faults = rows.faults
    return checks.tally


class RowChecks:
    """For rows that come in order."""

    def __init__(self, rows: PartRows, edges: EdgeSum | None) -> None:
        self._rows, self._rules, self._manifest = rows, rows.rules, rows.manifest
        self.tally, self._edges, spec = PartTally(), edges, rows.manifest.spec
        self._goal = spec.puzzle.goal.key.encode()
        self._goal_parity = self._rules.ranks_and_parities(boards_of(np.array([self._goal])))[1]
        self._deepest = min(ELSEWHERE - 2, ELSEWHERE if spec.max_depth is None else spec.max_depth)

    def check_part(self, part: int, file: pq.ParquetFile) -> None:
        tally, footer = self.tally, file.metadata
        columns = [(f.name, getattr(f.type, "value_type", f.type)) for f in file.schema_arrow]
        if columns != [(field.name, field.type) for field in SCHEMA]:
            return self._rows.fault(part, "its columns are not those of a dataset")
        if not footer.num_rows:
            return self._rows.fault(part, "it has no rows")
        if not part_metadata(self._manifest.spec).items() <= (footer.metadata or {}).items():
            tally.later_faults.append("its metadata is not that of this dataset")
        bounds: dict[tuple[int, int], list[Any]] = {}  # by row group and column
        for group, keys, batch in self._rows.batches(part, file, SCHEMA.names[1:]):
            if not self.check_rows(part, keys, batch):
                return None
            ranks, distances = batch["rank"], numbers(batch["distance"])
            ends = (keys[0].decode(), keys[-1].decode()), (ranks[0].as_py(), ranks[-1].as_py())
            for column, pair in enumerate([*ends, (distances.min(), distances.max())]):
                bounds.setdefault((group, column), []).extend(pair)
        for (group, column), values in bounds.items():
            if not _states_truly(footer.row_group(group).column(column).statistics, values):
                name = SCHEMA.names[column]
                tally.later_faults.append(
                    f"the statistics of {name} in row group {group} are wrong"
                )
        return None

    def check_rows(self, part: int, keys: Array, batch: pa.RecordBatch) -> bool:
        rows, rules, tally = self._rows, self._rules, self.tally
        boards, distances = boards_of(keys), numbers(batch["distance"])
        if rows.check(part, keys, ~rules.are_boards(boards), "it is not a board"):
            return False
        ranks, parities = rules.ranks_and_parities(boards)
        is_ranked = rules.cells <= MAX_RANK_CELLS
        order = ranks if is_ranked else keys
        is_goal = np.zeros(len(keys), bool)
        if keys[0] <= self._goal <= keys[-1]:
            is_goal = keys == self._goal
        checks = {
            "it cannot reach the goal": parities != self._goal_parity,
            "it is doubled or out of order": np.append(
                keys[0].decode() <= tally.last_key, order[1:] <= order[:-1]
            ),
            "its rank is wrong": numbers(batch["rank"]) != (ranks if is_ranked else -1),
            "its distance is out of range": (distances < 0) | (distances > self._deepest),
            "the goal, and only the goal, has distance 0": (distances == 0) != is_goal,
        }
        listed, parent = rows.masks(batch["optimal_moves"]), rows.masks(batch["parent_move"])
        checks["optimal_moves is no list of moves that get nearer"] = (listed < 0) | (
            (listed == 0) != is_goal
        )
        checks["parent_move is not the first of optimal_moves"] = parent != np.where(
            listed == 0, -2, listed & -listed
        )
        if sum(rows.check(part, keys, wrong, fault) for fault, wrong in checks.items()):
            return False
        if self._edges and tally.edges is not None:
            share = self._edges.of(tiles_of(boards), distances, listed.astype(np.uint8))
            tally.edges = None if share is None else tally.edges + share
        tally.layers += np.bincount(distances, minlength=ELSEWHERE)
        tally.first_key, tally.last_key = tally.first_key or keys[0].decode(), keys[-1].decode()
        return True


def _states_truly(statistics: Any, values: list[Any]) -> bool:
    """Readers skip row groups by these, and lookups find a key by the least."""
    if None in values:  # ranks, on a board too large for them
        return statistics is None or not statistics.has_min_max
    is_stated = statistics is not None and statistics.has_min_max and not statistics.null_count
    return is_stated and (statistics.min, statistics.max) == (min(values), max(values))
