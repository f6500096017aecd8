"""What the service answers, as plain data. These run in a thread or in a process of their own."""

from dataclasses import dataclass
from typing import Any

import slidedb
from slidedb.dataset.catalog import Catalog
from slidedb.errors import SolveTimeoutError
from slidedb.puzzle.board import Board
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.goals import goal_label
from slidedb.records.write.output import with_printed_boards

Record = dict[str, Any]

_SEARCH_SECONDS = 5


@dataclass(frozen=True)
class Replies:
    puzzle: Puzzle
    data: str | None

    def board(self, board: Board) -> Record:
        found = slidedb.explore(board, **self._where)
        return vars(found) | {
            "board": str(board),
            "size": str(board.size),
            "goal": goal_label(found.goal),
            "goal_board": str(found.goal),
            "fix": found.fix and str(found.fix),
            "moves": [vars(move) | {"board": str(move.board)} for move in found.moves],
        }

    def solve(self, board: Board, fast: bool, convention: Any) -> Record:
        """Without `fast` too, the search is the bounded one. What it cannot prove is withheld."""
        (record,) = _records(
            slidedb.solve_table([board], fast=True, convention=convention, **self._where)
        )
        if not fast:
            del record["length"]
            if record.pop("optimal") is False:
                record |= {"moves": None, "error": str(SolveTimeoutError(record["lower_bound"]))}
            else:
                record["lower_bound"] = None
        return record

    def sample(self, **draw: Any) -> list[Record]:
        return _records(slidedb.sample(timeout=_SEARCH_SECONDS, **draw, **self._where))

    def histogram(self) -> Record:
        table = Catalog(self.data).find(self.puzzle)
        return {"layers": table.layers if table and table.depth_limit is None else None}

    @property
    def _where(self) -> Record:
        return {"goal": self.puzzle.goal, "metric": self.puzzle.metric, "data": self.data}


def _records(table: Any) -> list[Record]:
    return [row for batch in table.to_batches() for row in with_printed_boards(batch).to_pylist()]
