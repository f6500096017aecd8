"""What a caller has asked for, gathered once at the public function."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import QuestionBatch, parse_extras, read_questions
from slidedb.answers.solving import Solving
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.spec import PathLike
from slidedb.notation.directions import DirectionsLike
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import SETTINGS, Settings
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.rules import Puzzle
from slidedb.records.read.entries import Entries
from slidedb.records.read.reading import Reading
from slidedb.records.read.sources import Source, read_source
from slidedb.runtime.cluster import Scheduler, connect
from slidedb.runtime.machine import parse_memory
from slidedb.runtime.progress import Progress, reporting
from slidedb.wording import Audience


@dataclass(frozen=True)
class Request:
    """The keywords that the answering functions share, as given, and what follows from them."""

    # The puzzle, and how its boards and moves are written.
    size: SizeLike | None = None
    goal: BoardLike | None = None
    metric: str | None = None
    rules: str | None = None
    board: BoardLike | None = None  # which gives the pieces and the walls, if none is asked about
    convention: str = "blank"
    directions: DirectionsLike | None = None
    order: str = "rows"
    blank: int | None = None
    # How a file or a table is read.
    columns: Mapping[str, str] | None = None
    pairs: bool = False
    pattern: str | None = None
    # Where the answers come from.
    dataset: PathLike | None = None
    data: PathLike | None = None
    timeout: float | None = None
    memory: int | str | None = None
    scheduler: Scheduler = None
    # What a solution comes with.
    all_paths: bool = False
    show: bool = False
    fast: bool = False
    extras: str | Iterable[str] | None = None
    # Who is asking.
    progress: bool | Progress = False
    audience: Audience = "python"

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """From a function's arguments by name. Those that are no fields here are its own affair."""
        names = (field.name for field in fields(cls))
        return cls(**{name: arguments[name] for name in names if name in arguments})

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog.of(self.dataset, self.data)

    @cached_property
    def settings(self) -> Settings:
        """What is left open comes from the dataset, if one is named."""
        return Settings.of(
            size=self.size,
            goal=self.goal,
            metric=self.metric,
            rules=self.rules,
            convention=self.convention,
            directions=self.directions,
            default=self.catalog.default_puzzle,
            order=self.order,
            blank=self.blank,
            audience=self.audience,
        )

    @cached_property
    def reading(self) -> Reading:
        given = {name: getattr(self, name) for name in SETTINGS}
        return Reading.of(self.settings, self.columns, self.pairs, self.pattern, **given)

    def puzzle(self) -> Puzzle:
        return self.settings.puzzle(self.board)

    def entries(self, source: Source) -> Iterator[Entries]:
        """The rows of a file, a table or a list, not yet parsed."""
        return read_source(source, self.reading)

    def question(self, board: BoardLike) -> QuestionBatch:
        """One board, as a batch."""
        return read_questions([board], self.settings)

    def questions(self, source: Source) -> Iterator[tuple[Array, QuestionBatch]]:
        """The source a batch at a time, each with the lines of its rows."""
        batches = self.entries(source)
        return ((entries.lines, entries.questions(self.settings)) for entries in batches)

    @contextmanager
    def oracle(self) -> Iterator[Oracle]:
        """The means to answer. Its progress bar and its cluster last as long as the block."""
        memory = parse_memory(self.memory)
        with reporting(self.progress) as report, connect(self.scheduler) as cluster:
            yield Oracle(self.catalog, self.timeout, report, cluster=cluster, memory=memory)

    def solving(self, oracle: Oracle) -> Solving:
        return Solving(oracle, self.all_paths, self.show, self.fast, parse_extras(self.extras))
