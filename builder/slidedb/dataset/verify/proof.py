"""The proof: each row by itself, and then each against its neighbours.

Only a goal has distance 0 and every other state has a neighbour one nearer, so no distance is too
small. Neighbours differ by at most one, so none is too large. Every goal is present, and so is
every neighbour of a state inside the depth limit, so no state is missing.
"""

import hashlib
import os
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import MANIFEST, Manifest
from slidedb.dataset.read.lookup import stored_table
from slidedb.dataset.read.store import FileStore, open_store
from slidedb.dataset.schema import MOVE_COLUMNS
from slidedb.dataset.verify.block_rules import BlockRules
from slidedb.dataset.verify.edge_sum import EdgeSum
from slidedb.dataset.verify.general_rules import GeneralRules
from slidedb.dataset.verify.islands import check_islands
from slidedb.dataset.verify.neighbours import (
    PartialIndex,
    check_neighbours,
    compare,
    distance_type,
    marks,
)
from slidedb.dataset.verify.part_rows import PartRows, numbers, rules_of
from slidedb.dataset.verify.row_checks import PartTally, comes_in_blocks, row_checks, tally_part
from slidedb.dataset.verify.rules import Array, Rules, boards_of, keys_of
from slidedb.dataset.verify.verification import Fault
from slidedb.runtime.cluster import Cluster, Executor
from slidedb.runtime.columns import take
from slidedb.runtime.machine import require_room, thread_count
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers
from slidedb.search.budget import SMALL_CELLS
from slidedb.wording import option

_PROCESS_BYTES = 130_000_000
_THREAD_BYTES = 25_000_000  # besides the part that it reads
# What `_TAIL_CELLS` takes besides. One cell fewer makes blocks a ninth as large, but is slower.
_PATTERN_BYTES, _BLOCK_BYTES_PER_THREAD = 30_000_000, 15_000_000
_TAIL_CELLS = 9
_BYTES_BESIDE_A_KEY = 48  # while all keys are listed, and later for the islands
_MOST_WINDOWS = 64
_SAMPLED_GROUPS = 128  # a sample comes from about so many row groups, since each is read whole


@dataclass(frozen=True)
class _Budget:
    """How a proof spends its memory."""

    threads: int
    index_bytes: int
    tail_cells: int  # of the blocks, if the rows come in such


def prove_all(
    folder: Folder,
    threads: int | None,
    memory: int,
    cluster: Cluster | None,
    progress: Progress,
    manifest: Manifest,
) -> list[Fault]:
    """Each stage relies on those before it, so the first that finds faults is the last."""
    if faults := _list_blocks(folder, manifest, memory):
        return faults
    budget = _budget(manifest, memory, thread_count(threads))
    if cluster and isinstance(folder.absolute, Path):
        cluster.require_file(folder.absolute / MANIFEST, os.R_OK)
    with Workers(budget.threads) as workers:
        rows = PartRows(folder, manifest, workers, progress)
        tallies = _tally_parts(rows, budget.tail_cells, cluster or workers, progress)
        if rows.faults or not tallies:
            return rows.faults
        if isinstance(rows.rules, BlockRules):
            check_islands(rows, rows.rules, progress)
            if rows.faults:
                return rows.faults
        if not _edges_agree(tallies):  # the slow way, which also names the rows at fault
            part_rows = [tally.rows for tally in tallies]
            deepest = max(max(tally.layers) for tally in tallies)
            check_neighbours(rows, part_rows, deepest, budget.index_bytes)
        _check_manifest(rows, tallies)
        _check_counts(rows)
    return rows.faults


def prove_sample(
    folder: Folder, n: int, seed: int, memory: int, progress: Progress, manifest: Manifest
) -> list[Fault]:
    """A partial proof: `n` distinct states against all their neighbours, read as lookups are."""
    if faults := _list_blocks(folder, manifest, memory):
        return faults
    rows = PartRows(folder, manifest, Workers(1), progress)
    _check_counts(rows)
    store = open_store(folder.path)
    table = stored_table(store)
    wanted, done = min(n, manifest.states), 0

    def find(boards: Array) -> Array:
        found = table.distances(store.puzzle.boards_of_keys(keys_of(boards))).astype(np.int32)
        return np.where(found < 0, marks(found.dtype)[0], found)

    for part, batch in _draw_rows(store, manifest.states, wanted, seed):
        keys = rows.keys(part, batch)
        if keys is not None and row_checks(rows).check_rows(part, keys, batch):
            is_misplaced = find(boards_of(keys)) != numbers(batch["distance"])
            rows.check(part, keys, is_misplaced, "it is out of place")
            compare(rows, part, keys, batch, find)
        store.forget()
        done += len(batch)
        progress("Verifying a sample", done, wanted)
        if rows.faults:
            break
    return rows.faults


def _list_blocks(folder: Folder, manifest: Manifest, memory: int) -> list[Fault]:
    """The ranks of blocks come from a list of all keys. Make it, if it is worth making and fits."""
    rules = rules_of(manifest.spec)
    if not isinstance(rules, BlockRules):
        return []
    if not rules.is_a_puzzle:
        return [Fault(folder.shown(MANIFEST), "its goal and its pieces do not make a puzzle")]
    if rules.arrangements > 2 * manifest.arrangements:  # if fewer are missing, they are named
        message = _miscount("arrangements", manifest.arrangements, rules.arrangements)
        return [Fault(folder.shown(MANIFEST), message)]
    advice = option("quick", True) + " needs almost none."
    require_room("this proof", "memory", _PROCESS_BYTES + _list_bytes(rules), memory, advice)
    _ = rules.keys  # once, before any threads ask
    return []


def _list_bytes(rules: Rules | GeneralRules) -> int:
    if not isinstance(rules, BlockRules):
        return 0
    return rules.arrangements * (2 * rules.cells + _BYTES_BESIDE_A_KEY)


def _budget(manifest: Manifest, memory: int, threads: int) -> _Budget:
    """Raises if even one thread does not fit."""
    rules, kind = rules_of(manifest.spec), distance_type(len(manifest.layers) - 1)
    least_index = PartialIndex.memory(rules, manifest.states, kind)
    if manifest.complete and rules.is_ranked:
        least_index = min(least_index, kind.itemsize * (rules.arrangements // _MOST_WINDOWS + 1))
    if rules.cells <= SMALL_CELLS:
        return _Budget(threads, max(memory, least_index), _TAIL_CELLS)
    whole_index = kind.itemsize * rules.arrangements
    if _can_sum_edges(manifest):
        least_index = whole_index = 0
    per_thread = _THREAD_BYTES + max((part.bytes for part in manifest.parts), default=0)
    advice = option("quick", True) + " needs almost none."
    held = _PROCESS_BYTES + _list_bytes(rules)
    require_room("this proof", "memory", held + per_thread + least_index, memory, advice)
    spare = memory - held
    threads = min(threads, (spare - least_index) // per_thread)
    spare -= threads * per_thread
    tail_cells, for_blocks = _TAIL_CELLS - 1, _PATTERN_BYTES + threads * _BLOCK_BYTES_PER_THREAD
    if comes_in_blocks(manifest) and spare >= for_blocks + whole_index:
        tail_cells, spare = _TAIL_CELLS, spare - for_blocks
    return _Budget(threads, max(spare, _THREAD_BYTES, least_index), tail_cells)


def _tally_parts(
    rows: PartRows, tail_cells: int, executor: Executor, progress: Progress
) -> list[PartTally]:
    """Check each row by itself, and that each part follows the one before."""
    manifest, edge_sum = rows.manifest, None
    if isinstance(rows.rules, Rules) and _can_sum_edges(manifest):
        edge_sum = EdgeSum(rows.rules, len(manifest.layers) - 1)
    task = partial(tally_part, rows.folder, manifest, tail_cells, edge_sum)
    tallies, done = [], 0
    for tally in executor.map(task, range(len(manifest.parts))):
        tallies.append(tally)
        rows.faults += tally.faults
        done += tally.rows
        progress("Verifying", done, manifest.states)
    for part, (before, after) in enumerate(pairwise(tallies), 1):
        if not rows.faults and before.last_key >= after.first_key:
            rows.fault(part, "it is doubled or out of order", after.first_key)
    return tallies


def _can_sum_edges(manifest: Manifest) -> bool:
    """In format version 2 neighbours may have the same distance, so a row does not tell theirs."""
    return comes_in_blocks(manifest) and manifest.spec.puzzle.metric == "single"


def _edges_agree(tallies: list[PartTally]) -> bool:
    """Whether the sum over edges proves that they do."""
    shares = [tally.edges for tally in tallies if tally.edges is not None]
    return len(shares) == len(tallies) and sum(shares) % (1 << 64) == 0


def _check_manifest(rows: PartRows, tallies: list[PartTally]) -> None:
    for part, (entry, tally) in enumerate(zip(rows.manifest.parts, tallies, strict=True)):
        found = (tally.rows, tally.first_key, tally.last_key)
        if found != (entry.rows, entry.first_key, entry.last_key):
            rows.fault(part, "its rows or key range are not those in the manifest")
        if entry.max_distance not in (None, max(tally.layers)):
            rows.fault(part, "its greatest distance is not that in the manifest")
        for message in tally.later_faults:
            rows.fault(part, message)
    layers = sum((tally.layers for tally in tallies), Counter[int]())
    if dict(layers) != dict(enumerate(rows.manifest.layers)):
        rows.faults.append(Fault(rows.folder.shown(MANIFEST), "its layers are not those stored"))


def _check_counts(rows: PartRows) -> None:
    """The manifest against the rules. An island that is missing whole shows only in the goals."""
    rules, manifest = rows.rules, rows.manifest
    if not isinstance(rules, GeneralRules):
        return
    counts = {
        "arrangements": (manifest.arrangements, rules.arrangements),
        "goals": (manifest.layers[0], rules.goals),
    }
    for name, (stated, right) in counts.items():
        if stated != right:
            rows.faults.append(Fault(rows.folder.shown(MANIFEST), _miscount(name, stated, right)))


def _miscount(name: str, stated: int, right: int) -> str:
    return f"it counts {stated:,} {name}, but the puzzle has {right:,}"


def _draw_rows(
    store: FileStore, states: int, wanted: int, seed: int
) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Some rows of a random row group of each part in turn, with that part's number."""
    random = np.random.default_rng(int.from_bytes(hashlib.sha256(b"%d" % seed).digest()))
    turns = deque(random.permutation(len(store.parts)).tolist())
    waiting: dict[int, list[int]] = {}  # by part: the groups not yet read
    usual_share = -(-wanted // _SAMPLED_GROUPS)
    unread = states
    while wanted:
        part = turns.popleft()
        groups = waiting.setdefault(part, random.permutation(len(store.groups(part))).tolist())
        file = pq.ParquetFile(store.open(part), read_dictionary=MOVE_COLUMNS)
        group = pa.concat_batches(file.read_row_group(groups.pop(), use_threads=False).to_batches())
        if groups:
            turns.append(part)
        unread -= len(group)
        # More than the usual share, if the other groups could not make up the rest.
        count = min(len(group), wanted, max(usual_share, wanted - unread))
        chosen = np.sort(random.choice(len(group), count, replace=False))
        yield part, take(group, chosen)
        wanted -= count
