"""The proof, in two passes over the rows: each row by itself, then each against its neighbours.

Only the goal has distance 0 and every other state has a neighbour one nearer, so no distance is
too small. Neighbours differ by at most one, so none is too large. Every neighbour of a state inside
the depth limit is present, so no state is missing.
"""

from bisect import bisect
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.dataset.manifest import MANIFEST, Manifest, part_metadata
from slidedb.dataset.schema import MOVE_COLUMNS, SCHEMA
from slidedb.dataset.verify.index import ABSENT, CompleteIndex, PartialIndex
from slidedb.dataset.verify.rules import Array, Rules, boards_of, keys_of
from slidedb.dataset.verify.verification import Fault
from slidedb.runtime.machine import free_memory, require_room
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers
from slidedb.wording import option

_BATCH_ROWS = 1 << 17
_BYTES_PER_THREAD = 150_000_000
_FAULTS_PER_CHECK = 5
_ENOUGH_FAULTS = 20


@dataclass
class _Tally:
    """What the first pass saw of a part."""

    layers: Array
    first_key: str = ""
    last_key: str = ""


class Proof:
    def __init__(self, folder: Path, manifest: Manifest, workers: Workers, progress: Progress):
        puzzle = manifest.spec.puzzle
        self._folder, self._manifest = folder, manifest
        self._workers, self._progress = workers, progress
        self._files = [folder / part.file for part in manifest.parts]
        self._rules = Rules(puzzle.size.rows, puzzle.size.cols, puzzle.metric == "multi")
        self._goal = puzzle.goal.key.encode()
        self._limit = ABSENT - 2 if manifest.spec.max_depth is None else manifest.spec.max_depth
        self._tallies = [_Tally(np.zeros(ABSENT, np.int64)) for _ in self._files]
        self._faults: list[Fault] = []
        self._rows = [0] * len(self._files)
        self._done, self._counting = 0, Lock()

    def faults(self) -> list[Fault]:
        """Each stage relies on those before it, so the first that finds faults is the last."""
        self._each_part(self._check_footer)
        if self._faults or not self._files:
            return self._faults
        kind = CompleteIndex if self._manifest.complete else PartialIndex
        needed = kind.memory(self._rules, sum(self._rows)) + self._workers.count * _BYTES_PER_THREAD
        advice = f"{option('quick', True)} needs almost none."
        require_room("this proof", "memory", needed, free_memory(), advice)
        self._index: CompleteIndex | PartialIndex = kind(self._rules, self._rows)
        self._each_part(self._check_rows)
        for part, (before, after) in enumerate(pairwise(self._tallies), 1):
            if not self._faults and before.last_key >= after.first_key:
                self._fault(part, "it is doubled or out of order", after.first_key)
        if not self._faults:
            self._each_part(self._check_neighbours)
            self._check_manifest()
        return self._faults

    def _each_part(self, check: Callable[[int, pq.ParquetFile], None]) -> None:
        def run(part: int) -> None:
            try:
                with self._files[part].open("rb") as file:
                    check(part, pq.ParquetFile(file, read_dictionary=MOVE_COLUMNS))
            except (OSError, ValueError, KeyError, pa.ArrowException):
                self._fault(part, "it cannot be read as a part of a dataset")

        self._workers.run(run, range(len(self._files)))

    def _check_footer(self, part: int, file: pq.ParquetFile) -> None:
        columns = [(f.name, getattr(f.type, "value_type", f.type)) for f in file.schema_arrow]
        if columns != [(field.name, field.type) for field in SCHEMA]:
            self._fault(part, "its columns are not those of a dataset")
        self._rows[part] = file.metadata.num_rows
        if not self._rows[part]:
            self._fault(part, "it has no rows")

    def _check_rows(self, part: int, file: pq.ParquetFile) -> None:
        rules, tally, row = self._rules, self._tallies[part], 0
        goal_parity = rules.parities(boards_of(np.array([self._goal])))
        for keys, batch in self._batches(part, file, ["rank", "distance"]):
            boards, distances = boards_of(keys), _numbers(batch["distance"])
            if self._check(part, keys, ~rules.are_boards(boards), "it is not a board"):
                return
            ranks = rules.ranks(boards) if rules.cells <= 20 else None
            order = keys if ranks is None else ranks
            backward = np.append(keys[0].decode() <= tally.last_key, order[1:] <= order[:-1])
            impossible = (distances < 0) | (distances > min(self._limit, ABSENT - 2))
            checks = {
                "it cannot reach the goal": rules.parities(boards) != goal_parity,
                "it is doubled or out of order": backward,
                "its rank is wrong": _numbers(batch["rank"]) != (-1 if ranks is None else ranks),
                "its distance is out of range": impossible,
                "the goal, and only the goal, has distance 0": (distances == 0)
                != (keys == self._goal),
            }
            if sum(self._check(part, keys, wrong, fault) for fault, wrong in checks.items()):
                return
            self._index.add(part, row, keys, ranks, distances)
            tally.layers += np.bincount(distances, minlength=ABSENT)
            tally.first_key, tally.last_key = tally.first_key or keys[0].decode(), keys[-1].decode()
            row += len(keys)

    def _check_neighbours(self, part: int, file: pq.ParquetFile) -> None:
        rules = self._rules
        for keys, batch in self._batches(part, file, ["distance", *MOVE_COLUMNS]):
            boards, distances = boards_of(keys), _numbers(batch["distance"])
            nearer = np.zeros(len(keys), np.int64)
            for blank, rows in rules.by_blank(boards):
                own, masks = distances[rows], np.zeros(len(rows), np.int64)
                for move, moved in rules.neighbours(boards.take(rows, axis=1), blank):
                    theirs = self._index.find(moved)
                    step, absent = own - theirs, theirs == ABSENT
                    masks |= (step == 1) * (1 << move)
                    wrong = (np.abs(step) > 1) & (~absent | (own < self._limit))
                    for at in np.flatnonzero(wrong)[:_FAULTS_PER_CHECK]:
                        other = keys_of(moved[:, [at]])[0].decode()
                        self._bad_pair(part, keys[rows[at]].decode(), own[at], other, theirs[at])
                nearer[rows] = masks
            listed, parent = (self._masks(batch[name]) for name in reversed(MOVE_COLUMNS))
            first = np.where(nearer == 0, -2, nearer & -nearer)
            self._check(part, keys, (nearer == 0) & (distances > 0), "no move gets nearer")
            self._check(
                part, keys, listed != nearer, "optimal_moves is not the moves that get nearer"
            )
            self._check(part, keys, parent != first, "parent_move is not its first optimal move")

    def _check_manifest(self) -> None:
        for part, (entry, tally) in enumerate(
            zip(self._manifest.parts, self._tallies, strict=True)
        ):
            found = (self._rows[part], tally.first_key, tally.last_key)
            if found != (entry.rows, entry.first_key, entry.last_key):
                self._fault(part, "its rows or key range are not those in the manifest")
        layers = np.trim_zeros(np.sum([tally.layers for tally in self._tallies], axis=0), "b")
        if tuple(layers.tolist()) != self._manifest.layers:
            self._faults.append(Fault(self._folder / MANIFEST, "its layers are not those stored"))
        self._each_part(self._check_metadata)

    def _check_metadata(self, part: int, file: pq.ParquetFile) -> None:
        if not part_metadata(self._manifest.spec).items() <= (file.metadata.metadata or {}).items():
            self._fault(part, "its metadata is not that of this dataset")

    def _batches(
        self, part: int, file: pq.ParquetFile, columns: list[str]
    ) -> Iterator[tuple[Array, pa.RecordBatch]]:
        """The part's keys with the other columns, until there are faults enough to report."""
        cells = self._rules.cells
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(_BATCH_ROWS, [group], ["board", *columns], False):
                if self._workers.stopping.is_set():
                    raise CancelledError
                if sum(fault.file == self._files[part] for fault in self._faults) > _ENOUGH_FAULTS:
                    return
                board, count = batch["board"], len(batch)
                lengths = np.diff(np.frombuffer(board.buffers()[1], np.int32, count + 1))
                if (lengths != cells).any():
                    key = board[int((lengths != cells).argmax())].as_py()
                    return self._fault(part, "it is not a board", ascii(key)[:80])
                yield np.frombuffer(board.buffers()[2], f"S{cells}", count), batch
                with self._counting:
                    self._done += count
                    self._progress("Verifying", self._done, 2 * sum(self._rows))

    def _masks(self, column: pa.DictionaryArray) -> Array:
        """Move lists as masks: -1 for bad text, and -2 for null."""
        masks = np.array([*map(self._rules.mask, column.dictionary.to_pylist()), -2])
        return masks.take(_numbers(column.indices))

    def _check(self, part: int, keys: Array, wrong: Array, message: str) -> bool:
        for key in keys[np.flatnonzero(wrong)[:_FAULTS_PER_CHECK]]:
            self._fault(part, message, repr(bytes(key))[2:-1])
        return bool(wrong.any())

    def _bad_pair(self, part: int, key: str, distance: int, other: str, theirs: int) -> None:
        if theirs == ABSENT:
            home = bisect([tally.first_key for tally in self._tallies[1:]], other)
            self._fault(home, "it is missing", other)
        else:
            self._fault(
                part, f"its distance is {distance}, but its neighbour {other} has {theirs}", key
            )

    def _fault(self, part: int, message: str, key: str | None = None) -> None:
        self._faults.append(Fault(self._files[part], message, key))


def _numbers(column: pa.Array) -> Array:
    """An integer column, with -1 for null. A stored -1 becomes -2, so that the two stay apart."""
    valid, values = column.buffers()
    stored = np.frombuffer(values, f"i{column.type.byte_width}", len(column))
    numbers: Array = stored - (stored == -1)
    if column.null_count:
        present = np.unpackbits(
            np.frombuffer(valid, np.uint8), count=len(column), bitorder="little"
        )
        numbers[present == 0] = -1
    return numbers
