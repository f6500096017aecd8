"""An open dataset."""

from collections.abc import Generator, Iterable
from html import escape
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from slidedb.answers.oracle import Oracle, beyond_depth
from slidedb.answers.questions import (
    parse_extras,
    read_questions,
)
from slidedb.answers.results import Solution, only, solutions
from slidedb.answers.sampling import DistanceLike, Draw, draw_sample
from slidedb.answers.solving import Solving
from slidedb.answers.splits import SplitLike
from slidedb.api.arguments import checked
from slidedb.dataset.catalog import Catalog, dataset_folders, locate
from slidedb.dataset.folder import Folder
from slidedb.dataset.manifest import Encoding
from slidedb.dataset.read.files import open_store
from slidedb.dataset.read.lookup import BEYOND_DEPTH, UNREACHABLE, DistanceTable
from slidedb.dataset.read.query_files import query_text
from slidedb.dataset.remote import Url
from slidedb.dataset.spec import Location, PathLike
from slidedb.errors import DatasetError, MalformedBoardError
from slidedb.notation.one_board import BoardLike, parse_board
from slidedb.notation.settings import Settings
from slidedb.puzzle.arrays import islands, stack
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.moves import Convention, Metric
from slidedb.puzzle.parity import island
from slidedb.records.read.frames import arrow_stream, is_frame
from slidedb.records.read.sources import Source, read_values


class Dataset:
    """The stored answers for one size, goal and metric. Get one from `build` or `open`.

    Any number of threads may read it at once. It holds no file open, so it also pickles and
    survives a fork. A method that meets a changed file raises
    `DamagedDatasetError` rather than answer from it.
    """

    def __init__(self, path: Location, newly_built: bool = False) -> None:
        self._store = open_store(path)
        self._table = DistanceTable(self._store)
        manifest = self._store.manifest
        self.path: Any = self._store.folder.shown()
        """Its folder as a `Path`, or its URL as text, without any credentials."""
        self.size: Size = manifest.spec.puzzle.size
        self.goal: Board = manifest.spec.puzzle.goal
        self.metric: Metric = manifest.spec.puzzle.metric
        self.max_depth: int | None = manifest.spec.max_depth
        self.complete: bool = manifest.complete
        """Whether it holds every reachable state."""
        self.states: int = manifest.states
        self.layers: tuple[int, ...] = manifest.layers
        """The number of states at each distance."""
        self.encoding: Encoding = manifest.encoding
        self.bytes: int = sum(part.bytes for part in manifest.parts)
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

    def distance(self, board: BoardLike) -> int | None:
        """The fewest moves to the goal, or None for an unreachable board.

        Raises `MalformedBoardError`, or `BeyondDepthError` past a depth limit.

        >>> db.distance("8 6 7/2 5 4/3 0 1")
        31
        """
        found = int(self._table.distances(stack([parse_board(board, self.size)], self.size))[0])
        if found == BEYOND_DEPTH:
            raise beyond_depth(self._table)
        return None if found == UNREACHABLE else found

    def distances(self, boards: NDArray[Any] | Iterable[BoardLike]) -> NDArray[np.int16]:
        """Each board's distance: -1 if it is unreachable, and -2 if it is past a depth limit.

        An integer array of shape `(n, cells)` or `(n, rows, cols)` is the fast way in.

        >>> db.distances([[1, 2, 3, 4, 5, 6, 7, 0, 8], [1, 2, 3, 4, 5, 6, 8, 7, 0]]).tolist()
        [1, -1]
        """
        return self._table.distances(_as_array(boards, self.goal))

    def optimal_moves(self, boards: NDArray[Any] | Iterable[BoardLike]) -> NDArray[np.bool_]:
        """By board and move, whether it gets nearer. None does for an unreachable board.

        The moves are the blank's, in the order U, D, L, R, and shorter runs first. Raises
        `BeyondDepthError` past a depth limit.

        >>> db.optimal_moves([[1, 2, 3, 4, 5, 6, 7, 0, 8]]).tolist()
        [[False, False, False, True]]
        """
        cells, puzzle = _as_array(boards, self.goal), self._table.puzzle
        reachable, masks = islands(cells, self.size) == island(self.goal), np.zeros(len(cells), int)
        masks[reachable] = self._table.optimal_masks(cells[reachable])
        if (masks < 0).any():
            raise beyond_depth(self._table)
        optimal: NDArray[np.bool_] = masks[:, None] >> np.arange(len(puzzle.moves)) & 1 == 1
        return optimal

    @checked
    def solve(
        self,
        board: BoardLike,
        goal: BoardLike | None = None,
        *,
        convention: Convention = "blank",
        all_paths: bool = False,
    ) -> Solution:
        """A shortest path to the goal, or to another with its blank in the same cell.

        Raises `MalformedBoardError`, `UnreachableBoardError` or `BeyondDepthError`.

        >>> db.solve([[1, 2, 3], [4, 5, 6], [0, 7, 8]]).moves
        ('R', 'R')
        """
        settings = Settings.of(None, goal, None, convention, self._table.puzzle)
        solving = Solving(Oracle(Catalog(table=self._table)), all_paths)
        return only(solutions(solving(read_questions([board], settings))))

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
        settings = Settings.of(convention=convention, default=self._table.puzzle)
        draw = Draw(
            n, seed, distance, unreachable, per_distance, split, parse_extras(extras), trajectories
        )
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
        from slidedb.dataset.read.sql import run_sql  # DuckDB takes a while to load

        given = {n: arrow_stream(v).read_all() if is_frame(v) else v for n, v in variables.items()}
        with self._store.folder.unchanged():
            store = open_store(self._store.folder.absolute)
            if store.manifest != self._store.manifest:
                raise DatasetError(f"{self.path} was rebuilt since it was opened: open it again")
            yield from run_sql(store, sql, given)

    def query(self, name: str, /, **variables: object) -> pa.Table:
        """Run one of the files in `queries/`.

        >>> db.query("distance", board="867254301")["distance"].to_pylist()
        [31]
        """
        return self.sql(query_text(name), **variables)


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


def _as_array(boards: Source, goal: Board) -> NDArray[np.uint8]:
    batches = [stack([], goal.size)]
    for entries in read_values(boards):
        batch = read_questions(entries.boards, Settings.of(goal.size, goal), None, entries.faults)
        if batch.faults:
            row = min(batch.faults)
            raise MalformedBoardError(f"row {entries.lines[row] - 1}: {batch.faults[row]}")
        batches.append(batch.groups[0].boards)
    return np.concatenate(batches)
