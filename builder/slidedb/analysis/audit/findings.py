"""Auditing a shuffle: count the faults, weigh the evidence, and name the likely cause."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from slidedb.analysis.audit.chances import binomial_chance
from slidedb.analysis.audit.fairness import Comparison, Evidence, cell_name, distinct
from slidedb.analysis.printable import Printable
from slidedb.analysis.whole_space import complete_table
from slidedb.answers.questions import QuestionBatch
from slidedb.dataset.catalog import Catalog
from slidedb.dataset.read.memory import MAX_MEMORY_CELLS
from slidedb.errors import InputError
from slidedb.puzzle.arrays import Array, blanks, islands, stack, unstack
from slidedb.puzzle.board import Board, Size
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.goals import GOAL_NAMES, named_goal
from slidedb.puzzle.moves import Metric
from slidedb.puzzle.parity import island, row_parity

AuditVerdict = Literal["broken", "biased", "fair", "too_few"]

_ENOUGH_BOARDS = 100
_ENOUGH_FOR_A_PATTERN = 10
_EXAMPLES = 5
_SORTING = (
    "sort(() => Math.random() - 0.5). "
    "Use the Fisher-Yates shuffle, and swap two tiles if the board is unsolvable."
)


@dataclass(frozen=True)
class Audit(Printable):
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
        lines = [line for text in paragraphs.split("\n") for line in textwrap.wrap(text, 88)] + [""]
        if self.goal and self.metric:
            lines.append(str(Puzzle(self.goal, self.metric)))
        lines.append(
            f"{self.boards:,} board{'s' * (self.boards > 1)}: {self.malformed:,} malformed, "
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


def audit_deal(batches: Iterable[tuple[Array, QuestionBatch]], catalog: Catalog) -> Audit:
    """Each batch comes with the lines of its rows.

    Above ten cells, true distances count only where the catalog was given its one table.
    """
    deal = _Deal()
    for lines, batch in batches:
        deal.add(lines, batch)
    if deal.puzzle is None:
        if not deal.malformed:
            raise InputError("the input holds no boards")
        unread = "No entry is a board."
        return Audit("broken", unread, deal.malformed, deal.malformed, tuple(deal.faults))
    goal, size, table = deal.puzzle.goal, deal.puzzle.size, None
    if catalog.only or size.cells <= MAX_MEMORY_CELLS:
        table = complete_table(catalog, deal.puzzle, "an audit by true distances")
    boards, lines = np.concatenate(deal.boards), np.concatenate(deal.lines)
    stray = islands(boards, size) != island(goal)
    solved = (boards == stack([goal], size)).all(axis=1)
    comparison = Comparison(boards[~stray & ~solved], int(solved.sum()), goal, table)
    evidence = tuple(comparison.evidence())
    shown = np.flatnonzero(stray)[:_EXAMPLES]
    faults = deal.faults + [
        f"line {line}: {textwrap.shorten(str(board), 100, placeholder=' ...')} is unreachable"
        for line, board in zip(lines[shown], unstack(boards[shown], size), strict=True)
    ]
    fixed_blank = comparison.fixed_blank if comparison.count >= _ENOUGH_FOR_A_PATTERN else None
    verdict: AuditVerdict
    if deal.malformed or stray.any():
        causes = ["Some entries are not boards."] * bool(deal.malformed)
        causes += [_why_unreachable(boards, stray, goal)] if stray.any() else []
        verdict, cause = "broken", " ".join(causes)
    elif any(row.suspect for row in evidence):
        verdict, cause = "biased", _why_biased(evidence, comparison.count)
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
        repeated=len(boards) - distinct(boards),
        size=size,
        goal=goal,
        metric=deal.puzzle.metric,
        fixed_blank=fixed_blank,
        evidence=evidence,
        _comparison=comparison,
    )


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
        shown = sorted(batch.faults)[: _EXAMPLES - len(self.faults)]
        self.faults += [f"line {lines[row]}: {batch.faults[row]}" for row in shown]
        firsts = {
            group.rows[at]: Puzzle(group.goals[group.goal_of[at]], group.metric)
            for group in batch.groups
            for at in np.unique(group.goal_of, return_index=True)[1]
        }
        for row, puzzle in sorted(firsts.items()):
            self.puzzle = self.puzzle or puzzle
            if puzzle.goal != self.puzzle.goal:
                raise InputError(
                    f"the input mixes puzzles: line {lines[row]} is {puzzle}, and those "
                    f"before it are {self.puzzle}. Audit each puzzle on its own."
                )
        self.boards += [group.boards for group in batch.groups]
        self.lines += [lines[group.rows] for group in batch.groups]


def _why_unreachable(boards: Array, stray: Array, goal: Board) -> str:
    size, count = goal.size, int(stray.sum())
    share = f"{count:,} of {len(boards):,} boards cannot be solved"
    if len(boards) < _ENOUGH_FOR_A_PATTERN:
        return f"{share}."
    if count == len(boards):
        others = [name for name in GOAL_NAMES if island(named_goal(name, size)) != island(goal)]
        hint = f" (they all reach {' and '.join(others)})" if others else ""
        return f"No board can be solved: the parity check is reversed, or the goal differs{hint}."
    by_row = np.array([row_parity(size, cell) for cell in range(size.cells)], bool)
    if len(np.unique(stray ^ by_row[blanks(boards)])) == 1:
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


def _why_biased(evidence: tuple[Evidence, ...], compared: int) -> str:
    suspect = {row.test: row for row in evidence if row.suspect}
    means = [row for row in suspect.values() if row.measure.startswith("mean")]
    easy = any(row.observed < row.expected for row in means)
    colour = suspect.get("blank colour")
    if colour and colour.observed in (0, compared) and compared > 1:
        return (
            "The blank keeps to one colour of the chessboard, which means a walk of fixed length."
            + " The boards lie too near the goal, so the walk is also too short." * easy
        )
    repeats = suspect.get("repeats")
    if repeats and not easy and "solved" not in suspect:
        return "Boards come up again too often: look for a reused seed or a short list of boards."
    if easy:
        return f"The boards lie too near the goal: too short a walk, too few swaps, or {_SORTING}"
    if "solved" in suspect:
        return "Too many boards are already solved: the shuffle is sometimes skipped or undone."
    if suspect.keys() & {"blank cell", "blank colour"}:
        return f"The blank favours some cells: a random walk, uneven swaps, or {_SORTING}"
    if suspect.keys() & {"tile cell", "tile spread"}:
        return f"Tiles favour some cells: uneven swaps, or {_SORTING}"
    return "The distances are not those of a uniform deal: boards may be picked by difficulty."


def _evidence_line(row: Evidence) -> str:
    chance = "< 1e-9" if row.chance < 1e-9 else f"{row.chance:.2g}"
    line = f"{row.measure:<38}{_figure(row.observed):>12}{_figure(row.expected):>12}{chance:>10}"
    return f"{line}  suspect" if row.suspect else line


def _figure(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.{2 if value >= 10 else 3}f}"
