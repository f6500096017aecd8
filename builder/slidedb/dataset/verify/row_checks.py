"""Each row by itself. A part is a task of its own, which may run anywhere."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import Manifest, part_metadata
from slidedb.dataset.schema import SCHEMA, schema_of
from slidedb.dataset.verify.edge_sum import EdgeSum
from slidedb.dataset.verify.general_rules import GeneralRules
from slidedb.dataset.verify.neighbours import DEEPEST_IN_A_BYTE
from slidedb.dataset.verify.part_rows import (
    BATCH_ROWS,
    NULL_MASK,
    PartRows,
    masks,
    numbers,
    rules_of,
)
from slidedb.dataset.verify.prefix_blocks import Block, Blocks
from slidedb.dataset.verify.rules import Array, Rules, boards_of
from slidedb.dataset.verify.verification import Fault
from slidedb.runtime.progress import silent
from slidedb.runtime.threads import Workers

_NO_LIST = "optimal_moves is no list of moves that get nearer"
_NOT_FIRST = "parent_move is not the first of optimal_moves"


@dataclass
class PartTally:
    """What was seen of a part."""

    layers: Counter[int] = field(default_factory=Counter)  # its rows at each distance
    first_key: str = ""
    last_key: str = ""
    edges: int | None = None  # its share of an `EdgeSum`, if there is one and it may be right
    faults: list[Fault] = field(default_factory=list)
    later_faults: list[str] = field(default_factory=list)  # which matter if the rows are sound

    @property
    def rows(self) -> int:
        return self.layers.total()


def tally_part(
    folder: Folder, manifest: Manifest, tail_cells: int, edges: EdgeSum | None, part: int
) -> PartTally:
    rows = PartRows(folder, manifest, Workers(1), silent)
    checks = row_checks(rows, tail_cells if comes_in_blocks(manifest) else None, edges)
    rows.one_part(checks.check_part, part)
    checks.tally.faults = rows.faults
    return checks.tally


def comes_in_blocks(manifest: Manifest) -> bool:
    """Whether its rows should be those of `prefix_blocks`."""
    rules = rules_of(manifest.spec)
    return isinstance(rules, Rules) and rules.is_ranked and manifest.complete


def row_checks(
    rows: PartRows, tail_cells: int | None = None, edges: EdgeSum | None = None
) -> "RowChecks":
    """With `tail_cells`, the rows should come in blocks."""
    if isinstance(rows.rules, Rules):
        return _ClassicChecks(rows, rows.rules, tail_cells, edges)
    return _GeneralChecks(rows, rows.rules)


@dataclass(frozen=True)
class _Findings:
    """What the rules say of some rows."""

    is_goal: Array
    faults: dict[str, Array]  # by message: which rows have it


class RowChecks(ABC):
    """Checks rows that come in order, and adds the sound ones to its `tally`."""

    def __init__(self, rows: PartRows, deepest: int) -> None:
        self._rows, self._manifest, self._deepest = rows, rows.manifest, deepest
        self._batch_rows = BATCH_ROWS
        self.tally = PartTally()

    @abstractmethod
    def _findings(self, part: int, keys: Array, batch: pa.RecordBatch) -> _Findings | None:
        """None, with the faults noted, if some keys are not boards."""

    def check_part(self, part: int, file: pq.ParquetFile) -> None:
        footer = file.metadata
        if not has_columns(file, schema_of(self._manifest.spec)):
            self._rows.fault(part, "its columns are not those of a dataset")
            return
        if not footer.num_rows:
            self._rows.fault(part, "it has no rows")
            return
        if not has_metadata(file, self._manifest):
            self.tally.later_faults.append("its metadata is not that of this dataset")
        extremes: dict[tuple[int, int], list[Any]] = defaultdict(list)  # by row group and column
        batches = self._rows.batches(part, file, SCHEMA.names[1:], self._batch_rows)
        for group, keys, batch in batches:
            if not self.check_rows(part, keys, batch):
                return
            ranks, distances = batch["rank"], numbers(batch["distance"])
            extremes[group, 0] += [keys[0].decode(), keys[-1].decode()]
            extremes[group, 1] += [ranks[0].as_py(), ranks[-1].as_py()]
            extremes[group, 2] += [distances.min(), distances.max()]
        for (group, column), values in extremes.items():
            if not states_truly(footer.row_group(group).column(column).statistics, values):
                fault = f"the statistics of {SCHEMA.names[column]} in row group {group} are wrong"
                self.tally.later_faults.append(fault)

    def check_rows(self, part: int, keys: Array, batch: pa.RecordBatch) -> bool:
        """Whether they are sound."""
        rows, tally = self._rows, self.tally
        found, distances = self._findings(part, keys, batch), numbers(batch["distance"])
        if found is None:
            return False
        checks = {
            "its distance is out of range": (distances < 0) | (distances > self._deepest),
            "the goal, and only the goal, has distance 0": (distances == 0) != found.is_goal,
            **found.faults,
        }
        failed = [rows.check(part, keys, wrong, fault) for fault, wrong in checks.items()]
        if any(failed):
            return False
        tally.layers += Counter(dict(enumerate(np.bincount(distances).tolist())))
        tally.first_key = tally.first_key or keys[0].decode()
        tally.last_key = keys[-1].decode()
        return True

    def _are_boards(self, part: int, keys: Array, boards: Array) -> bool:
        is_board = self._rows.rules.are_boards(boards)
        return not self._rows.check(part, keys, ~is_board, "it is not a board")

    def _misplaced(
        self, keys: Array, ranks: Array | None, batch: pa.RecordBatch
    ) -> dict[str, Array]:
        """The faults of order and of rank. `ranks` is None where they do not fit in 64 bits."""
        order = keys if ranks is None else ranks  # numbers compare faster
        is_early = np.append(keys[0].decode() <= self.tally.last_key, order[1:] <= order[:-1])
        return {
            "it is doubled or out of order": is_early,
            "its rank is wrong": numbers(batch["rank"]) != (-1 if ranks is None else ranks),
        }


class _ClassicChecks(RowChecks):
    """For format version 1, which has parity, one goal, and perhaps a sum over edges."""

    def __init__(
        self, rows: PartRows, rules: Rules, tail_cells: int | None, edges: EdgeSum | None
    ) -> None:
        spec, deepest = rows.manifest.spec, DEEPEST_IN_A_BYTE
        super().__init__(rows, deepest if spec.max_depth is None else min(deepest, spec.max_depth))
        self._rules, self._edges = rules, edges
        self._goal = spec.puzzle.goal.key.encode()
        self._goal_parity = rules.ranks_and_parities(boards_of(np.array([self._goal])))[1]
        self.tally.edges = 0 if edges else None
        self._blocks = None
        if tail_cells:
            self._blocks = Blocks(rules, int(self._goal_parity[0]), tail_cells)
            self._batch_rows = self._blocks.rows

    def _findings(self, part: int, keys: Array, batch: pa.RecordBatch) -> _Findings | None:
        rules, block = self._rules, self._next_block(keys, batch)
        faults = {} if block else self._key_faults(part, keys, batch)
        if faults is None:
            return None
        is_goal = np.zeros(len(keys), bool)
        if keys[0] <= self._goal <= keys[-1]:
            is_goal = keys == self._goal
        listed, parent = masks(rules, batch["optimal_moves"]), masks(rules, batch["parent_move"])
        faults[_NO_LIST] = (listed < 0) | ((listed == 0) != is_goal)
        firsts = listed & -listed
        firsts[listed == 0] = NULL_MASK
        faults[_NOT_FIRST] = parent != firsts
        self._add_edges(block, batch, listed)
        return _Findings(is_goal, faults)

    def _next_block(self, keys: Array, batch: pa.RecordBatch) -> Block | None:
        """If these rows are a block, later than any before, their keys and ranks are right."""
        if self._blocks is None or keys[0] <= self.tally.last_key.encode():
            return None
        return self._blocks.recognise(keys, numbers(batch["rank"]))

    def _key_faults(self, part: int, keys: Array, batch: pa.RecordBatch) -> dict[str, Array] | None:
        """Row by row, for any rows."""
        rules, boards = self._rules, boards_of(keys)
        if not self._are_boards(part, keys, boards):
            return None
        ranks, parities = rules.ranks_and_parities(boards)
        faults = self._misplaced(keys, ranks if rules.is_ranked else None, batch)
        return {**faults, "it cannot reach the goal": parities != self._goal_parity}

    def _add_edges(self, block: Block | None, batch: pa.RecordBatch, listed: Array) -> None:
        """The sum is used only if every row is in a block, and none has a fault."""
        tally = self.tally
        if block is None or self._edges is None or tally.edges is None:
            tally.edges = None
            return
        share = self._edges.of(block, numbers(batch["distance"]), listed.astype(np.uint8))
        tally.edges = None if share is None else tally.edges + share


class _GeneralChecks(RowChecks):
    """For format version 2. What its moves mean, and so `parent`, is checked with neighbours."""

    def __init__(self, rows: PartRows, rules: GeneralRules) -> None:
        super().__init__(rows, int(np.iinfo(np.int16).max))
        self._rules = rules

    def _findings(self, part: int, keys: Array, batch: pa.RecordBatch) -> _Findings | None:
        rules, boards = self._rules, boards_of(keys)
        if not self._are_boards(part, keys, boards):
            return None
        is_goal = rules.are_goals(boards)
        listed, parent = batch["optimal_moves"], batch["parent_move"]
        # A null has the index -1, which takes the last entry.
        lists, parents = numbers(listed.indices), numbers(parent.indices)
        texts = listed.dictionary.to_pylist()
        is_empty = np.array([*(text == "" for text in texts), False]).take(lists)
        names = [*parent.dictionary.to_pylist(), None]
        number_of = {name: number for number, name in enumerate(names)}
        firsts = [number_of.get(text.split(" ")[0] or None, -1) for text in texts]
        stated = np.array([number_of[name] for name in names]).take(parents)
        faults = {
            **self._misplaced(keys, rules.ranks(boards) if rules.is_ranked else None, batch),
            _NO_LIST: (lists < 0) | (is_empty != is_goal),
            _NOT_FIRST: stated != np.array([*firsts, -1]).take(lists),
        }
        return _Findings(is_goal, faults)


def has_columns(file: pq.ParquetFile, schema: pa.Schema) -> bool:
    columns = [(f.name, getattr(f.type, "value_type", f.type)) for f in file.schema_arrow]
    return columns == [(field.name, field.type) for field in schema]


def has_metadata(file: pq.ParquetFile, manifest: Manifest) -> bool:
    stated = file.metadata.metadata or {}
    return all(stated.get(key) == value for key, value in part_metadata(manifest.spec).items())


def states_truly(statistics: Any, values: list[Any]) -> bool:
    """Readers skip row groups by these, and lookups find a key by the least."""
    if None in values:  # ranks, on a board too large for them
        return statistics is None or not statistics.has_min_max
    is_stated = statistics is not None and statistics.has_min_max and not statistics.null_count
    return is_stated and (statistics.min, statistics.max) == (min(values), max(values))
