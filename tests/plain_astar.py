"""A* as a student writes it, and the counts that bound it, by brute force. Neither uses slidedb.

A graph is `{state: [its neighbours]}`, and `goals` a set of its states.
"""

import heapq
import random
from collections import deque
from itertools import count

TIES = {
    "first in": lambda order, h, dice: order,
    "last in": lambda order, h, dice: -order,
    "low h": lambda order, h, dice: h,
    "high h": lambda order, h, dice: -h,
    "random": lambda order, h, dice: dice.random(),
}


def island(start, neighbours):
    graph, waiting = {}, [start]
    while waiting:
        state = waiting.pop()
        if state not in graph:
            graph[state] = neighbours(state)
            waiting += graph[state]
    return graph


def depths(graph, starts):
    found, queue = dict.fromkeys(starts, 0), deque(starts)
    while queue:
        state = queue.popleft()
        for other in graph[state]:
            if other not in found:
                found[other] = found[state] + 1
                queue.append(other)
    return found


def plain_counts(graph, goals, h, start):
    """The distance, and the states with g + h below it and at most it."""
    g = depths(graph, [start])
    distance = min(g[goal] for goal in goals)
    sums = [round(g[state] + h(state), 8) for state in graph]
    return distance, sum(f < distance for f in sums), sum(f <= distance for f in sums)


def path_counts(graph, goals, h, start):
    """The states with a path below the lowest bound that lets one reach a goal, and within it."""
    bound = round(h(start), 8)
    while True:
        within, refused = _reached(graph, h, start, bound.__ge__)
        if within & goals:
            return len(_reached(graph, h, start, bound.__gt__)[0]), len(within)
        bound = min(refused)


def _reached(graph, h, start, allows):
    reached, refused, queue = set(), [], deque([(start, 0)])
    while queue:
        state, g = queue.popleft()
        if state in reached:
            continue
        if allows(f := round(g + h(state), 8)):
            reached.add(state)
            queue += [(other, g + 1) for other in graph[state]]
        else:
            refused.append(f)
    return reached, refused


def astar(graph, goals, h, start, tie):
    """The states in the order of their expansion, the goal last, and the length of its path."""
    dice, orders = random.Random(1), count(1)
    best, queue, expanded = {start: 0}, [(0, 0, 0, 0, start)], []
    while True:
        *_, g, state = heapq.heappop(queue)
        if g > best[state]:
            continue
        expanded.append(state)
        if state in goals:
            return expanded, g
        for other in graph[state]:
            if g + 1 < best.get(other, g + 2):
                best[other], order, rest = g + 1, next(orders), h(other)
                entry = g + 1 + rest, TIES[tie](order, rest, dice), order, g + 1, other
                heapq.heappush(queue, entry)
