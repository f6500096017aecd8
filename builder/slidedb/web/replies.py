"""What the service answers, as plain data. These run in a thread or in a process of their own."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from slidedb.analysis.shapes import cells_of_pieces
from slidedb.answers.dealing import deals
from slidedb.answers.known_paths import KnownPath, known_paths
from slidedb.answers.oracle import Oracle
from slidedb.answers.positions import position_of
from slidedb.answers.questions import QuestionBatch
from slidedb.answers.sample_options import Draw
from slidedb.answers.sampling import Sampler
from slidedb.answers.solving import Solving
from slidedb.dataset.catalog import Catalog
from slidedb.errors import SolveTimeoutError, message_of
from slidedb.notation.settings import Settings
from slidedb.puzzle.arrays import random_source, stack
from slidedb.puzzle.board import Board, goal_label
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.rules import Puzzle
from slidedb.records.write.output import with_printed_boards
from slidedb.runtime.progress import Progress
from slidedb.wording import worded

Record = dict[str, Any]
PathsByBoard = dict[Board, KnownPath]

_SEARCH_SECONDS = 5
_TABLE_BYTES = 1_000_000_000  # too few to build the largest pattern databases, which takes minutes


@dataclass(frozen=True)
class Replies:
    """The answers about one puzzle. It pickles.

    `given` is the board asked about, or the one whose pieces are dealt.
    """

    settings: Settings
    puzzle: Puzzle
    given: Board | None

    def board(
        self, known: PathsByBoard, catalog: Catalog, progress: Progress
    ) -> tuple[Record, PathsByBoard]:
        """Paths come and go with the request, since the next may go to another process."""
        known_paths.learn(self.puzzle, known)
        found = position_of(Oracle(catalog, None, progress, frugal=True), self._question.only())
        board = found.board
        record = vars(found) | {
            "board": str(board),
            "size": str(board.size),
            "goal": goal_label(found.goal),
            "goal_board": str(found.goal),
            "fix": found.fix and str(found.fix),
            "moves": [vars(move) | {"board": str(move.board)} for move in found.moves],
        }
        if not isinstance(self.puzzle, ClassicPuzzle):
            return record | {"rules": board.rules, "pieces": cells_of_pieces(board)}, {}
        return record, known_paths.recall(self.puzzle, [board, found.moves[0].board])

    def solve(self, fast: bool, catalog: Catalog, progress: Progress) -> Record:
        """Without `fast` too, the search is the bounded one. What it cannot prove is withheld."""
        answers = list(Solving(Oracle(catalog, None, progress), fast=True)(self._question))
        (record,) = _records(each.records for each in answers)
        errors = [error for each in answers for error in each.errors.values()]
        if not fast:
            del record["length"]
            if record.pop("optimal") is False:
                errors.append(SolveTimeoutError(record["lower_bound"]))
                record["moves"] = None
            else:
                record["lower_bound"] = None
        return record | {"line": None} | (fault(message_of(errors[0])) if errors else {})

    def sample(self, asked: Record, catalog: Catalog, progress: Progress) -> list[Record]:
        unused: Record = {"per_distance": False, "split": None, "extras": (), "trajectories": False}
        draw = Draw(timeout=_SEARCH_SECONDS, board=self.given, in_own_marks=True, **asked, **unused)
        oracle = Oracle(catalog, draw.patience, progress, memory=_TABLE_BYTES)
        return _records(Sampler(oracle, self.settings, draw, progress).table().to_batches())

    def shuffle(self, seed: int | None, catalog: Catalog, progress: Progress) -> Record:
        dealt = deals(self.puzzle, self.given, None, random_source(seed), catalog)
        return {"board": str(next(dealt))}

    def histogram(self, catalog: Catalog, progress: Progress) -> Record:
        table = catalog.find(self.puzzle)
        if table is None or table.depth_limit is not None:
            return {"layers": None, "unreachable": 0 if self.puzzle.mixes_freely else None}
        return {"layers": table.layers, "unreachable": table.unreachable}

    @property
    def _question(self) -> QuestionBatch:
        assert self.given
        return QuestionBatch.of(stack([self.given], self.given.size), self.puzzle, self.settings)


def fault(message: str) -> Record:
    """The cause, for a programmer and for a player."""
    return {"error": worded(message, "web"), "plain": worded(message, "player")}


def _records(batches: Iterable[pa.RecordBatch]) -> list[Record]:
    return [row for batch in batches for row in with_printed_boards(batch).to_pylist()]
