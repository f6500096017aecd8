"""Building and opening datasets, and the SQL files that go with them."""

from collections.abc import Callable, Generator, Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from slidedb.answers.oracle import Oracle, beyond_depth
from slidedb.answers.questions import (
    read_questions,
)
from slidedb.answers.results import Solution, only, solutions
from slidedb.answers.sample_options import DistanceLike, Draw, SplitLike
from slidedb.answers.sampling import draw_sample
from slidedb.answers.solving import Solving
from slidedb.api.arguments import checked
from slidedb.dataset.catalog import Catalog, dataset_folders, locate
from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import Encoding
from slidedb.dataset.read.lookup import stored_table
from slidedb.dataset.read.query_files import file_text, query_names, query_text
from slidedb.dataset.read.store import open_store
from slidedb.dataset.read.table import BEYOND_DEPTH, UNREACHABLE
from slidedb.dataset.remote import Url
from slidedb.dataset.spec import Location, PathLike, Spec, data_folder
from slidedb.dataset.write.builder import BuildOptions, build_dataset
from slidedb.dataset.write.resources import Resources
from slidedb.errors import DatasetError, InputError, MalformedBoardError, message_of
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import USUAL_METRIC, Settings, choose, puzzle_asked
from slidedb.puzzle.arrays import Array, stack
from slidedb.puzzle.board import Board, Rules, Size
from slidedb.puzzle.kinds import puzzle_of
from slidedb.puzzle.moves import Convention, Metric
from slidedb.puzzle.one_blank import OneBlankPuzzle
from slidedb.records.read.frames import arrow_stream, is_frame
from slidedb.records.read.sources import Source, read_values
from slidedb.runtime.cluster import Scheduler
from slidedb.runtime.machine import parse_memory
from slidedb.runtime.progress import Progress, reporting
from slidedb.wording import option


class Dataset:
    """The stored answers for one size, goal and metric. Get one from `build` or `open`.

    Any number of threads may read it at once. It holds no file open, so it also pickles and
    survives a fork. A method that meets a changed file raises
    `DamagedDatasetError` rather than answer from it.
    """

    def __init__(self, path: Location, newly_built: bool = False) -> None:
        self._store = open_store(path)
        self._table = stored_table(self._store)
        manifest = self._store.manifest
        self.path: Any = self._store.folder.shown()
        """Its folder as a `Path`, or its URL as text, without any credentials."""
        self.size: Size = manifest.spec.puzzle.size
        self.goal: Board = manifest.spec.puzzle.goal
        self.rules: Rules = manifest.spec.puzzle.goal.rules
        self.metric: Metric = manifest.spec.puzzle.metric
        self.max_depth: int | None = manifest.spec.max_depth
        self.complete: bool = manifest.complete
        """Whether it holds every reachable state."""
        self.states: int = manifest.states
        self.arrangements: int = manifest.arrangements
        """The states that reach the goal, and those that do not."""
        self.layers: tuple[int, ...] = manifest.layers
        """The number of states at each distance."""
        self.encoding: Encoding = manifest.encoding
        self.bytes: int = sum(part.bytes for part in manifest.files)
        self.newly_built: bool = newly_built
        """Whether the `build` call that returned it wrote it."""

    def __repr__(self) -> str:
        part = "" if self.complete else f" within {self.max_depth} moves, only part of the puzzle"
        return f"<Dataset {self.path}: {self._table.puzzle}, {self.states:,} states{part}>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self)[1:-1])}</p>{self.goal._repr_html_()}"

    def __fspath__(self) -> str:
        place = self._store.folder.absolute
        return place.text if isinstance(place, Url) else str(place)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the memory that lookups have used."""
        self._store.forget()

    def distance(self, board: BoardLike, *, blank: int | None = None) -> int | None:
        """The fewest moves to the goal, or None for an unreachable board.

        Raises `MalformedBoardError`, or `BeyondDepthError` past a depth limit.

        >>> db.distance("8 6 7/2 5 4/3 0 1")
        31
        """
        start, goal = self._settings(blank).read(board)
        found = int(self._table.distances(self._ours(stack([start], self.size), goal))[0])
        if found == BEYOND_DEPTH:
            raise beyond_depth(self._table)
        return None if found == UNREACHABLE else found

    def distances(
        self, boards: NDArray[Any] | Iterable[BoardLike], *, blank: int | None = None
    ) -> NDArray[np.int16]:
        """Each board's distance: -1 if it is unreachable, and -2 if it is past a depth limit.

        An integer array of shape `(n, cells)` or `(n, rows, cols)` is the fast way in.

        >>> db.distances([[1, 2, 3, 4, 5, 6, 7, 0, 8], [1, 2, 3, 4, 5, 6, 8, 7, 0]]).tolist()
        [1, -1]
        """
        return self._table.distances(self._as_array(boards, blank))

    def optimal_moves(
        self, boards: NDArray[Any] | Iterable[BoardLike], *, blank: int | None = None
    ) -> NDArray[np.bool_]:
        """By board and move, whether it gets nearer. None does for an unreachable board.

        The moves are the blank's, in the order U, D, L, R, and shorter runs first. Raises
        `BeyondDepthError` past a depth limit.

        >>> db.optimal_moves([[1, 2, 3, 4, 5, 6, 7, 0, 8]]).tolist()
        [[False, False, False, True]]
        """
        puzzle = OneBlankPuzzle.required(self._table.puzzle, "an array of the optimal moves")
        cells = self._as_array(boards, blank)
        distances = self._table.distances(cells)
        if (distances == BEYOND_DEPTH).any():
            raise beyond_depth(self._table)
        held = np.flatnonzero(distances >= 0)
        optimal = np.zeros((len(cells), len(puzzle.moves)), bool)
        optimal[held] = self._table.nearer_actions(cells[held])
        return optimal

    @checked
    def solve(
        self,
        board: BoardLike,
        goal: BoardLike | None = None,
        *,
        convention: Convention = "blank",
        all_paths: bool = False,
        blank: int | None = None,
    ) -> Solution:
        """A shortest path to the goal, or to another with its blank in the same cell.

        Raises `MalformedBoardError`, `UnreachableBoardError` or `BeyondDepthError`.

        >>> db.solve([[1, 2, 3], [4, 5, 6], [0, 7, 8]]).moves
        ('R', 'R')
        """
        settings = Settings.of(None, goal, None, convention, self._table.puzzle, blank=blank)
        solving = Solving(Oracle(Catalog(table=self._table)), all_paths)
        return only(solutions(solving, read_questions([board], settings)))

    @checked
    def sample(
        self,
        n: int = 10,
        *,
        seed: int | None = None,
        distance: DistanceLike | None = None,
        unreachable: bool = False,
        per_distance: bool = False,
        split: SplitLike | None = None,
        convention: Convention = "blank",
        extras: str | Iterable[str] | None = None,
        trajectories: bool = False,
    ) -> pa.Table:
        """`slidedb.sample` for this dataset's puzzle.

        >>> db.sample(2, distance=31)["board"].sort().to_pylist()
        ['647850321', '867254301']
        """
        draw = Draw.of(locals())
        settings = Settings.of(convention=convention, default=self._table.puzzle)
        return draw_sample(Catalog(table=self._table), settings, draw)

    def sql(self, sql: str, /, **variables: object) -> pa.Table:
        """Run SQL over the view `states`. Raises `QueryError` for faulty SQL.

        A keyword that holds a data frame or an Arrow table is a table of that name. The SQL reads
        any other with `getvariable('name')`.

        >>> db.sql("SELECT max(distance) AS farthest FROM states").to_pylist()
        [{'farthest': 31}]
        """
        return pa.Table.from_batches(self.sql_batches(sql, **variables))

    def sql_batches(
        self, sql: str, /, **variables: object
    ) -> Generator[pa.RecordBatch, None, None]:
        """`sql` as a stream, which `slidedb.write` takes, so a result may be larger than memory.

        >>> sum(map(len, db.sql_batches("FROM states")))
        181440
        """
        return self._stream(sql, variables)

    def _stream(
        self,
        sql: str,
        variables: Mapping[str, object],
        check_inputs: Callable[[list[str]], object] | None = None,
    ) -> Generator[pa.RecordBatch, None, None]:
        from slidedb.dataset.read.sql import run_sql  # DuckDB takes a while to load

        given = {n: arrow_stream(v).read_all() if is_frame(v) else v for n, v in variables.items()}
        with self._store.folder.unchanged():
            store = open_store(self._store.folder.absolute)
            if store.manifest != self._store.manifest:
                raise DatasetError(f"{self.path} was rebuilt since it was opened: open it again")
            yield from run_sql(store, sql, given, check_inputs)

    def query(self, name: str, /, **variables: object) -> pa.Table:
        """Run one of the files in `queries/`.

        >>> db.query("distance", board="867254301")["distance"].to_pylist()
        [31]
        """
        return self.sql(query_text(name), **variables)

    def _settings(self, blank: int | None) -> Settings:
        return Settings.of(blank=blank, default=self._table.puzzle)

    def _as_array(self, boards: Source, blank: int | None) -> NDArray[np.uint8]:
        batches = [stack([], self.size)]
        for entries in read_values(boards):
            batch = read_questions(entries.boards, self._settings(blank), None, entries.faults)
            if batch.faults:
                row = min(batch.faults)
                raise MalformedBoardError(
                    f"row {entries.lines[row] - 1}: " + message_of(batch.faults[row])
                )
            batches += [self._ours(group.relabelled, group.goals[0]) for group in batch.groups]
        return np.concatenate(batches)

    def _ours(self, boards: Array, goal: Board) -> Array:
        """The boards in the dataset's marks. Their walls or pieces may have changed the goal."""
        puzzle, held = puzzle_of(goal, self.metric), self._table.puzzle
        if puzzle.standard != held.standard:
            raise MalformedBoardError(f"the dataset is for other pieces or walls: {held}")
        return puzzle.relabelled(boards, held)


@checked
def open(dataset: PathLike = "3x3", *, data: PathLike | None = None) -> Dataset:
    """Open a dataset, given its name in the data folder, its path or its URL.

    Raises `MissingDatasetError` or `DamagedDatasetError`.

    >>> with open("3x3") as db:
    ...     db.states
    181440
    """
    return Dataset(locate(dataset, data))


@checked
def list_datasets(data: PathLike | None = None) -> list[Any]:
    """The folders of the datasets that are built: paths, or URLs as text.

    >>> "3x3" in [path.name for path in list_datasets()]
    True
    """
    return [Folder(folder).shown() for folder in dataset_folders(data)]


@checked
def build(
    size: SizeLike | None = None,
    *,
    goal: BoardLike = "last",
    metric: Metric = USUAL_METRIC,
    max_depth: int | None = None,
    encoding: Encoding | None = None,
    threads: int | None = None,
    force: bool = False,
    data: PathLike | None = None,
    progress: bool | Progress = False,
    memory: int | str | None = None,
    scheduler: Scheduler = None,
    blank: int | None = None,
    rules: Rules | None = None,
    board: BoardLike | None = None,
) -> Dataset:
    """Write every state, or those within `max_depth`, to a folder in `data`, and open it.

    The size defaults to 3x3. A dataset that exists is checked and kept, unless `force` is set.
    A complete one keeps within `memory`, such as `"2GB"`, and runs on Dask if `scheduler` is an
    address or a client. Raises `NoRoomError` for what cannot fit, and `DatasetError` if the folder
    cannot be written or what it holds is damaged or in another encoding.

    >>> build("2x3").states
    360
    """
    chosen = None if encoding is None else choose(encoding, get_args(Encoding), "encoding")
    depth = None if max_depth is None else int(max_depth)
    puzzle = puzzle_asked(locals())
    spec, root = Spec.of(puzzle, depth), data_folder(data)
    if isinstance(root, Url):
        raise InputError(
            f"{root} can only be read. Build with " + option("data", "data") + ", and upload that"
        )
    with reporting(progress) as report:
        options = BuildOptions(chosen, force, Resources(threads, parse_memory(memory), scheduler))
        written = build_dataset(spec, root, options, report)
    return Dataset(root / spec.name, written)


@checked
def sql_files(output: PathLike, *, force: bool = False) -> list[Path]:
    """Copy `setup.sql` and the queries into a folder. One that differs is replaced only by `force`.

    >>> sql_files("my-queries")[0].name
    'setup.sql'
    """
    folder = Path(output).expanduser()
    texts = {folder / f"{name}.sql": file_text(name).encode() for name in ("setup", *query_names())}
    try:
        changed = [path for path in texts if path.exists() and path.read_bytes() != texts[path]]
        if changed and not force:
            raise InputError(
                f"{changed[0]} differs from ours: pass " + option("force", True) + " to replace it"
            )
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in texts.items():
            path.write_bytes(text)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    return list(texts)
