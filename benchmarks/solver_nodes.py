"""Nodes and nodes per second on Korf's 15-puzzle instances, beside plain Manhattan IDA*.

Run `python benchmarks/solver_nodes.py`. Both searches are compiled and use one thread, a node is
a generated board, and times are CPU seconds with the tables already in memory.
"""

import csv
import time
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numba
import numpy as np

from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Board, Size
from slidedb.runtime.progress import silent
from slidedb.runtime.threads import Workers
from slidedb.solver.ladder import ladder_of
from slidedb.solver.optimal import solve_boards

INSTANCES = Path(__file__).parents[1] / "tests" / "reference" / "korf100.csv"
GOAL = Board(Size(4, 4), tuple(range(16)))
EASIEST = 10  # by the length of the solution, which favours neither search


class Run(NamedTuple):
    distance: int
    nodes: int
    seconds: float


@numba.njit
def gap(tile: int, cell: int) -> int:
    return abs(tile // 4 - cell // 4) + abs(tile % 4 - cell % 4)


@numba.njit
def descend(cells: Array, blank: int, came_from: int, left: int, spare: int, nodes: Array) -> bool:
    """Whether the goal lies within `left`, the Manhattan distance, plus `spare` moves."""
    if left == 0:
        return True
    for cell in (blank - 4, blank + 4, blank - 1, blank + 1):
        if cell != came_from and 0 <= cell < 16 and gap(cell, blank) == 1:
            nodes[0] += 1
            tile = cells[cell]
            change = gap(tile, blank) - gap(tile, cell)
            if change < spare:
                cells[blank], cells[cell] = tile, 0
                if descend(cells, cell, blank, left + change, spare - change - 1, nodes):
                    return True
                cells[blank], cells[cell] = 0, tile
    return False


def manhattan(board: Board) -> Run:
    estimate = sum(gap(tile, cell) for cell, tile in enumerate(board.cells) if tile)
    cells, nodes, spare = np.array(board.cells), np.zeros(1, np.int64), 0
    start = time.process_time()
    while not descend(cells, board.blank, -1, estimate, spare, nodes):
        spare += 2
    return Run(estimate + spare, int(nodes[0]), time.process_time() - start)


def ours(board: Board) -> Run:
    start = time.process_time()
    [[outcome]] = solve_boards([(board, GOAL)], threads=1)
    return Run(outcome.lower_bound, outcome.nodes, time.process_time() - start)


def figures(runs: list[Run]) -> str:
    """The mean nodes, and the millions of nodes per second."""
    nodes, seconds = mean(run.nodes for run in runs), mean(run.seconds for run in runs)
    return f"{nodes:,.0f} | {nodes / seconds / 1e6:.1f}"


def main() -> None:
    with INSTANCES.open(newline="") as file:
        rows = {row["instance"]: row for row in csv.DictReader(file)}
    boards = {
        number: Board(GOAL.size, tuple(map(int, row["board"].split())))
        for number, row in rows.items()
    }
    with Workers() as workers:
        ladder_of(GOAL.size, GOAL.blank, "single").large.fetch(workers, silent)
    ours(boards["1"])  # compiles
    manhattan(GOAL)  # compiles
    runs = {number: ours(board) for number, board in boards.items()}
    easiest = sorted(runs, key=lambda number: runs[number].distance)[:EASIEST]
    plain = {number: manhattan(boards[number]) for number in easiest}
    for number, run in (*runs.items(), *plain.items()):
        if run.distance != int(rows[number]["distance"]):
            raise SystemExit(f"instance {number}: {run.distance} is not the published distance")

    print("| Instance | Moves | slidedb nodes | M nodes/s | Manhattan nodes | M nodes/s |")
    print("|---|--:|--:|--:|--:|--:|")
    for number, run in plain.items():
        print(f"| {number} | {run.distance} | {figures([runs[number]])} | {figures([run])} |")
    easy_runs = [runs[number] for number in easiest]
    print(f"| Mean of these {EASIEST} | | {figures(easy_runs)} | {figures([*plain.values()])} |")
    print(f"| Mean of all {len(runs)} | | {figures([*runs.values()])} | | |")


if __name__ == "__main__":
    main()
