"""Testing heuristics: a name, a function, a file, a dataset or SQL."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Any, get_args

import numpy as np
import pyarrow as pa

from slidedb.analysis.heuristic.admissibility import (
    check_heuristic,
    check_on_boards,
    labelled_boards,
)
from slidedb.analysis.heuristic.estimators import (
    Estimator,
    Form,
    Function,
    built_in_name,
    name_of,
    names_file,
    python_estimator,
    sql_estimator,
)
from slidedb.analysis.heuristic.expansion_records import ExpansionCounter, failed_batch
from slidedb.analysis.heuristic.isolation import in_own_processes
from slidedb.analysis.heuristic.pattern import pattern_estimator
from slidedb.analysis.heuristic.report import HeuristicReport
from slidedb.analysis.whole_space import complete_table
from slidedb.api.arguments import checked
from slidedb.api.batches import rows_answered_by
from slidedb.api.datasets import Dataset, build
from slidedb.api.request import Request
from slidedb.dataset.catalog import Catalog, locate
from slidedb.dataset.read.lookup import StoredTable, stored_table
from slidedb.dataset.read.memory import fits_in_memory
from slidedb.dataset.read.store import FileStore, open_store
from slidedb.dataset.read.table import Table
from slidedb.dataset.spec import PathLike, Spec, is_dataset_name
from slidedb.errors import DatasetError, InputError, MissingDatasetError, SlideDBError
from slidedb.notation.board_cells import Order
from slidedb.notation.one_board import BoardLike, SizeLike
from slidedb.notation.settings import choose
from slidedb.puzzle.board import Rules
from slidedb.puzzle.moves import Metric
from slidedb.puzzle.rules import Puzzle
from slidedb.records.column_types import as_one_table
from slidedb.records.read.entries import Entries
from slidedb.records.read.sources import Source
from slidedb.runtime.progress import Progress, reporting
from slidedb.wording import option, worded

_STATES_PER_SECOND = 3024  # the least that a heuristic must manage: a minute for 3x3
_TRIAL = Estimator("trial", lambda boards: np.zeros(len(boards), np.int8), np.int8)
_Estimate = PathLike | Function | Estimator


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
    blank: int | None = None,
    rules: Rules | None = None,
    board: BoardLike | None = None,
) -> HeuristicReport:
    """Test a heuristic on every state and every move. The size defaults to 3x3.

    `estimate` is `misplaced`, `manhattan`, `linear-conflict`, a function, `"file.py"` or
    `"file.py:function"`. A function takes the board, and then the goal if it needs two arguments:
    as a `tuple` of cells, or with `form` as a `list`, a numpy `array`, a `grid` of lists or a numpy
    `matrix` of rows. Or give `sql`, an expression over `board`.

    A `Dataset`, or its name, path or URL, estimates by its distances, as a pattern database.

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
    return heuristic_report(estimate, locals())


def heuristic_report(estimate: _Estimate | None, keywords: Mapping[str, Any]) -> HeuristicReport:
    """`heuristic`, from its keywords. An `audience` among them gets the note in its own words."""
    request = Request.of(keywords)
    sql, form, boards = keywords["sql"], _form(keywords), keywords["boards"]
    if (estimate is None) == (sql is None):
        raise InputError(
            "give one heuristic: a name such as manhattan, FILE.py:FUNCTION, or " + option("sql")
        )
    if boards is None:
        report = report_on_every_state(request, estimate, sql, form)
    elif estimate is None:
        raise InputError(option("sql") + " reads a dataset, so it cannot take " + option("boards"))
    else:
        report = _test_on_boards(request, estimate, boards, form)
    return replace(report, note=report.note and worded(report.note, request.audience))


def heuristics_apart(
    names: list[str], timeout: float | None, keywords: Mapping[str, Any]
) -> list[HeuristicReport | SlideDBError]:
    """`heuristic` for each name, in a process of its own, so that a failure spares the others."""
    test = partial(heuristic_report, keywords={**keywords, "progress": False})
    # A trial makes a fault of the puzzle one error, and not one each. It also shows the pace.
    started = monotonic()
    states = test(_TRIAL).states
    if timeout is None:
        trial_seconds = monotonic() - started
        timeout = max(60, states // _STATES_PER_SECOND, round(10 * trial_seconds))
    if len(names) == 1:  # the progress of several would share one line
        test = partial(heuristic_report, keywords=keywords)
    return in_own_processes([partial(test, name) for name in names], timeout)


@checked
def expansions(
    estimate: PathLike | Function,
    source: Source,
    goal: BoardLike | None = None,
    *,
    form: Form | None = None,
    size: SizeLike | None = None,
    metric: Metric | None = None,
    dataset: PathLike | None = None,
    data: PathLike | None = None,
    progress: bool | Progress = False,
    columns: Mapping[str, str] | None = None,
    pairs: bool = False,
    order: Order = "rows",
    blank: int | None = None,
    pattern: str | None = None,
    rules: Rules | None = None,
) -> pa.Table:
    """How many states A* must and may expand from each board, as a `pyarrow.Table`.

    `estimate` is what `heuristic` takes, and `source` what `solve_table` takes. `surely_expanded`
    counts the states with g + h below the board's distance, and `possibly_expanded` those with at
    most that. They bound A* if the heuristic is consistent and 0 at the goal. If it is not, `note`
    says so, and `at_least` and `at_most` bound the distinct states of an A* that reopens them.

    Raises `InputError` if the heuristic cannot be loaded for any board.

    >>> table = expansions("manhattan", ["8 6 7/2 5 4/3 0 1"])
    >>> table.select(["distance", "surely_expanded", "possibly_expanded"]).to_pylist()
    [{'distance': 31, 'surely_expanded': 6549, 'possibly_expanded': 21198}]
    """
    keywords = dict(locals())
    if not callable(estimate) and not isinstance(estimate, str | os.PathLike):
        raise InputError("give a heuristic first: a name such as manhattan, a file or a function")
    read = Request.of(keywords).entries(source)
    return as_one_table(expansion_batches(estimate, read, keywords))


def expansion_batches(
    estimate: PathLike | Function, read: Iterable[Entries], keywords: Mapping[str, Any]
) -> list[pa.RecordBatch]:
    """`expansions`, from its keywords."""
    request = Request.of(keywords)
    estimator_for = partial(_estimator, request, estimate, form=_form(keywords))
    with reporting(request.progress) as report:
        counter = ExpansionCounter(name_of(estimate), estimator_for, report)
        batches = list(rows_answered_by(counter.answers, read, replace(request, progress=report)))
    counter.require_estimator()
    return batches


def expansions_apart(
    names: list[str], read: list[Entries], timeout: float | None, keywords: Mapping[str, Any]
) -> list[pa.RecordBatch]:
    """`expansions` for each name, in a process of its own. If one fails, its records say why."""
    request = Request.of(keywords)
    request.settings.check_goal()  # so that these are one error, and not one each
    _form(keywords)
    if timeout is None:
        timeout = _seconds_for_expansions(read, request)
    if len(names) > 1:  # the progress of several would share one line
        keywords = {**keywords, "progress": False}
    tasks = [partial(expansion_batches, name, read, keywords) for name in names]
    batches: list[pa.RecordBatch] = []
    for name, outcome in zip(names, in_own_processes(tasks, timeout), strict=True):
        if isinstance(outcome, SlideDBError):
            batches += rows_answered_by(partial(failed_batch, name, outcome), read, request)
        else:
            batches += outcome
    return batches


def _seconds_for_expansions(read: list[Entries], request: Request) -> int:
    """A minute for each goal and a second for each board, and ten times that above nine cells."""
    groups = [group for entries in read for group in entries.questions(request.settings).groups]
    seconds = (
        (60 * len(group.goals) + len(group)) * (10 if group.size.cells > 9 else 1)
        for group in groups
    )
    return max(60, sum(seconds))


def _form(keywords: Mapping[str, Any]) -> Form | None:
    form = keywords["form"]
    return None if form is None else choose(form, get_args(Form), "form")


def report_on_every_state(
    request: Request, estimate: _Estimate | None, sql: str | None, form: Form | None
) -> HeuristicReport:
    puzzle = request.puzzle()
    table = complete_table(request.catalog, puzzle, "testing a heuristic")
    source: AbstractContextManager[Estimator]
    if estimate is None:
        source = _from_sql(str(sql), table, request.catalog)
    else:
        source = _estimator(request, estimate, puzzle, form)
    with source as estimator, reporting(request.progress) as report:
        return check_heuristic(table, estimator, report)


def _test_on_boards(
    request: Request, estimate: _Estimate, boards: Source, form: Form | None
) -> HeuristicReport:
    with request.oracle() as oracle:
        puzzle, cells, distances = labelled_boards(request.questions(boards), oracle)
    with _estimator(request, estimate, puzzle, form) as estimator:
        return check_on_boards(puzzle, cells, distances, estimator)


def _estimator(
    request: Request, estimate: _Estimate, puzzle: Puzzle, form: Form | None
) -> AbstractContextManager[Estimator]:
    if isinstance(estimate, Estimator):
        return nullcontext(estimate)
    if callable(estimate) or not _names_dataset(estimate, puzzle, request.data):
        return python_estimator(estimate, puzzle, form)
    folder = locate(estimate, request.data)
    return nullcontext(pattern_estimator(folder.name, stored_table(open_store(folder)), puzzle))


def _names_dataset(estimate: PathLike, puzzle: Puzzle, data: PathLike | None) -> bool:
    """A bare word that names none is more likely a slip for a built-in heuristic."""
    text = os.fspath(estimate)
    if isinstance(estimate, Dataset):
        return True
    if built_in_name(text, puzzle) or names_file(text):
        return False
    if is_dataset_name(text) or "://" in text:
        return True
    try:
        locate(text, data)
    except (DatasetError, InputError):
        return False
    return True


@contextmanager
def _from_sql(expression: str, table: Table, catalog: Catalog) -> Iterator[Estimator]:
    """The macros read the goal from a dataset, so a small puzzle gets a temporary one."""
    puzzle = table.puzzle
    if not expression.strip():
        raise InputError("the SQL expression is empty")
    store = table.store if isinstance(table, StoredTable) else None
    if isinstance(store, FileStore) and store.puzzle == Spec.of(puzzle).puzzle:
        yield sql_estimator(expression, Dataset(store.folder.absolute).sql, puzzle)
    elif fits_in_memory(puzzle) or store is None:
        with TemporaryDirectory(prefix="slidedb-") as folder:
            goal, pieces = puzzle.goal, puzzle.pieces
            db = build(goal=goal, rules=goal.rules, board=pieces, metric=puzzle.metric, data=folder)
            yield sql_estimator(expression, db.sql, puzzle)
    else:
        raise MissingDatasetError("SQL needs a dataset with this goal. " + catalog.advice(puzzle))
