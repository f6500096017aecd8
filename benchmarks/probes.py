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


def environment() -> dict[str, float]:
    """A million steps, 1,024 at a time. Four in five are optimal, so that episodes end."""
    import gymnasium
    import numpy as np

    envs = gymnasium.make_vec("slidedb.gym:slidedb/Puzzle-v0", 1024, size="3x3", distance=10)
    _, info = envs.reset(seed=1)
    start, solved = time.perf_counter(), 0
    for lots in np.random.default_rng(0).integers(20, size=(977, 1024)):
        actions = np.where(lots < 4, lots, info["optimal"].argmax(axis=1))
        _, _, terminated, _, info = envs.step(actions)
        solved += int(terminated.sum())
    return {"seconds": time.perf_counter() - start, "solved": solved}


def fill_cache(size: str, metric: str, rung: str) -> dict[str, float]:
    """The `small` or `large` tables for a goal with the blank in a corner."""
    from slidedb.notation.one_board import parse_size
    from slidedb.runtime.progress import silent
    from slidedb.runtime.threads import Workers
    from slidedb.solver.ladder import ladder_of

    with Workers() as workers:
        getattr(ladder_of(parse_size(size), 0, metric), rung).fetch(workers, silent)
    return {}


def counted_solve(*arguments: str) -> dict[str, float]:
    """The `solve` command, and then the nodes that it generated."""
    from slidedb.cli.main import run
    from slidedb.solver import optimal

    nodes, take = [], optimal._take_finished

    def counting(jobs: Any) -> Any:
        outcomes = take(jobs)
        nodes.extend(outcome.nodes for outcome in outcomes)
        return outcomes

    optimal._take_finished = counting
    sys.argv[1:] = ["solve", *arguments]
    try:
        run()
    except SystemExit as ending:
        if ending.code:
            raise
    return {"nodes": sum(nodes) / max(len(nodes), 1)}


def exchange(size: str) -> dict[str, float]:
    """The mean bytes of a layer, counted in a search that is cut up as for two Dask workers."""
    from slidedb.notation.settings import Settings
    from slidedb.runtime.shelf import Shelf
    from slidedb.runtime.threads import Workers
    from slidedb.search.budget import Budget
    from slidedb.search.dense import DenseSearch
    from slidedb.search.packing import Sharding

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
    from slidedb.dataset.write.parts import PartWriter
    from slidedb.dataset.write.staging import Staging
    from slidedb.runtime.threads import Workers
    from slidedb.search.assemble import DenseResult
    from slidedb.search.dense import search_in_memory

    spec = spec_of_name(size)
    assert spec
    with Workers() as workers, tempfile.TemporaryDirectory(dir=".") as folder:
        staging = Staging(Path(folder) / size)
        staging.begin({})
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
