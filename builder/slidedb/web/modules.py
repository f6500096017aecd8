"""A puzzle's answers as one JavaScript module: the sources in `module/`, and a table for them."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from slidedb.dataset.read.memory import fits_in_memory, memory_table, worked_out
from slidedb.dataset.read.table import Table
from slidedb.errors import InputError
from slidedb.puzzle.arrays import Array, stack
from slidedb.puzzle.blocks.pieces import SINGLE, Blocks
from slidedb.puzzle.blocks.placements import KEY_LETTERS
from slidedb.puzzle.board import ANY, MARKS, WALL, Board, Picture, goal_label
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.kinds import PICTURES, puzzle_of
from slidedb.puzzle.one_blank import blanks
from slidedb.puzzle.rules import Puzzle
from slidedb.web.lookup import in_key_order, packed, remainders
from slidedb.web.stages import MAX_STAGED_CELLS, stage_goals
from slidedb.wording import option

MAX_EXPORTED = 6_000_000  # arrangements, at four to a byte
_MOST_LISTED = 30_000  # states of the rare distances
_RARE = 50  # a distance is, if fewer than one state in so many has it
_SOURCES = Path(__file__).parent / "module"
_IMPORT = re.compile(r'^import [^;]* from "([^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)
_FACTS = ("rows", "cols", "goal", "goalName", "layers", "rules", "metric", "optimal", "board")
_FUNCTIONS = ("deal", "hint", "solve", "solvable", "play")

Contents = dict[str, Any]


def module_of(puzzle: Puzzle, board: Board | None) -> str:
    """The `board` is the one that gave the pieces, if any did."""
    if type(puzzle.goal) not in (Board, *PICTURES.values()):
        raise InputError("an export is only for tiles, blocks and cars")
    if isinstance(board, Blocks) and max(board.cells) >= SINGLE:  # whose pieces share marks
        (board,) = puzzle.boards(puzzle.boards_of_keys(puzzle.keys(stack([board], board.size))))
    if not isinstance(puzzle, ClassicPuzzle) or puzzle.metric != "single":
        source, contents = "exact.js", _exact(puzzle, board)
    elif fits_in_memory(puzzle):
        source, contents = "classic.js", _classic(puzzle)
    else:
        source, contents = "staged.js", _staged(puzzle)
    facts = {
        "rows": puzzle.size.rows,
        "cols": puzzle.size.cols,
        "goal": _cells(puzzle.goal),
        "goalName": goal_label(puzzle.goal),
        "rules": puzzle.goal.rules,
        "metric": puzzle.metric,
        "board": board and _cells(board),
    }
    table = json.dumps(facts | contents, separators=(",", ":"))
    script = _bundle(_SOURCES / source, set()).replace("TABLE = {};", f"TABLE = {table};")
    names = ", ".join([*_FACTS, *_FUNCTIONS, *["distance"] * contents["optimal"]])
    title = f"// Hints for {puzzle}. Written by `slidedb export`."
    return f"{title}\n\nexport {{ {names} }};\n{script}"


def _bundle(path: Path, included: set[Path]) -> str:
    """The source, after those that it imports. They share one scope."""
    if path in included:
        return ""
    included.add(path)
    text = path.read_text(encoding="utf-8")
    needed = [_bundle((path.parent / name).resolve(), included) for name in _IMPORT.findall(text)]
    return "".join([*needed, "\n", _EXPORT.sub("", _IMPORT.sub("", text))])


def _classic(puzzle: ClassicPuzzle) -> Contents:
    table = memory_table(puzzle)
    (states,) = table.scan(lambda states: states)
    boards = states.boards(slice(None))
    order = np.lexsort((states.ranks, blanks(boards)))  # by the blank's cell, and then by rank
    text = remainders(states.distances[order])
    return {"optimal": True, "layers": table.layers, "remainders": text}


def _staged(puzzle: ClassicPuzzle) -> Contents:
    if puzzle.size.cells > MAX_STAGED_CELLS:
        raise InputError(
            f"{puzzle.size} is too large to export: it has {puzzle.size.cells:,} cells, and the "
            f"limit is {MAX_STAGED_CELLS}. `slidedb serve` takes larger boards"
        )
    stages = []
    for picture in stage_goals(puzzle.goal):
        marks = dict(zip(puzzle.goal.cells, picture.cells, strict=True)) | {0: 0}
        stage = {
            "homes": [cell for cell, mark in enumerate(picture.cells) if mark not in (ANY, WALL)],
            "alphabet": "".join(MARKS[marks[tile]] for tile in sorted(marks)),
        }
        stages.append(stage | packed(*in_key_order(memory_table(puzzle_of(picture)))))
    return {"optimal": False, "layers": None, "stages": stages}


def _exact(puzzle: Puzzle, board: Board | None) -> Contents:
    table = _table_within_limit(puzzle)
    keys, distances = in_key_order(table)
    goal_key = keys[[distances.argmin()]]
    (model,) = puzzle.boards(puzzle.named(puzzle.boards_of_keys(goal_key), board))
    # A goal's key shows the character of each mark that matters.
    pairs = zip(model.cells, goal_key[0].decode(), strict=True)
    matter = {0, WALL, *puzzle.goal.cells} - {ANY}
    word = PICTURES[puzzle.goal.rules].word
    named = {word(mark): character for mark, character in pairs if mark in matter}
    return {
        "optimal": True,
        "layers": table.layers,
        "model": _cells(model),
        "named": list(named.items()),
        "letters": "".join(letter for letter in KEY_LETTERS if letter not in named.values()),
        "rare": _rare_layers(table.layers, distances),
    } | packed(keys, distances)


def _table_within_limit(puzzle: Puzzle) -> Table:
    count = puzzle.arrangements
    fits = puzzle.space(MAX_EXPORTED) if count is None else count <= MAX_EXPORTED
    if fits and (table := worked_out(puzzle, MAX_EXPORTED)):
        return table
    refusal = (
        f"this puzzle is too large to export: it has {puzzle.arrangements_in_words()} "
        f"arrangements, and the limit is {MAX_EXPORTED:,}"
    )
    if not isinstance(puzzle.goal, Picture):
        raise InputError(f"{refusal}. For hints in single moves, drop " + option("metric"))
    raise InputError(refusal)


def _rare_layers(layers: tuple[int, ...], distances: Array) -> dict[int, list[int]]:
    """For the distances that a random draw would seldom hit, the gaps between their ranks."""
    by_size = np.argsort(layers, kind="stable")
    sizes = np.take(layers, by_size)
    rare = by_size[(sizes.cumsum() <= _MOST_LISTED) & (sizes * _RARE < len(distances))]
    return {
        distance: np.diff(np.flatnonzero(distances == distance), prepend=0).tolist()
        for distance in sorted(rare.tolist())
    }


def _cells(board: Board) -> list[int] | list[str]:
    return list(board.key) if isinstance(board, Blocks) else list(board.cells)
