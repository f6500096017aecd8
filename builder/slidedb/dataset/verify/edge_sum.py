"""A proof that neighbours agree, in one pass and with no index, for classic single moves.

There a move always changes the distance by one, so each row says what every neighbour's distance
is, and which of the two is nearer. Both ends of a move must make the same claim.

Take the rows of a block that have the blank in one cell and a given tile in the next. Exchanging
the two changes no other cell, so it leads to all such rows of one block, in the same order. The
claims of such a bundle of moves are hashed together, added from one end and subtracted from the
other. The sum is zero if all agree. The hash has a fresh random key, so otherwise it is zero with
a chance of about 2**-64.
"""

import hashlib
import secrets
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from slidedb.dataset.verify.prefix_blocks import Block
from slidedb.dataset.verify.rules import BLANK, HEADINGS, Array, Rules
from slidedb.runtime.memo import Memo

_routes = Memo(24)  # for two parities, with the blank in the tail or in each cell of a prefix


@dataclass(frozen=True)
class _Bundle:
    """One move of the blank, for some rows of a block."""

    move: int  # its place in `HEADINGS`
    blank: int
    target: int  # the cell that the blank goes to
    rows: Array | None  # in the order that the other end has too. None for all
    place: int | None = None  # of the tile that moves, if it leaves the tail


@dataclass(frozen=True)
class _Routes:
    """Every move from the blocks that have one pattern, and the blank at one place in a prefix."""

    bundles: list[_Bundle]
    illegal: Array  # for each row, the mask of the moves that would leave the board


class EdgeSum:
    """The key of one proof, for distances up to `deepest`."""

    def __init__(self, rules: Rules, deepest: int) -> None:
        self._rules, self._deepest = rules, deepest
        self._claim_type = np.min_scalar_type(2 * deepest + 1)
        self._key = secrets.token_bytes(32)

    def of(self, block: Block, distances: Array, optimal: Array) -> int | None:
        """This block's share of the sum. None if a row is too deep or lists an illegal move."""
        kind = block.pattern, block.prefix.find(BLANK)
        routes = _routes.get(kind, lambda: _find_routes(self._rules, block))
        if distances.max() > self._deepest or (optimal & routes.illegal).any():
            return None
        claims = _claims(distances.astype(self._claim_type), optimal)
        total = 0
        for bundle in routes.bundles:
            made = claims[bundle.move]
            digest = hashlib.sha256(self._key + _name(block, bundle))
            digest.update(made.data if bundle.rows is None else made.take(bundle.rows).data)
            share = int.from_bytes(digest.digest()[:8])
            total += share if bundle.blank < bundle.target else -share
        return total


def _claims(distances: Array, optimal: Array) -> list[Array]:
    """By move: twice the lower distance, plus one if the end with the earlier blank has it."""
    twice = distances + distances
    claims = []
    for move, (_, down, right) in enumerate(HEADINGS):
        is_nearer = ((optimal & (1 << move)) != 0).view(np.uint8)
        is_forward = down + right > 0
        claims.append(twice + 1 - 3 * is_nearer if is_forward else twice - is_nearer)
    return claims


def _name(block: Block, bundle: _Bundle) -> bytes:
    """The same from both ends: the two cells, and the prefix when the blank is in the later."""
    earlier, later = sorted((bundle.blank, bundle.target))
    prefix = bytearray(block.prefix)
    if bundle.place is not None:
        prefix[earlier] = block.tail[bundle.place]
    elif later < len(prefix) and bundle.blank == earlier:
        prefix[earlier], prefix[later] = prefix[later], prefix[earlier]
    return bytes([earlier, later]) + prefix


def _find_routes(rules: Rules, block: Block) -> _Routes:
    places, start = block.pattern.places, len(block.prefix)
    if BLANK in block.prefix:
        rows_by_blank = {block.prefix.index(BLANK): np.arange(len(places))}
    else:
        rows_by_blank = {c: np.flatnonzero(places[:, c] == 0) for c in range(start, rules.cells)}
    bundles: list[_Bundle] = []
    illegal = np.zeros(len(places), np.uint8)
    for blank, rows in rows_by_blank.items():
        row, col = divmod(blank, rules.cols)
        for move, (_, down, right) in enumerate(HEADINGS):
            if row + down in range(rules.rows) and col + right in range(rules.cols):
                target = blank + down * rules.cols + right
                bundles += _bundles(block, move, blank, target, rows.astype(np.int32))
            else:
                illegal[rows] |= 1 << move
    return _Routes(bundles, illegal)


def _bundles(block: Block, move: int, blank: int, target: int, rows: Array) -> Iterator[_Bundle]:
    """One for each block that the move leads to from these rows."""
    start = len(block.prefix)
    if target < start:
        yield _Bundle(move, blank, target, None if blank < start else rows)
        return
    moved = block.pattern.places[rows, target]
    if blank < start:
        for place in range(len(block.tail)):
            yield _Bundle(move, blank, target, rows[moved == place], place)
    else:  # whichever tile moves, the block is this one, so they follow each other
        yield _Bundle(move, blank, target, rows[moved.argsort(kind="stable")])
