"""Testing a heuristic."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import get_args

from slidedb.analysis.heuristic.admissibility import check_heuristic, check_on_boards
from slidedb.analysis.heuristic.estimators import (
    Estimator,
    Form,
    python_estimator,
    sql_estimator,
)
from slidedb.analysis.heuristic.given_boards import labelled_boards
from slidedb.analysis.heuristic.report import HeuristicReport
from slidedb.analysis.heuristic.user_code import Function
from slidedb.analysis.whole_space import complete_table
from slidedb.answers.oracle import Oracle
from slidedb.api.arguments import checked
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.read.files import FileStore
from slidedb.dataset.read.lookup import DistanceTable
from slidedb.dataset.read.memory import MAX_MEMORY_CELLS
from slidedb.dataset.spec import PathLike
from slidedb.errors import InputError, MissingDatasetError
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import Settings, choose
from slidedb.puzzle.moves import Metric
from slidedb.records.read.reading import Reading
from slidedb.records.read.sources import Source, read_source
from slidedb.runtime.progress import Progress, reporting
from slidedb.wording import option


@checked
def heuristic(
    estimate: PathLike | Function | None = None,
    *,
    sql: str | None = None,
    form: Form | None = None,
    boards: Source | None = None,
    size: SizeLike | None = None,
    goal: BoardLike | None = None,
    metric: Metric | None = None,
    dataset: PathLike | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
) -> HeuristicReport:
    """Test a heuristic on every state and every move. The size defaults to 3x3.

    `estimate` is `misplaced`, `manhattan`, `linear-conflict`, a function, `"file.py"` or
    `"file.py:function"`. A function takes the board, and then the goal if it needs two arguments:
    as a `tuple` of cells, or with `form` as a `list`, a numpy `array`, a `grid` of lists or a numpy
    `matrix` of rows. Or give `sql`, an expression over `board`.

    With `boards`, which is what `solve_table` takes, only those are tested: any size that can be
    solved, but a pass is no proof.

    Raises `InputError`, naming the board, if the heuristic fails or gives no finite number. Above
    ten cells it needs a complete dataset, and raises `MissingDatasetError` or `BeyondDepthError`
    without one.

    >>> heuristic("linear-conflict").admissible
    True
    >>> goal = (1, 2, 3, 4, 5, 6, 7, 8, 0)
    >>> report = heuristic(lambda cells: sum(a != b for a, b in zip(cells, goal)))
    >>> report.overestimates, report.counterexamples[0]
    (78, Counterexample(board=Board('1 2 3/4 5 0/7 8 6'), distance=1, estimate=2))
    """
    if (estimate is None) == (sql is None):
        raise InputError(
            f"give one heuristic: a name such as manhattan, FILE.py:FUNCTION, or {option('sql')}"
        )
    catalog = Catalog.of(dataset, data)
    settings = Settings.of(size, goal, metric, default=catalog.default_puzzle)
    chosen = None if form is None else choose(form, get_args(Form), "form")
    if boards is not None:
        if estimate is None:
            raise InputError(
                f"{option('sql')} reads a dataset, so it cannot take {option('boards')}"
            )
        batches = read_source(boards, Reading.of(settings.size, None, False, size=size, goal=goal))
        with reporting(progress) as report:
            questions = ((entries.lines, entries.questions(settings)) for entries in batches)
            puzzle, cells, distances = labelled_boards(questions, Oracle(catalog, None, report))
        with python_estimator(estimate, puzzle.goal, chosen) as estimator:
            return check_on_boards(puzzle, cells, distances, estimator)
    puzzle = settings.puzzle()
    table = complete_table(catalog, puzzle, "testing a heuristic")
    if estimate is None:
        source = _from_sql(str(sql), table, catalog)
    else:
        source = python_estimator(estimate, puzzle.goal, chosen)
    with source as estimator, reporting(progress) as report:
        return check_heuristic(table, estimator, report)


@contextmanager
def _from_sql(expression: str, table: DistanceTable, catalog: Catalog) -> Iterator[Estimator]:
    """The macros read the goal from a dataset, so a small puzzle gets a temporary one."""
    from slidedb.api.building import build  # only SQL needs pyarrow
    from slidedb.api.open_dataset import Dataset

    puzzle, store = table.puzzle, table.store
    if not expression.strip():
        raise InputError("the SQL expression is empty")
    if isinstance(store, FileStore) and store.puzzle == puzzle:
        yield sql_estimator(expression, Dataset(store.folder.absolute).sql, puzzle.size)
    elif puzzle.size.cells <= MAX_MEMORY_CELLS:
        with TemporaryDirectory(prefix="slidedb-") as folder:
            db = build(goal=puzzle.goal, metric=puzzle.metric, data=folder)
            yield sql_estimator(expression, db.sql, puzzle.size)
    else:
        raise MissingDatasetError(f"SQL needs a dataset with this goal. {catalog.advice(puzzle)}")
