"""Auditing a shuffle: count the faults, weigh the evidence, and name the likely cause."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape
from typing import Literal

import numpy as np

from slidedb.analysis.fairness import (
    ClassicComparison,
    Comparison,
    Evidence,
    binomial_chance,
    count_distinct,
)
from slidedb.analysis.state_fairness import StateComparison
from slidedb.analysis.whole_space import complete_table
from slidedb.answers.questions import QuestionBatch
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.read.memory import fits_in_memory
from slidedb.dataset.spec import Spec
from slidedb.errors import InputError, message_of
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board, Size, cell_name
from slidedb.puzzle.classic.island import island, row_parity
from slidedb.puzzle.classic.parity import goals_on
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.kinds import puzzle_of
from slidedb.puzzle.moves import Metric
from slidedb.puzzle.one_blank import blanks
from slidedb.puzzle.rules import Puzzle
from slidedb.wording import worded

AuditVerdict = Literal["broken", "biased", "fair", "too_few"]

_ENOUGH_BOARDS = 100
_ENOUGH_FOR_A_PATTERN = 10
_EXAMPLES = 5
_SORTING = "sort(() => Math.random() - 0.5)."


@dataclass(frozen=True)
class Audit:
    """The findings on a deal. `size`, `goal` and `metric` are None if no entry was a board."""

    verdict: AuditVerdict
    cause: str | None
    """The likely reason for any verdict but `fair`."""
    boards: int
    """All entries, the malformed included."""
    malformed: int
    faults: tuple[str, ...]
    """The first few malformed entries and unreachable boards, each with its line."""
    unreachable: int = 0
    solved: int = 0
    repeated: int = 0
    """The boards that equal an earlier one."""
    size: Size | None = None
    goal: Board | None = None
    metric: Metric | None = None
    fixed_blank: int | None = None
    """The cell, counted from 0, in which the deal always leaves the blank."""
    evidence: tuple[Evidence, ...] = ()
    _comparison: Comparison | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        fair = "No test tells this deal from a uniform one."
        paragraphs = f"{self.verdict}: {self.cause or fair}".replace(_SORTING, f"\n{_SORTING}")
        lines = [line for text in paragraphs.split("\n") for line in textwrap.wrap(text, 88)]
        lines.append("")
        if self.goal and self.metric:
            lines.append(str(puzzle_of(self.goal, self.metric)))
        boards = "1 board" if self.boards == 1 else f"{self.boards:,} boards"
        lines.append(
            f"{boards}: {self.malformed:,} malformed, "
            f"{self.unreachable:,} unreachable, {self.solved:,} solved, {self.repeated:,} repeated"
        )
        lines += [f"  {fault}" for fault in self.faults]
        if self.size and self.fixed_blank is not None:
            lines.append(
                f"The blank is always in {cell_name(self.size, self.fixed_blank)}, "
                "so the deal is compared with the states that have it there."
            )
        if self.evidence:
            lines += ["", f"{'':<38}{'dealt':>12}{'uniform':>12}{'chance':>10}"]
            lines += map(_evidence_line, self.evidence)
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        """A notebook shows it as the terminal does."""
        return f"<pre>{escape(str(self))}</pre>"


def audit_deal(batches: Iterable[tuple[Array, QuestionBatch]], catalog: Catalog) -> Audit:
    """Each batch comes with the lines of its rows.

    Where the rules tell what can be solved and the puzzle is large, true distances count only if
    the catalog was given its one table.
    """
    deal = _Deal()
    for lines, batch in batches:
        deal.add(lines, batch)
    if deal.puzzle is None:
        if not deal.malformed:
            raise InputError("the input holds no boards")
        unread = "No entry is a board."
        return Audit("broken", unread, deal.malformed, deal.malformed, tuple(deal.faults))
    puzzle, boards, lines = deal.puzzle, np.concatenate(deal.boards), np.concatenate(deal.lines)
    solved = puzzle.are_goals(boards)
    stray, comparison = _compare(puzzle, boards, solved, catalog)
    evidence = tuple(comparison.evidence())
    shown = np.flatnonzero(stray)[:_EXAMPLES]
    faults = deal.faults + [
        f"line {line}: {textwrap.shorten(str(board), 100, placeholder=' ...')} is unreachable"
        for line, board in zip(lines[shown], puzzle.boards(boards[shown]), strict=True)
    ]
    fixed_blank = comparison.fixed_blank if comparison.count >= _ENOUGH_FOR_A_PATTERN else None
    verdict: AuditVerdict
    if deal.malformed or stray.any():
        causes = []
        if deal.malformed:
            causes.append("Some entries are not boards.")
        if stray.any():
            causes.append(_why_unreachable(boards, stray, puzzle))
        verdict, cause = "broken", " ".join(causes)
    elif any(row.suspect for row in evidence):
        verdict, cause = "biased", _why_biased(evidence, comparison.count, puzzle)
    elif len(boards) < _ENOUGH_BOARDS:
        verdict, cause = "too_few", f"Deal at least {_ENOUGH_BOARDS} boards, and better 2,000."
    else:
        verdict, cause = "fair", None
    return Audit(
        verdict=verdict,
        cause=cause,
        boards=len(boards) + deal.malformed,
        malformed=deal.malformed,
        faults=tuple(faults),
        unreachable=int(stray.sum()),
        solved=int(solved.sum()),
        repeated=len(boards) - count_distinct(boards),
        size=puzzle.size,
        goal=puzzle.goal,
        metric=puzzle.metric,
        fixed_blank=fixed_blank,
        evidence=evidence,
        _comparison=comparison,
    )


def _compare(
    puzzle: Puzzle, boards: Array, solved: Array, catalog: Catalog
) -> tuple[Array, Comparison]:
    """Which boards are unreachable, and the others against a uniform deal."""
    table, count_solved = None, int(solved.sum())
    needs_no_table = isinstance(puzzle, ClassicPuzzle) or puzzle.mixes_freely
    if catalog.only or fits_in_memory(puzzle) or not needs_no_table:
        table = complete_table(catalog, puzzle, "an audit by true distances")
    if isinstance(puzzle, ClassicPuzzle):
        stray = ~puzzle.reachable(boards)
        return stray, ClassicComparison(boards[~stray & ~solved], count_solved, puzzle, table)
    stray = table.distances(boards) < 0 if table else np.zeros(len(boards), bool)
    return stray, StateComparison(boards[~stray & ~solved], count_solved, puzzle, table)


class _Deal:
    """The boards of one puzzle with their lines, and a count of the other entries."""

    def __init__(self) -> None:
        self.puzzle: Puzzle | None = None
        self.boards: list[Array] = []
        self.lines: list[Array] = []
        self.malformed = 0
        self.faults: list[str] = []

    def add(self, lines: Array, batch: QuestionBatch) -> None:
        self.malformed += len(batch.faults)
        for row in sorted(batch.faults)[: _EXAMPLES - len(self.faults)]:
            fault = worded(message_of(batch.faults[row]), batch.audience)
            self.faults.append(f"line {lines[row]}: {fault}")
        by_first_row = {}
        for group in batch.groups:
            goals, firsts = np.unique(group.goal_of, return_index=True)
            for goal, first in zip(goals, firsts, strict=True):
                by_first_row[group.rows[first]] = puzzle_of(group.goals[goal], group.metric)
        for row, puzzle in sorted(by_first_row.items()):
            self.puzzle = self.puzzle or puzzle
            if Spec.of(puzzle).puzzle.goal != Spec.of(self.puzzle).puzzle.goal:  # marks aside
                raise InputError(
                    f"the input mixes puzzles: line {lines[row]} is {puzzle}, and those "
                    f"before it are {self.puzzle}. Audit each puzzle on its own."
                )
        for group in batch.groups:
            self.boards.append(
                group.puzzle.relabelled(group.relabelled, self.puzzle or group.puzzle)
            )
            self.lines.append(lines[group.rows])


def _why_unreachable(boards: Array, stray: Array, puzzle: Puzzle) -> str:
    goal, size, count = puzzle.goal, puzzle.size, int(stray.sum())
    share = f"{count:,} of {len(boards):,} boards cannot be solved"
    if len(boards) < _ENOUGH_FOR_A_PATTERN:
        return f"{share}."
    if not isinstance(puzzle, ClassicPuzzle):
        return (
            f"{share}: not every arrangement of these pieces reaches the goal. "
            "Look each board up before it is dealt, or deal from the solvable ones."
        )
    if count == len(boards):
        others = goals_on(1 - island(goal), size)
        hint = f" (they all reach {' and '.join(others)})" if others else ""
        return f"No board can be solved: the parity check is reversed, or the goal differs{hint}."
    by_row = np.array([row_parity(size, cell) for cell in range(size.cells)], bool)
    agrees = stray == by_row[blanks(boards)]
    if agrees.all() or not agrees.any():
        return (
            f"{share}, and the blank's row tells which: the parity check counts inversions alone, "
            "but with an even number of columns it must add the blank's row."
        )
    if binomial_chance(count, len(boards), 1 / 2) > 1e-4:
        return (
            f"{share}, about half: the shuffle ignores parity. "
            "Swap two tiles whenever a board is unsolvable."
        )
    return f"{share}: the parity check or the moves go wrong in some cases."


def _why_biased(evidence: tuple[Evidence, ...], compared: int, puzzle: Puzzle) -> str:
    remedy = "swap two tiles" if isinstance(puzzle, ClassicPuzzle) else "deal again"
    sorting = f"{_SORTING} Use the Fisher-Yates shuffle, and {remedy} if the board is unsolvable."
    suspect = {row.test: row for row in evidence if row.suspect}
    means = [row for row in suspect.values() if row.measure.startswith("mean")]
    easy = any(row.observed < row.expected for row in means)
    has_tiles = puzzle.goal.rules == "tiles"
    colour = suspect.get("blank colour")
    if has_tiles and colour and colour.observed in (0, compared) and compared > 1:
        why = "The blank keeps to one colour of the chessboard, which means a walk of fixed length."
        if np.count_nonzero(puzzle.goal_boards()[0] == 0) > 1:
            why = "The blanks on dark cells are always odd, or always even: a walk of fixed length."
        if easy:
            why += " The boards lie too near the goal, so the walk is also too short."
        return why
    repeats = suspect.get("repeats")
    if repeats and not easy and "solved" not in suspect:
        return "Boards come up again too often: look for a reused seed or a short list of boards."
    if not has_tiles:  # which are not shuffled by swaps
        why = "lie too near the goal" if easy or "solved" in suspect else "favour some layouts"
        return f"The boards {why}: they may come from a short walk, or be picked by difficulty."
    if easy:
        return f"The boards lie too near the goal: too short a walk, too few swaps, or {sorting}"
    if "solved" in suspect:
        return "Too many boards are already solved: the shuffle is sometimes skipped or undone."
    if suspect.keys() & {"blank cell", "blank colour"}:
        return f"The blank favours some cells: a random walk, uneven swaps, or {sorting}"
    if suspect.keys() & {"tile cell", "tile spread"}:
        return f"Tiles favour some cells: uneven swaps, or {sorting}"
    return "The distances are not those of a uniform deal: boards may be picked by difficulty."


def _evidence_line(row: Evidence) -> str:
    chance = "< 1e-9" if row.chance < 1e-9 else f"{row.chance:.2g}"
    line = f"{row.measure:<38}{_figure(row.observed):>12}{_figure(row.expected):>12}{chance:>10}"
    return f"{line}  suspect" if row.suspect else line


def _figure(value: float) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.2f}" if value >= 10 else f"{value:,.3f}"
