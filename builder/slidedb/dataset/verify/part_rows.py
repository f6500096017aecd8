"""The rows of the parts as the proof reads them: unchecked, so that it can name what is wrong."""

from bisect import bisect
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from functools import lru_cache, partial
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import Manifest
from slidedb.dataset.schema import MOVE_COLUMNS
from slidedb.dataset.spec import Spec
from slidedb.dataset.verify.block_rules import BlockRules
from slidedb.dataset.verify.general_rules import GeneralRules
from slidedb.dataset.verify.rules import Array, Rules
from slidedb.dataset.verify.tile_rules import TileRules
from slidedb.dataset.verify.verification import Fault
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers

FAULTS_PER_CHECK = 5
NULL_MASK = -2
BATCH_ROWS = 1 << 16
_ENOUGH_FAULTS = 20
# Each takes the columns, the keys of the goal and of the pieces, and the metric.
_GENERAL_RULES: dict[str, Callable[[int, str, str, str], GeneralRules]] = {
    "tiles": lambda cols, goal, pieces, metric: TileRules(cols, goal, pieces, metric == "multi"),
    "blocks": partial(BlockRules, are_cars=False),
    "cars": partial(BlockRules, are_cars=True),
}


@lru_cache(maxsize=1)  # those of blocks hold every key
def rules_of(spec: Spec) -> Rules | GeneralRules:
    """The verifier's own, from nothing but what the manifest states."""
    puzzle = spec.puzzle
    size, metric = puzzle.size, puzzle.metric
    if spec.format_version == 1:
        return Rules(size.rows, size.cols, metric == "multi")
    return _GENERAL_RULES[puzzle.goal.rules](size.cols, puzzle.goal.key, spec.pieces, metric)


class PartRows:
    """Runs a check on each part, and keeps the faults. Parts are numbered as `manifest.files`."""

    def __init__(self, folder: Folder, manifest: Manifest, workers: Workers, progress: Progress):
        self.folder, self.manifest, self.workers = folder, manifest, workers
        self.rules = rules_of(manifest.spec)
        self.faults: list[Fault] = []
        self._counts = [0] * len(manifest.files)
        self._progress, self._counting = progress, Lock()
        self.begin("", 0)

    def begin(self, task: str, rows: int) -> None:
        self._task, self._done, self._total = task, 0, rows

    def part_of(self, key: str) -> int:
        """The part of `states` in which this key would lie."""
        return bisect([entry.first_key for entry in self.manifest.parts[1:]], key)

    def each_part(self, task: str, check: Callable[[int, pq.ParquetFile], None]) -> None:
        self.begin(task, self.manifest.states)
        self.workers.run(partial(self.one_part, check), range(len(self.manifest.parts)))

    def one_part(self, check: Callable[[int, pq.ParquetFile], None], part: int) -> None:
        contents = pa.BufferReader(self.folder.contents(self.manifest.files[part]))
        moves = MOVE_COLUMNS if part < len(self.manifest.parts) else None
        try:
            check(part, pq.ParquetFile(contents, read_dictionary=moves))
        except (OSError, ValueError, KeyError, pa.ArrowException):
            self.fault(part, "it cannot be read as a part of a dataset")

    def batches(
        self, part: int, file: pq.ParquetFile, columns: list[str], length: int = BATCH_ROWS
    ) -> Iterator[tuple[int, Array, pa.RecordBatch]]:
        """A row group's number and some of its keys with other columns, until faults abound."""
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(length, [group], ["board", *columns], False):
                if self.workers.stopping.is_set():
                    raise CancelledError
                if self._counts[part] > _ENOUGH_FAULTS:
                    return
                keys = self.keys(part, batch)
                if keys is None:
                    return
                yield group, keys, batch
                with self._counting:
                    self._done += len(keys)
                    self._progress(self._task, self._done, self._total)

    def keys(self, part: int, batch: pa.RecordBatch) -> Array | None:
        """None, and a fault, if one has the wrong length."""
        board, count, cells = batch["board"], len(batch), self.rules.cells
        lengths = np.diff(np.frombuffer(board.buffers()[1], np.int32, count + 1))
        if (lengths != cells).any():
            key = board[int((lengths != cells).argmax())].as_py()
            self.fault(part, "it is not a board", ascii(key)[:80])
            return None
        return np.frombuffer(board.buffers()[2], f"S{cells}", count)

    def check(self, part: int, keys: Array, wrong: Array, message: str) -> bool:
        """Note the first few keys that are `wrong`, and say whether there are any."""
        if not wrong.any():
            return False
        for key in keys[np.flatnonzero(wrong)[:FAULTS_PER_CHECK]]:
            self.fault(part, message, repr(bytes(key))[2:-1])
        return True

    def fault(self, part: int, message: str, key: str | None = None) -> None:
        self._counts[part] += 1
        self.faults.append(Fault(self.folder.shown(self.manifest.files[part].file), message, key))


def masks(rules: Rules, column: pa.DictionaryArray) -> Array:
    """Move lists as masks: -1 for bad text, and `NULL_MASK` for null."""
    kind = np.min_scalar_type(-(2 << len(rules.names)))
    entries = [_mask(rules, text) for text in column.dictionary.to_pylist()]
    by_entry = np.array([*entries, NULL_MASK], kind)
    return by_entry.take(numbers(column.indices))  # a null is -1, which takes the last


@lru_cache(maxsize=1024)  # each row group has much the same dictionary
def _mask(rules: Rules, text: str) -> int:
    return rules.mask(text)


def numbers(column: pa.Array) -> Array:
    """An integer column, with -1 for null. A stored -1 becomes -2, so that the two stay apart."""
    valid, values = column.buffers()
    stored = np.frombuffer(values, f"i{column.type.byte_width}", len(column))
    if not column.null_count and stored.min(initial=0) >= 0:
        return stored
    found: Array = stored - (stored == -1)
    if column.null_count:
        present = np.unpackbits(
            np.frombuffer(valid, np.uint8), count=len(column), bitorder="little"
        )
        found[present == 0] = -1
    return found
