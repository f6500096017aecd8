"""Lexicographic ranks of permutations, through their Lehmer digits."""

from math import perm

import numpy as np

from slidedb.puzzle.arrays import Array


def rank(orders: Array, items: int | None = None) -> Array:
    """Each row's place among all draws of that many out of `range(items)`, in sorted order.

    `items` defaults to the row length, which ranks whole permutations. Past 20 items the result
    is the rank modulo 2**64.
    """
    columns = np.ascontiguousarray(orders.T, np.uint8)
    ranks = np.zeros(len(orders), np.int64)
    for place, column in enumerate(columns):
        smaller_before = (columns[:place] < column).view(np.uint8).sum(axis=0, dtype=np.uint8)
        ranks *= (items or len(columns)) - place
        ranks += column - smaller_before
    return ranks


def unrank(ranks: Array, items: int) -> Array:
    """The permutations of `range(items)` that have these ranks."""
    columns = np.zeros((items, len(ranks)), np.uint8)
    for place in reversed(range(items - 1)):
        quotients = ranks // (items - place)
        columns[place] = ranks - quotients * (items - place)
        ranks = quotients
        columns[place + 1 :] += columns[place + 1 :] >= columns[place]
    return np.ascontiguousarray(columns.T)


def draws(items: int, length: int) -> Array:
    """Every way to draw `length` of `range(items)`, in lexicographic order."""
    columns = np.zeros((0, 1), np.uint8)
    for pool in range(items - length + 1, items + 1):
        first = np.arange(pool, dtype=np.uint8)[:, None]
        longer = np.empty((len(columns) + 1, pool, columns.shape[1]), np.uint8)
        longer[0] = first
        np.add(columns[:, None], columns[:, None] >= first, out=longer[1:])
        columns = longer.reshape(len(longer), -1)
    return columns.T


def nth_draw(items: int, length: int, number: int) -> tuple[list[int], int]:
    """One row of `draws`, with the sum of its Lehmer digits."""
    pool, drawn, digits = list(range(items)), [], 0
    for place in range(length):
        digit, number = divmod(number, perm(items - 1 - place, length - 1 - place))
        drawn.append(pool.pop(digit))
        digits += digit
    return drawn, digits


def odd_draws(items: int, length: int) -> Array:
    """For each of `draws(items, length)`, whether its Lehmer digits have an odd sum."""
    odd = np.zeros(1, bool)
    for pool in range(items - length + 1, items + 1):
        odd = ((np.arange(pool) % 2 == 1)[:, None] ^ odd).reshape(-1)
    return odd
