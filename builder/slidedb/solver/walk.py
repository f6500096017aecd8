"""One depth-first pass of IDA*, which each guide's kernel runs with its own estimates.

A *node* is a row of numbers: the fields named here, and then whatever its guide needs. A kernel
takes a node from the stack, and pushes a changed copy for each move. It judges no child as it
pushes, so the processor fetches the entries of them all at once.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from slidedb.puzzle.arrays import Array
from slidedb.solver.compiling import inlined

# A node's fields. `HISTORY` is its row of arcs, and `ESTIMATE` is 0 only at the goal.
DEPTH, MOVE, BLANK, HISTORY, ESTIMATE, HEADER = range(6)
# A walk's counters. It has met `FORKS` nodes at the fork, and enters only the one with its ticket.
TOP, NODES, SOLUTIONS, FORKS, TICKET, COUNTERS = range(6)
# What a kernel returns. It does a slice of work, so that it can be stopped.
GOING, PAUSED, FOUND, NEEDS_TICKET, EXHAUSTED = range(5)
# An arc is `history << 16 | cell << 8 | move`, where the blank goes to that cell.
ARC_FIELD = 8


class Walk(NamedTuple):
    bound: int
    wanted: int  # the solutions to report; the others are only counted
    fork: int  # the depth at which several walks share out a pass, or -1
    arcs: Array  # by history: the moves worth making, the first one last, and then -1
    stack: Array  # the nodes that wait
    node: Array  # the one at hand
    trail: Array  # by depth: the move that led there
    counters: Array


class Guide(ABC):
    """A way to estimate the distance to one goal, and the kernel that searches by it."""

    RISE: ClassVar[int]  # from one bound to the next that a path could have
    FORK: ClassVar[int]  # a depth that has some hundreds of nodes

    kernel: Callable[..., int]  # of a walk, `lookups`, and the count of nodes at which to pause
    lookups: Any
    first_path_arcs: Array
    """They leave out detours, and ways to a board that a sequence earlier in order also takes."""

    @abstractmethod
    def root(self, homes: Array, blank: int) -> Array:
        """The node of a board. A tile is named by its goal cell."""


@inlined
def take(walk: Walk, node_limit: int) -> int:
    """Make the next node within the bound the one at hand, or say why not."""
    stack, counters = walk.stack, walk.counters
    while counters[TOP]:
        top = counters[TOP] - 1
        depth, estimate = stack[top, DEPTH], stack[top, ESTIMATE]
        is_ours = depth + estimate <= walk.bound
        if is_ours and estimate and counters[NODES] >= node_limit:
            return PAUSED
        if is_ours and depth == walk.fork:
            if counters[FORKS] > counters[TICKET]:
                return NEEDS_TICKET
            is_ours = counters[FORKS] == counters[TICKET]
            counters[FORKS] += 1
        counters[TOP] = top
        if not is_ours:
            continue
        walk.trail[depth] = stack[top, MOVE]
        if estimate:
            for field in range(len(walk.node)):
                walk.node[field] = stack[top, field]
            return GOING
        counters[SOLUTIONS] += 1
        if counters[SOLUTIONS] <= walk.wanted:
            return FOUND
    return EXHAUSTED


@inlined
def push(walk: Walk, arc: int) -> int:
    """Stack a copy of the node at hand with the blank moved, and say where it lies."""
    top = int(walk.counters[TOP])
    child = walk.stack[top]
    walk.counters[TOP] += 1
    walk.counters[NODES] += 1
    for field in range(len(child)):
        child[field] = walk.node[field]
    child[DEPTH] += 1
    child[MOVE] = arc & (1 << ARC_FIELD) - 1
    child[BLANK] = arc >> ARC_FIELD & (1 << ARC_FIELD) - 1
    child[HISTORY] = arc >> 2 * ARC_FIELD
    return top
