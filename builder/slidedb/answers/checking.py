"""Whether each board of a batch can be solved, and why. Any size, with no dataset."""

import numpy as np
import pyarrow as pa

from slidedb.answers.questions import (
    BOARD_FIELDS,
    ERROR_FIELD,
    HOLDS_BOARDS,
    Answers,
    QuestionBatch,
    Questions,
)
from slidedb.notation.board_columns import stored_column
from slidedb.puzzle.arrays import blanks, count_inversions, swap_last_tiles
from slidedb.puzzle.board import Size
from slidedb.puzzle.goals import GOAL_NAMES, named_goal
from slidedb.puzzle.parity import inversions, island
from slidedb.runtime.columns import by_value, from_lists, from_numpy, from_texts, take

_SCHEMA = pa.schema(
    [
        *BOARD_FIELDS,
        ("reachable", pa.bool_()),
        ("inversions", pa.int64()),
        pa.field("fix", pa.string(), metadata=HOLDS_BOARDS),
        ("reaches", pa.list_(pa.string())),
        ("reason", pa.string()),
        ERROR_FIELD,
    ]
)


def check_batch(batch: QuestionBatch) -> Answers:
    return Answers.join([*batch.unread(_SCHEMA), *map(_check, batch.groups)])


def _check(questions: Questions) -> Answers:
    boards, size = questions.boards, questions.size
    counts, rows = count_inversions(boards), blanks(boards) // size.cols
    sides = (counts + (size.cols - 1) * rows) % 2
    reachable = sides == np.array([island(goal) for goal in questions.goals])[questions.goal_of]
    names = [[name for name in GOAL_NAMES if island(named_goal(name, size)) == s] for s in (0, 1)]
    reaches = from_lists(from_texts(names[0] + names[1]), np.array(list(map(len, names))))

    # A reason depends on three small numbers, so few distinct ones have to be written.
    shape = len(questions.goals), int(counts.max()) + 1, size.rows
    cases = np.ravel_multi_index((questions.goal_of, counts, rows), shape)
    goal_row = questions.goals[0].blank // size.cols
    goal_counts = [inversions(goal) for goal in questions.goals]

    def reason(case: int) -> str:
        goal, count, row = map(int, np.unravel_index(case, shape))
        return _reason(size, (count, row), (goal_counts[goal], goal_row))

    fixes = stored_column(swap_last_tiles(boards), size)
    return questions.answers(
        _SCHEMA,
        reachable=reachable,
        inversions=counts,
        fix=fixes.take(from_numpy(np.arange(len(boards)), present=~reachable)),
        reaches=take(reaches, sides),
        reason=by_value(from_numpy(cases), reason),
    )


def _reason(size: Size, board: tuple[int, int], goal: tuple[int, int]) -> str:
    """The board and the goal are each given as their inversions and their blank's row."""
    evidence, parities = [], set()
    for count, row in (board, goal):
        text, total = f"{count} inversion{'s' * (count != 1)}", count
        if size.cols % 2 == 0:
            total += row + 1
            text += f" and the blank in row {row + 1} from the top, making {total}"
        evidence.append(f"{text} ({'odd' if total % 2 else 'even'})")
        parities.add(total % 2)
    number = "the inversions are" if size.cols % 2 else "this sum is"
    verdict = "agree, so the goal can" if len(parities) == 1 else "differ, so the goal cannot"
    return (
        f"The board has {evidence[0]}, and the goal has {evidence[1]}. With {size.cols} columns, "
        f"no move changes whether {number} odd or even. The two {verdict} be reached."
    )
