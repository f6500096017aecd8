"""What the layers above ask of a puzzle. They assume nothing else of its rules.

Boards come in batches, as the rows of an `(n, cells)` array in which 0 is an empty cell. Every move
can be undone by another. A kind of puzzle answers the abstract questions; the others have answers
that suit any rules, which a kind may replace with quicker or fuller ones.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from slidedb.errors import IllegalMoveError, InputError
from slidedb.puzzle.arrays import Array, from_keys, to_keys
from slidedb.puzzle.board import Board, Size, goal_label
from slidedb.puzzle.moves import Links, Metric, MoveLists, Steps, Words
from slidedb.puzzle.space import Space, Walker


@dataclass(frozen=True)
class Explanation:
    """Why each of some boards can reach its goal, or cannot. Many boards may share a reason."""

    reachable: Array
    reason_of: Array  # by board: a place in the next two
    reasons: Sequence[str]
    named_goals: Sequence[Sequence[str]]  # those that such a board reaches
    inversions: Array | None = None
    fixes: Array | None = None  # by board: if it is unreachable, a similar one that is not


@dataclass(frozen=True)
class Puzzle(ABC):
    """Everything that fixes the distance of a board. `kinds.puzzle_of` makes one."""

    DESCRIPTION: ClassVar[str]  # of the kind, for messages

    goal: Board
    metric: Metric = "single"

    @classmethod
    def required(cls, puzzle: "Puzzle", job: str) -> Self:
        """The puzzle, for a job that relies on the rules of this kind. Raises for any other."""
        if not isinstance(puzzle, cls):
            raise InputError(job + f" is only for {cls.DESCRIPTION}")
        return puzzle

    def __str__(self) -> str:
        return f"{self.size}, goal {goal_label(self.goal)}, metric {self.metric}"

    @property
    def size(self) -> Size:
        return self.goal.size

    # How many states are there, and which are goals?

    @property
    @abstractmethod
    def arrangements(self) -> int | None:
        """How many states there are, reachable or not. None if only `space` can tell."""

    def arrangements_in_words(self) -> str:
        """For a message. It is quick, so it may be an estimate."""
        return f"{self.arrangements:,}"

    @abstractmethod
    def goal_boards(self) -> Array:
        """A board for each state that is at distance 0."""

    @abstractmethod
    def are_goals(self, boards: Array) -> Array: ...

    # Is each of these boards one of yours?

    @abstractmethod
    def holds(self, rows: Array) -> Array:
        """Whether each row of numbers is a board of this puzzle. All else may assume so."""

    def misfit(self, board: Board) -> str:
        """Why it does not hold this board."""
        return f"this board has other pieces than the goal, {self.goal}"

    def boards(self, rows: Array) -> list[Board]:
        """The rows as objects, which are of the goal's class."""
        kind, size = type(self.goal), self.size
        return [kind(size, tuple(cells)) for cells in rows.tolist()]

    # Which can reach a goal, if you know without a search?

    def reachable(self, boards: Array) -> Array | None:
        return None

    def explain(self, boards: Array, goals: Array, goal_of: Array) -> Explanation | None:
        """`reachable` with its reasons, where each board has `goals[goal_of]` for its goal."""
        return None

    @property
    def mixes_freely(self) -> bool:
        """Whether any order of a board's cells is a board that reaches a goal.

        Seeded deals depend on the answer, so it must not change for a puzzle that is released.
        """
        return False

    # What are their numbers and keys? Boards that are the same state have the same of both.

    def space(self, most: int) -> Space | None:
        """All the states by rank. None if there are more than so many, or it has its own search."""
        return None

    @property
    def bytes_per_arrangement(self) -> int:
        """The memory that its `space` takes."""
        return 0

    def why_too_large(self) -> str:
        """For a puzzle whose `space` is refused."""
        return f"the puzzle has {self.arrangements:,} states"

    def walker(self) -> Walker:
        return _BoardWalker(self)

    def keys(self, boards: Array) -> Array:
        """Byte strings of one width."""
        return to_keys(boards)

    def boards_of_keys(self, keys: Array) -> Array:
        return from_keys(keys)

    def named(self, boards: Array, like: Board | None, lots: Array | None = None) -> Array:
        """The same states in the marks that a player is dealt, which `like` may show.

        Where there is a choice, `lots` makes it, with a random number for each cell. Without them,
        the marks go in order.
        """
        return boards

    # Where does each move lead, and what is it called?

    @abstractmethod
    def steps(self, boards: Array) -> Steps:
        """Every legal move of each board. Where paths tie, the one that comes first here wins."""

    @abstractmethod
    def move_words(self, boards: Array, codes: Array) -> Words:
        """A word for each board's move."""

    def move_names(self, boards: Array, codes: Array) -> list[str]:
        texts, chosen = self.move_words(boards, codes)
        return [texts[at] for at in chosen.tolist()]

    def is_move_word(self, word: str) -> bool:
        """Whether it could name a move on some board."""
        return True

    def make_named_move(self, board: Array, word: str) -> Iterator[int]:
        """Change the board as the word says, and give each code as its move is made."""
        steps = self.steps(board[None])
        names = self.move_names(board[None][steps.rows], steps.codes)
        if word not in names:
            raise IllegalMoveError(f"{word[:30]!r} is not one of the board's moves")
        board[:] = steps.boards[names.index(word)]
        yield int(steps.codes[names.index(word)])

    def counted(self, moves: MoveLists) -> MoveLists:
        """The same lists with one code for each move, where a written one may count as several."""
        return moves

    def legal_start(self, boards: Array, moves: MoveLists) -> MoveLists:
        """Each board's moves, up to the first that cannot be made."""
        made = self._replay(boards, moves)[1]
        return moves.part(np.arange(len(boards)), 0, made)

    def play(self, boards: Array, moves: MoveLists) -> Array:
        """The boards after their moves, which are legal."""
        return self._replay(boards, moves)[0]

    def boards_along(self, boards: Array, moves: MoveLists) -> Array:
        """Each board, followed by the board after each of its moves."""
        along = boards.repeat(moves.counts + 1, axis=0)
        firsts = moves.starts + np.arange(len(boards))
        for done in range(moves.counts.max(initial=0)):
            rows = np.flatnonzero(moves.counts > done)
            move = MoveLists.singly(moves.codes[moves.starts[rows] + done])
            along[firsts[rows] + done + 1] = self.play(along[firsts[rows] + done], move)
        return along

    def _replay(self, boards: Array, moves: MoveLists) -> tuple[Array, Array]:
        """Where the moves lead before any illegal one, and how many are made."""
        boards, made = boards.copy(), np.zeros(len(boards), np.int64)
        going = np.flatnonzero(moves.counts)
        while len(going):
            steps = self.steps(boards[going])
            wanted = moves.codes[moves.starts[going] + made[going]]
            taken = steps[steps.codes == wanted[steps.rows]]
            going = going[taken.rows]
            boards[going] = taken.boards
            made[going] += 1
            going = going[made[going] < moves.counts[going]]
        return boards, made

    # What may a model choose from? An action is a place in one list, whatever the board.

    @property
    def action_codes(self) -> Array:
        """The code of each action. Trained models depend on the order, so it must not change."""
        raise InputError(f"the moves of this puzzle have no fixed list: {self}")

    def as_actions(self, steps: Steps, count: int) -> Array:
        """By board, of which there are so many, and action: whether it is among the steps."""
        codes = self.action_codes
        order = codes.argsort()
        marks = np.zeros((count, len(codes)), bool)
        marks[steps.rows, order[codes[order].searchsorted(steps.codes)]] = True
        return marks

    def legal_actions(self, boards: Array) -> Array:
        """By board and action, whether it can be made."""
        return self.as_actions(self.steps(boards), len(boards))

    def act(self, boards: Array, actions: Array) -> tuple[Array, Array]:
        """Each board after its action, and whether that was legal. If not, it is as it was."""
        is_legal = self.legal_actions(boards)[np.arange(len(boards)), actions]
        made = MoveLists(self.action_codes[actions[is_legal]], is_legal.astype(np.int64))
        return self.play(boards, made), is_legal

    @property
    def alternates(self) -> bool:
        """Whether each move is known to change the distance, so that none leads sideways."""
        return False

    # Which table serves you, and how is a board mapped into it?

    @property
    def standard(self) -> "Puzzle":
        """Puzzles that have the same standard differ only in their labels, and share a table."""
        return self

    def labels_in(self, other: "Puzzle") -> Array:
        """For each of our labels, the one that means the same in a puzzle of the same standard."""
        return np.arange(256, dtype=np.uint8)

    def relabelled(self, boards: Array, other: "Puzzle") -> Array:
        """Our boards as the other puzzle's. Distances and the codes of moves stay as they are."""
        return boards if other == self else self.labels_in(other)[boards]

    @property
    def pieces(self) -> Board | None:
        """A board that shows the pieces, where the goal does not settle them."""
        return None

    # What estimates of the distance do you offer?

    @property
    def estimates(self) -> Mapping[str, Callable[[Array], Array]]:
        """By name. Each gives whole numbers, and may run on any thread."""
        return {}

    def relaxations(self, most: int) -> list["Puzzle"]:
        """Puzzles of at most so many arrangements, in which no board of ours is farther away.

        A kind that has any must have boards for the states of its `walker`.
        """
        return []


class _BoardWalker(Walker):
    """Its states are the boards themselves, which suits any rules."""

    most_states = 2_000_000

    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle = puzzle

    def states(self, boards: Array) -> Array:
        return boards

    def tags(self, states: Array) -> Array:
        return self._puzzle.keys(states)

    def are_goals(self, states: Array) -> Array:
        return self._puzzle.are_goals(states)

    def links(self, states: Array) -> Links:
        steps = self._puzzle.steps(states)
        return Links(steps.rows, steps.codes, self.tags(steps.boards))

    def after(self, states: Array, codes: Array) -> Array:
        return self._puzzle.play(states, MoveLists.singly(codes))
