"""A partial proof: some states against all their neighbours, read as lookups read them."""

import hashlib
from collections import deque

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.dataset.read.files import FileStore
from slidedb.dataset.read.lookup import DistanceTable
from slidedb.dataset.schema import MOVE_COLUMNS
from slidedb.dataset.verify.index import ABSENT
from slidedb.dataset.verify.neighbours import compare
from slidedb.dataset.verify.part_rows import PartRows, numbers
from slidedb.dataset.verify.row_checks import RowChecks
from slidedb.dataset.verify.rules import Array, boards_of, tiles_of
from slidedb.dataset.verify.verification import Fault
from slidedb.runtime.columns import take
from slidedb.runtime.progress import Progress

_PLACES = 128  # the states come from about so many row groups, since each is read whole


def prove_sample(
    rows: PartRows, store: FileStore, n: int, seed: int, progress: Progress
) -> list[Fault]:
    """Of `n` distinct states, or all."""
    random = np.random.default_rng(int.from_bytes(hashlib.sha256(b"%d" % seed).digest()))
    table, wanted, done = DistanceTable(store), min(n, rows.manifest.states), 0

    def find(boards: Array) -> Array:
        found = table.distances(np.ascontiguousarray(tiles_of(boards).T))
        return np.where(found < 0, ABSENT, found)

    # A group of each part in turn, and all of a group's rows if the others could not make up.
    turns = deque(random.permutation(len(store.parts)).tolist())
    waiting: dict[int, list[int]] = {}
    unread = rows.manifest.states
    while done < wanted and not rows.faults:
        part = turns.popleft()
        groups = waiting.setdefault(part, random.permutation(len(store.groups(part))).tolist())
        file = pq.ParquetFile(store.open(part), read_dictionary=MOVE_COLUMNS)
        group = pa.concat_batches(file.read_row_group(groups.pop(), use_threads=False).to_batches())
        turns.extend([part] if groups else [])
        unread -= len(group)
        count = min(len(group), wanted - done, max(-(-wanted // _PLACES), wanted - done - unread))
        batch = take(group, np.sort(random.choice(len(group), count, replace=False)))
        keys = np.array(batch["board"].to_pylist(), "S")
        if RowChecks(rows, None).check_rows(part, keys, batch):
            is_misplaced = find(boards_of(keys)) != numbers(batch["distance"])
            rows.check(part, keys, is_misplaced, "it is out of place")
            compare(rows, part, keys, batch, find)
        store.forget()
        progress("Verifying a sample", done := done + count, wanted)
    return rows.faults
