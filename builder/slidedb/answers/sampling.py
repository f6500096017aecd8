"""Distinct, uniform samples of states, with their labels."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import QuestionBatch
from slidedb.answers.sample_options import BEYOND_ANY, Draw, parse_distances, splitter
from slidedb.answers.search_draws import FARTHEST, Quota, SearchDraws
from slidedb.answers.solving import Solving
from slidedb.answers.table_draws import NONE_UNREACHABLE, LayerSizes, draw_states, draw_unreachable
from slidedb.dataset.catalog import TOO_MANY_LAYOUTS, Catalog, is_short_job
from slidedb.dataset.read.table import Table
from slidedb.errors import BeyondDepthError, InputError, MissingDatasetError, SolveTimeoutError
from slidedb.notation.board_columns import print_column
from slidedb.notation.settings import Settings
from slidedb.puzzle.arrays import Array, random_source, stack
from slidedb.puzzle.board import Board
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.classic.shuffles import uniform_boards
from slidedb.runtime.cluster import Cluster
from slidedb.runtime.columns import by_value, from_numpy
from slidedb.runtime.machine import parse_memory, require_room, usable_memory
from slidedb.runtime.progress import Progress, log, silent
from slidedb.search.ranked import NoGoalsError
from slidedb.search.sparse import quick_depth
from slidedb.solver.ladder import MAX_SOLVER_CELLS
from slidedb.wording import offline, online, option

_BYTES_PER_SAMPLE = 1000
_BYTES_PER_PROMPT = 3000
_LABELLED_AT_ONCE = 1 << 20
_PROMPTED_AT_ONCE = 1 << 15  # a column of text holds 2 GB at most
_QUICKLY_READ = 500_000_000  # rows
_ONLY_AT_RANDOM = 'this puzzle is too large to deal at a distance: use "Deal at random"'


def draw_sample(
    catalog: Catalog,
    settings: Settings,
    draw: Draw,
    progress: Progress = silent,
    cluster: Cluster | None = None,
) -> pa.Table:
    memory = parse_memory(draw.memory)
    oracle = Oracle(catalog, draw.patience, _only_tables(progress), cluster=cluster, memory=memory)
    return Sampler(oracle, settings, draw, progress).table()


class Sampler:
    """One sample in the making: what was asked, the seed's stream, and the means to label it."""

    def __init__(self, oracle: Oracle, settings: Settings, draw: Draw, progress: Progress) -> None:
        self._oracle, self._draw, self._progress = oracle, draw, progress
        self._settings, self._puzzle = settings, settings.puzzle(draw.board)
        self._like = None
        if settings.rules != "tiles" or draw.in_own_marks:  # whose moves name the user's marks
            self._like = None if draw.board is None else settings.read(draw.board)[0]
        elif not isinstance(self._puzzle, ClassicPuzzle):  # its boards are keys
            self._puzzle = self._puzzle.standard
            settings.require_move_names(self._any_board, self._puzzle)
        self._source = random_source(draw.seed)
        self._split_of = None if draw.split is None else splitter(draw.split)
        self._asked, self._mixes = parse_distances(draw.distance)
        self._n = int(draw.n)  # of the boards that are drawn first
        if self._mixes and self._asked and not draw.per_distance:
            self._n -= self._n // 2
        self._has_prompts = "prompt" in draw.extras

    @property
    def _any_board(self) -> Board:
        return self._puzzle.boards(self._puzzle.goal_boards()[:1])[0]

    def table(self) -> pa.Table:
        """Boards that are labelled as `solve` would."""
        boards = self._boards()
        if self._like:
            boards = self._puzzle.named(boards, self._like)
        more: dict[str, pa.Array] = {}
        if self._draw.trajectories:
            boards, more = self._along_paths(boards)
        sample = self._labelled(boards)
        if self._split_of:
            printed = (
                print_column(self._as_keys(some), self._puzzle.size, type(self._puzzle.goal))
                for some in _in_batches(boards, _LABELLED_AT_ONCE)
            )
            splits = [by_value(column, self._split_of) for column in printed]
            more = {"split": pa.chunked_array(splits), **more}
        for name, column in more.items():
            sample = sample.append_column(name, column)
        return sample

    def _as_keys(self, boards: Array) -> Array:
        """A state belongs to one split, whatever the marks of its pieces."""
        if isinstance(self._puzzle, ClassicPuzzle):
            return boards
        return self._puzzle.standard.boards_of_keys(self._puzzle.keys(boards))

    def _boards(self) -> Array:
        draw = self._draw
        if draw.unreachable:
            flag = option("unreachable", True)
            if self._asked or self._mixes or draw.per_distance or draw.trajectories:
                mix = ". To mix both kinds, pass " + option("distance", "10-20,unreachable")
                drop = online(": drop " + flag + " or the distance" + offline(mix), player="")
                raise InputError("unreachable boards have no distance" + drop)
            return self._unreachable(self._n, self._source)
        return self._mixed() if self._mixes else self._reachable()

    def _mixed(self) -> Array:
        """Both kinds, in an order that tells nothing of which is which."""
        draw = self._draw
        if draw.trajectories:
            raise InputError(
                "unreachable boards have no path: drop " + option("trajectories", True)
            )
        # A search may use more or less of its stream, so these have one of their own.
        source = random_source(None if draw.seed is None else ~int(draw.seed) << 64)
        n = int(draw.n) // 2 if self._asked and not draw.per_distance else int(draw.n)
        boards = self._unreachable(n, source, draw.per_distance)
        if self._asked:
            boards = np.concatenate([self._reachable(), boards])
        self._require_memory(len(boards))
        mixed: Array = boards[source.random_raw(len(boards)).argsort(kind="stable")]
        return mixed

    def _reachable(self) -> Array:
        if self._draw.search:
            return self._by_search(ClassicPuzzle.required(self._puzzle, option("search", True)))
        return self._from_table(self._covering_table(self._asked[-1] if self._asked else None))

    def _unreachable(self, n: int, source: np.random.PCG64, or_all: bool = False) -> Array:
        """With `or_all`, all that there are, if they are fewer."""
        puzzle = self._puzzle
        if isinstance(puzzle, ClassicPuzzle):
            n = min(n, puzzle.states) if or_all else n
            return self._shuffled(puzzle, n, source, reachable=False)
        if puzzle.mixes_freely:
            raise InputError(NONE_UNREACHABLE)
        self._require_memory(n)
        return draw_unreachable(self._covering_table(None), n, source, or_all)

    def _covering_table(self, deepest: int | None) -> Table:
        """One that holds all the distances up to this, or else every state."""
        puzzle, catalog = self._puzzle, self._oracle.catalog
        search = option("search", True)
        offer = ""
        if self._could_search and not catalog.only:
            offer = " Or pass " + search + ", which needs none."
        table = catalog.find(puzzle)
        if table is None:
            advice = catalog.advice(puzzle, deepest) + offer
            is_large = self._could_search and not is_short_job(puzzle)
            if is_large and (deepest or BEYOND_ANY) > quick_depth(puzzle) + 6:
                advice = "None that large is practical: pass " + search + "."
            lack = f"sampling {puzzle.size} needs a dataset. " + advice
            can_shuffle = isinstance(puzzle, ClassicPuzzle) or puzzle.mixes_freely
            plain = _ONLY_AT_RANDOM if can_shuffle else TOO_MANY_LAYOUTS
            raise MissingDatasetError(online(lack, player=plain))
        limit = table.depth_limit
        if limit is not None and (deepest is None or deepest > limit):
            covers = f"the dataset covers only the states within {limit} moves of the goal"
            nearer = "a " + option("distance") + f" of at most {limit}"
            deeper = offline(", or a build with a larger " + option("max_depth"))
            beyond = covers + ", so a sample needs " + nearer + deeper + "." + offer
            raise BeyondDepthError(online(beyond, player=f"choose a distance of at most {limit}"))
        return table

    @property
    def _could_search(self) -> bool:
        puzzle = self._puzzle
        is_classic = isinstance(puzzle, ClassicPuzzle)
        return is_classic and puzzle.size.cells <= MAX_SOLVER_CELLS[puzzle.metric]

    def _from_table(self, table: Table) -> Array:
        if not table.layers:
            raise NoGoalsError
        n, per_distance = self._n, self._draw.per_distance
        sizes = LayerSizes(table.layers, len(table.layers) - 1)
        span = sizes.checked(self._asked or range(len(table.layers)), n, per_distance)
        self._require_memory(sum(sizes.at(at, n) for at in span) if per_distance else n)
        if table.depth_limit is None and sum(table.layers) > _QUICKLY_READ:
            warning = f"This sample reads all {sum(table.layers):,} rows."
            if self._could_search:
                quicker = " it reads only the boards that it tries."
                warning += " With " + option("search", True) + quicker
            log.info(warning)
        if not n:
            return stack([], self._puzzle.size)
        return draw_states(table, n, self._source, span, per_distance)

    def _by_search(self, puzzle: ClassicPuzzle) -> Array:
        n, asked, per_distance = self._n, self._asked, self._draw.per_distance
        table = self._oracle.table(puzzle)
        is_tabled = table and table.depth_limit is None
        if not is_tabled and (obstacle := self._oracle.why_no_search(puzzle)):
            raise obstacle
        if asked is None and not per_distance:
            return self._shuffled(puzzle, n, self._source, reachable=True)
        self._require_memory(n)
        sizes = LayerSizes.without_table(puzzle, n)
        if asked is None and len(sizes.counted) - 1 != sizes.deepest:
            nearer = option("distance", "1-50")
            raise InputError("the farthest boards are out of reach: pass " + nearer)
        span = sizes.checked(asked or range(len(sizes.counted)), n, per_distance)
        if span[-1] > FARTHEST:
            too_far = f"distance {span[-1]} is out of reach: the limit is {FARTHEST}"
            raise InputError(online(too_far, player="that is too far: choose a smaller distance"))
        if per_distance:
            quotas = [Quota((at,), sizes.at(at, n)) for at in span]
        else:
            quotas = [Quota(tuple(span), n)]
        self._require_memory(sum(count for _, count in quotas))
        # So near the goal, a search is quicker than reading a row group for each move.
        oracle = self._oracle if is_tabled else self._oracle.without_table(puzzle)
        draws = SearchDraws(oracle, puzzle, self._source, self._draw.patience, self._progress)
        return draws.boards(quotas)

    def _shuffled(
        self, puzzle: ClassicPuzzle, n: int, source: np.random.PCG64, reachable: bool
    ) -> Array:
        """The first distinct boards of a uniform stream over one island."""
        size = puzzle.size
        if n > puzzle.states:
            kind = "reachable" if reachable else "unreachable"
            raise InputError(f"{size} has only {puzzle.states:,} {kind} boards, not {n:,}")
        self._require_memory(n)
        found: dict[bytes, None] = {}
        for boards in uniform_boards(puzzle.goal, source, reachable):
            found.update(dict.fromkeys(boards.view(f"V{boards[0].nbytes}").ravel().tolist()))
            if len(found) >= n:
                break
        return np.frombuffer(b"".join(found), boards.dtype).reshape(-1, size.cells)[:n]

    def _along_paths(self, boards: Array) -> tuple[Array, dict[str, pa.Array]]:
        """Every board on each path, from the one drawn to the goal, with `path_id` and `step`."""
        try:
            _, moves = self._oracle.first_paths(self._puzzle, boards)
        except SolveTimeoutError as error:
            raise _out_of_reach(error) from None
        self._require_memory(len(boards) + len(moves.codes))
        paths = np.arange(len(boards))
        ids = paths.repeat(moves.counts + 1)
        steps = np.arange(len(ids)) - (moves.starts + paths)[ids]
        columns = {"path_id": from_numpy(ids), "step": from_numpy(steps)}
        return self._puzzle.boards_along(boards, moves), columns

    def _labelled(self, boards: Array) -> pa.Table:
        solve = Solving(self._oracle, extras=self._draw.extras)
        batches, done = [], 0
        at_once = _PROMPTED_AT_ONCE if self._has_prompts else _LABELLED_AT_ONCE
        for some in _in_batches(boards, at_once):
            for answers in solve(QuestionBatch.of(some, self._puzzle, self._settings)):
                for error in answers.errors.values():
                    raise _out_of_reach(error) if isinstance(error, SolveTimeoutError) else error
                batches.append(answers.records)
                done += len(answers.rows)
                self._progress("Labelling", done, len(boards))
        sample = pa.Table.from_batches(batches).drop_columns(["lower_bound", "error"])
        distances = sample["distance"].cast(pa.int16())
        return sample.set_column(sample.column_names.index("distance"), "distance", distances)

    def _require_memory(self, n: int) -> None:
        needed = n * (_BYTES_PER_SAMPLE + 40 * self._puzzle.size.cells)
        needed += n * _BYTES_PER_PROMPT * self._has_prompts
        require_room(
            f"a sample of {n:,}", "memory", needed, usable_memory(parse_memory(self._draw.memory))
        )


def _in_batches(boards: Array, at_once: int) -> Iterator[Array]:
    """At least one, so that an empty sample has its columns."""
    starts = range(0, len(boards) or 1, at_once)
    return (boards[start : start + at_once] for start in starts)


def _out_of_reach(error: SolveTimeoutError) -> InputError:
    late = f"a board of at least {error.lower_bound} moves is out of reach: ask for a nearer "
    late += option("distance") + offline(", or raise " + option("timeout"))
    return InputError(online(late, player="no board was found in time: choose a smaller distance"))


def _only_tables(progress: Progress) -> Progress:
    """The progress of one search among thousands would only flicker."""
    return lambda task, done, total: progress(task, done, total) if total else None
