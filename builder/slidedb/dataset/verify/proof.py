"""The proof: each row by itself, and then each against its neighbours.

Only the goal has distance 0 and every other state has a neighbour one nearer, so no distance is
too small. Neighbours differ by at most one, so none is too large. Every neighbour of a state inside
the depth limit is present, so no state is missing.
"""

from functools import partial
from itertools import pairwise

import numpy as np

from slidedb.dataset.manifest import MANIFEST
from slidedb.dataset.verify import edges
from slidedb.dataset.verify.neighbours import check_neighbours
from slidedb.dataset.verify.part_rows import PartRows
from slidedb.dataset.verify.row_checks import PartTally, tally_part
from slidedb.dataset.verify.verification import Fault
from slidedb.runtime.cluster import Executor
from slidedb.runtime.progress import Progress


def prove(rows: PartRows, executor: Executor, index_bytes: int, progress: Progress) -> list[Fault]:
    """Each stage relies on those before it, so the first that finds faults is the last."""
    manifest = rows.manifest
    is_summable = manifest.spec.puzzle.metric == "single" and rows.rules.cells <= edges.MAX_CELLS
    edge_sum = edges.EdgeSum(rows.rules) if is_summable and manifest.complete else None
    tallies, done = list[PartTally](), 0
    task = partial(tally_part, rows.folder, manifest, edge_sum)
    for tally in executor.map(task, range(len(manifest.parts))):
        tallies.append(tally)
        rows.faults += tally.faults
        progress("Verifying", done := done + int(tally.layers.sum()), manifest.states)
    for part, (before, after) in enumerate(pairwise(tallies), 1):
        if not rows.faults and before.last_key >= after.first_key:
            rows.fault(part, "it is doubled or out of order", after.first_key)
    if rows.faults or not tallies:
        return rows.faults
    sums = [tally.edges for tally in tallies]
    if not edge_sum or None in sums or sum(filter(None, sums)) % (1 << 64):
        counts = [int(tally.layers.sum()) for tally in tallies]
        check_neighbours(rows, counts, index_bytes)
    _check_manifest(rows, tallies)
    return rows.faults


def _check_manifest(rows: PartRows, tallies: list[PartTally]) -> None:
    for part, (entry, tally) in enumerate(zip(rows.manifest.parts, tallies, strict=True)):
        found = (tally.layers.sum(), tally.first_key, tally.last_key)
        if found != (entry.rows, entry.first_key, entry.last_key):
            rows.fault(part, "its rows or key range are not those in the manifest")
        if entry.max_distance not in (None, np.flatnonzero(tally.layers)[-1]):
            rows.fault(part, "its greatest distance is not that in the manifest")
        for message in tally.later_faults:
            rows.fault(part, message)
    layers = np.trim_zeros(np.sum([tally.layers for tally in tallies], axis=0), "b")
    if tuple(layers.tolist()) != rows.manifest.layers:
        rows.faults.append(Fault(rows.folder.shown(MANIFEST), "its layers are not those stored"))
