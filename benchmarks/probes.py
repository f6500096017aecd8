"""Measurements that need to be inside a process. `run.py` calls these by name."""

import json
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))  # the plain twin


def dictionary_search() -> dict[str, float]:
    import plain

    return {"states": len(plain.search((1, 2, 3, 4, 5, 6, 7, 8, 0), 3))}


def lookups(size: str) -> dict[str, float]:
    """Opening a dataset and looking up a million random permutations, half of them reachable."""
    import numpy as np

    import slidedb

    cells = slidedb.open(size).size.cells
    boards = np.random.default_rng(0).permuted(np.tile(np.arange(cells), (10**6, 1)), axis=1)
    start = time.perf_counter()
    slidedb.open(size).distances(boards)
    return {"seconds": time.perf_counter() - start}


def repeated_solve() -> dict[str, float]:
    from timeit import repeat

    import slidedb

    calls = {"db.solve": slidedb.open("3x3").solve, "slidedb.solve": slidedb.solve}
    return {
        name: min(repeat(partial(call, "123456078"), number=1000, repeat=3))
        for name, call in calls.items()
    }


def pattern_databases() -> dict[str, float]:
    from slidedb.puzzle.board import Size
    from slidedb.runtime.machine import thread_count
    from slidedb.runtime.progress import silent
    from slidedb.solver.bounds import pattern_databases

    for blank in range(16):
        pattern_databases(Size(4, 4), blank, thread_count(), silent)
    return {}


def exchange(size: str) -> dict[str, float]:
    """The mean bytes of a layer, counted in a search that is cut up as for two Dask workers."""
    from slidedb.notation.settings import Settings
    from slidedb.runtime.shelf import Shelf
    from slidedb.runtime.threads import Workers
    from slidedb.search.budget import Budget
    from slidedb.search.dense import DenseSearch
    from slidedb.search.sharding import Sharding

    totals, layers = Counter(), set()

    def tally(owner: type, method: str, name: str) -> None:
        original = getattr(owner, method)

        def counted(*arguments: Any) -> Any:
            result = original(*arguments)
            totals[name] += (arguments[-1] if result is None else result).nbytes
            return result

        setattr(owner, method, counted)

    tally(Sharding, "arrivals", "crossing")
    tally(Shelf, "_load", "read")
    tally(Shelf, "_save", "written")
    budget = Budget.within(10**9, Settings.of(size).puzzle(), True, 1, 2)
    with Workers(1) as workers, tempfile.TemporaryDirectory(dir=".") as folder:
        DenseSearch(budget, workers, Path(folder), lambda task, *_: layers.add(task)).run()
    return {"shards": budget.shards, **{name: n / len(layers) for name, n in totals.items()}}


def phases(size: str) -> dict[str, float]:
    """Each phase of a build alone on all threads."""
    from slidedb.dataset.spec import spec_of_name
    from slidedb.dataset.write import pages
    from slidedb.dataset.write.part_writer import PartWriter
    from slidedb.dataset.write.staging import Staging
    from slidedb.runtime.threads import Workers
    from slidedb.search.assemble import DenseResult
    from slidedb.search.dense import search_in_memory

    spec = spec_of_name(size)
    assert spec
    with Workers() as workers, tempfile.TemporaryDirectory(dir=".") as folder:
        (staging := Staging(Path(folder) / size)).begin({})
        marks = [time.perf_counter()]
        result = DenseResult(search_in_memory(spec.puzzle, labels=True))
        result.label_whole(workers)
        writer = PartWriter(staging, spec, "compact")
        # Each pass does what the one before does, and one step more.
        for task in (
            lambda part: sum(1 for _ in result.blocks(part)),
            lambda part: sum(
                len(pages.chunks_of(block, spec.puzzle)) for block in result.blocks(part)
            ),
            lambda part: writer.write_all(result, None, [part]),
        ):
            pages._stencils.clear()
            marks.append(time.perf_counter())
            workers.run(task, range(result.parts))
        marks.append(time.perf_counter())
    search, unpack, encode, write = (after - before for before, after in pairwise(marks))
    return {
        "search, distances and optimal moves": search,
        "unpacking the blocks": unpack,
        "encoding and compressing the pages": encode - unpack,
        "checksums, footers and writing": write - encode,
    }


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
