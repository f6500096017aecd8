"""An open dataset."""

from __future__ import annotations

from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from slidedb.answers.oracle import Oracle, beyond_depth
from slidedb.api.arguments import many, only, question_reader
from slidedb.api.solution import Solution, solutions
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.folder import file_faults, unchanged
from slidedb.dataset.manifest import Encoding, read_manifest
from slidedb.dataset.read.files import FileStore
from slidedb.dataset.read.lookup import BEYOND_DEPTH, UNREACHABLE, DistanceTable
from slidedb.errors import DatasetError, MalformedBoardError
from slidedb.notation.one_board import BoardLike, parse_board, parse_convention
from slidedb.puzzle.arrays import stack
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.moves import Convention, Metric

if TYPE_CHECKING:
    from collections.abc import Iterable

    import pyarrow as pa

    from slidedb.answers.sampling import DistanceLike, SplitLike


class Dataset:
    """The stored answers for one size, goal and metric. Get one from `build` or `open`.

    Any number of threads may read it at once. It holds no file open. A method that meets a changed
    file raises `DamagedDatasetError` rather than answer from it.
    """

    def __init__(self, path: Path, newly_built: bool = False) -> None:
        self._store = FileStore(path)
        self._table = DistanceTable(self._store)
        self._checked_files: list[object] = []
        manifest = self._store.manifest
        self.path: Path = path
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
        return str(self._store.absolute_folder)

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
        return self._table.distances(_as_array(boards, self.size))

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
        question = question_reader(None, goal, None, self._table.puzzle)(board)
        request = (*question, parse_convention(convention))
        return only(solutions(Oracle(Catalog(table=self._table)), [request], all_paths))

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
    ) -> pa.Table:
        """`slidedb.sample` for this dataset's puzzle.

        >>> db.sample(2, distance=31)["board"].sort().to_pylist()
        ['647850321', '867254301']
        """
        from slidedb.api.samples import Draw, draw_sample

        draw = Draw(n, seed, distance, unreachable, per_distance, split, convention)
        return draw_sample(Catalog(table=self._table), self._table.puzzle, draw)

    def sql(self, sql: str, /, **variables: object) -> pa.Table:
        """Run SQL over the view `states`. It reads each variable with `getvariable('name')`.

        Raises `QueryError` for faulty SQL.

        >>> db.sql("SELECT max(distance) AS farthest FROM states").to_pylist()
        [{'farthest': 31}]
        """
        from slidedb.dataset.read.sql import run_sql

        # DuckDB reads the files itself and checks nothing, so they are checked around it.
        folder = self._store.absolute_folder
        with unchanged(folder) as files:
            return run_sql(folder, sql, variables, lambda: self._check(files))

    def query(self, name: str, /, **variables: object) -> pa.Table:
        """Run one of the files in `queries/`.

        >>> db.query("distance", board="867254301")["distance"].to_pylist()
        [31]
        """
        from slidedb.dataset.read.sql import query_text

        return self.sql(query_text(name), **variables)

    def _check(self, files: list[object]) -> None:
        """Check every checksum, unless that was done when the files had these very stamps."""
        folder, manifest = self._store.absolute_folder, self._store.manifest
        if not files or files != self._checked_files:
            if read_manifest(folder) != manifest:
                raise DatasetError(f"{self.path} was rebuilt since it was opened: open it again")
            if faults := file_faults(folder, manifest):
                raise faults[0]
            self._checked_files = files


def _as_array(boards: NDArray[Any] | Iterable[BoardLike], size: Size) -> NDArray[np.uint8]:
    """The boards, each checked to be a permutation."""
    shapes = ((size.cells,), (size.rows, size.cols))
    if isinstance(boards, np.ndarray) and boards.dtype.kind in "iu" and boards.shape[1:] in shapes:
        flat = boards.reshape(len(boards), size.cells)
        if flat.min(initial=0) >= 0 and flat.max(initial=0) < size.cells:
            narrow = flat.astype(np.uint8)
            everything = (1 << size.cells) - 1
            seen = np.zeros(len(flat), np.min_scalar_type(everything))
            for column in np.ascontiguousarray(narrow.T):
                seen |= seen.dtype.type(1) << column
            if (seen == everything).all():
                return narrow
    parsed = []
    for row, board in enumerate(many(boards)):
        try:
            parsed.append(parse_board(board, size))
        except MalformedBoardError as error:
            raise MalformedBoardError(f"row {row}: {error}") from None
    return stack(parsed, size)
