"""From batches of entries to a table of answers, or a stream of them."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa

from slidedb.answers.questions import Answers
from slidedb.notation.settings import Settings
from slidedb.records.answered import with_input
from slidedb.records.read.entries import Entries
from slidedb.records.write.changing import as_one_table
from slidedb.runtime.progress import Progress, reporting


def answer_source(
    read: Iterator[Entries],
    settings: Settings,
    answer: Callable[[Entries, Progress], Iterable[Answers]],
    stream: bool,
    progress: bool | Progress = False,
) -> pa.Table | Iterator[pa.RecordBatch]:
    settings.check_goal()

    def batches() -> Iterator[pa.RecordBatch]:
        with reporting(progress) as report:
            for entries in at_least_one(read):
                yield from with_input(entries, answer(entries, report))

    return batches() if stream else as_one_table(list(batches()))


def at_least_one(batches: Iterator[Entries]) -> Iterator[Entries]:
    """An empty source still gets its columns."""
    yield next(batches, Entries(np.zeros(0, int), [], {}, {}, {}))
    yield from batches
