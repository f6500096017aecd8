"""The rows of the parts as the proof reads them: unchecked, so that it can name what is wrong."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from functools import partial
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import Manifest
from slidedb.dataset.schema import MOVE_COLUMNS
from slidedb.dataset.verify.rules import Array, Rules
from slidedb.dataset.verify.verification import Fault
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers

FAULTS_PER_CHECK = 5
_BATCH_ROWS = 1 << 16
_ENOUGH_FAULTS = 20


class PartRows:
    """Runs a check on each part, and keeps the faults that it finds."""

    def __init__(self, folder: Folder, manifest: Manifest, workers: Workers, progress: Progress):
        puzzle = manifest.spec.puzzle
        self.folder, self.manifest, self.workers = folder, manifest, workers
        self.rules = Rules(puzzle.size.rows, puzzle.size.cols, puzzle.metric == "multi")
        self.faults: list[Fault] = []
        self._counts = [0] * len(manifest.parts)
        self._progress, self._counting = progress, Lock()
        self._task, self._done = "", 0

    def each_part(self, task: str, check: Callable[[int, pq.ParquetFile], None]) -> None:
        self._task, self._done = task, 0
        self.workers.run(partial(self.one_part, check), range(len(self.manifest.parts)))

    def one_part(self, check: Callable[[int, pq.ParquetFile], None], part: int) -> None:
        contents = pa.BufferReader(self.folder.contents(self.manifest.parts[part]))
        try:
            check(part, pq.ParquetFile(contents, read_dictionary=MOVE_COLUMNS))
        except (OSError, ValueError, KeyError, pa.ArrowException):
            self.fault(part, "it cannot be read as a part of a dataset")

    def batches(
        self, part: int, file: pq.ParquetFile, columns: list[str]
    ) -> Iterator[tuple[int, Array, pa.RecordBatch]]:
        """A row group's number and some of its keys with other columns, until faults abound."""
        cells = self.rules.cells
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(_BATCH_ROWS, [group], ["board", *columns], False):
                if self.workers.stopping.is_set():
                    raise CancelledError
                if self._counts[part] > _ENOUGH_FAULTS:
                    return
                board, count = batch["board"], len(batch)
                lengths = np.diff(np.frombuffer(board.buffers()[1], np.int32, count + 1))
                if (lengths != cells).any():
                    key = board[int((lengths != cells).argmax())].as_py()
                    return self.fault(part, "it is not a board", ascii(key)[:80])
                yield group, np.frombuffer(board.buffers()[2], f"S{cells}", count), batch
                with self._counting:
                    self._done += count
                    self._progress(self._task, self._done, self.manifest.states)

    def masks(self, column: pa.DictionaryArray) -> Array:
        """Move lists as masks: -1 for bad text, and -2 for null."""
        kind = np.min_scalar_type(-(2 << len(self.rules.names)))
        masks = np.array([*map(self.rules.mask, column.dictionary.to_pylist()), -2], kind)
        return masks.take(numbers(column.indices))

    def check(self, part: int, keys: Array, wrong: Array, message: str) -> bool:
        if not wrong.any():
            return False
        for key in keys[np.flatnonzero(wrong)[:FAULTS_PER_CHECK]]:
            self.fault(part, message, repr(bytes(key))[2:-1])
        return True

    def fault(self, part: int, message: str, key: str | None = None) -> None:
        self._counts[part] += 1
        self.faults.append(Fault(self.folder.shown(self.manifest.parts[part].file), message, key))


def numbers(column: pa.Array) -> Array:
    """An integer column, with -1 for null. A stored -1 becomes -2, so that the two stay apart."""
    valid, values = column.buffers()
    stored = np.frombuffer(values, f"i{column.type.byte_width}", len(column))
    found: Array = stored - (stored == -1)
    if column.null_count:
        present = np.unpackbits(
            np.frombuffer(valid, np.uint8), count=len(column), bitorder="little"
        )
        found[present == 0] = -1
    return found
