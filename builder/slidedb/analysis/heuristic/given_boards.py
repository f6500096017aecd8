"""The boards that a user gives to test a heuristic on, with their true distances."""

import warnings
from collections.abc import Iterable

import numpy as np

from slidedb.answers.oracle import Oracle
from slidedb.answers.questions import QuestionBatch
from slidedb.errors import InputError, InputWarning
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.definition import Puzzle


def labelled_boards(
    batches: Iterable[tuple[Array, QuestionBatch]], oracle: Oracle
) -> tuple[Puzzle, Array, Array]:
    """Each batch comes with the lines of its rows. Unreachable boards are left out, with a note."""
    puzzles, pieces = set(), []
    for lines, batch in batches:
        if batch.faults:
            raise InputError(f"line {lines[min(batch.faults)]}: {batch.faults[min(batch.faults)]}")
        puzzles |= {Puzzle(goal, group.metric) for group in batch.groups for goal in group.goals}
        pieces += [group.boards for group in batch.groups]
    if len(puzzles) != 1:
        raise InputError(f"a heuristic is tested on one puzzle, and the input has {len(puzzles)}")
    puzzle, boards = puzzles.pop(), np.concatenate(pieces)
    distances, errors = oracle.distances(puzzle, boards)
    if errors:
        raise errors[min(errors)]
    if not (reachable := distances >= 0).any():
        raise InputError("no board can reach the goal")
    if not reachable.all():
        text = f"{len(boards) - reachable.sum():,} unreachable boards are left out"
        warnings.warn(text, InputWarning, stacklevel=1)
    return puzzle, boards[reachable], distances[reachable]
