"""Counting states. A long count keeps scratch files and checkpoints as a build does."""

import os
from pathlib import Path

from slidedb.dataset.manifest import identity
from slidedb.dataset.spec import Spec
from slidedb.dataset.write.resources import Resources, check_spec, explained, require_disk
from slidedb.dataset.write.staging import Staging
from slidedb.runtime.cluster import connect
from slidedb.runtime.progress import Progress
from slidedb.runtime.threads import Workers
from slidedb.search.dense import DenseSearch, upright
from slidedb.search.ranked import search_space
from slidedb.search.sparse import count_to_depth
from slidedb.version import VERSION

_QUICK_STATES = 1_000_000_000  # a count of fewer is not worth a checkpoint


def count_layers(spec: Spec, data: Path, resources: Resources, progress: Progress) -> list[int]:
    check_spec(spec, resources)
    if spec.format_version == 2:
        space, threads = resources.ranked_plan(spec.puzzle)
        with Workers(threads) as workers, explained(data, spec.name):
            return search_space(space, workers, progress, spec.max_depth).layers
    if spec.max_depth is not None:
        resources.require_local()
        with Workers(resources.threads) as workers:
            memory = resources.usable_memory()
            return count_to_depth(spec.classic, spec.max_depth, workers, progress, memory)
    with connect(resources.scheduler) as cluster, explained(data, spec.name):
        budget = resources.budget(upright(spec.classic), False, cluster)
        staging = Staging(data / f"{spec.name}-count")
        require_disk(budget, 0, data, staging.staged_bytes())
        is_quick = spec.classic.states < _QUICK_STATES
        if budget.is_in_memory and (is_quick or not _can_write(data)):
            with Workers(budget.threads) as workers:
                return DenseSearch(budget, workers, None, progress).run().layers
        data.mkdir(parents=True, exist_ok=True)
        # The threads stop first, so that none writes while a failed search is cleared away.
        with staging.locked(progress), Workers(budget.threads) as workers:
            staging.begin({**identity(spec), "slidedb": VERSION})
            if cluster:
                cluster.require_folder(staging.new)
            finished = DenseSearch(budget, cluster or workers, staging.scratch, progress).run()
            staging.clear_scratch()
            return finished.layers


def _can_write(data: Path) -> bool:
    return os.access(data if data.exists() else data.parent, os.W_OK)
