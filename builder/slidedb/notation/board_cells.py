"""The meaning of a written board: from rows of words to tiles, a blank and a size."""

import re
from collections import Counter
from functools import lru_cache
from math import isqrt
from string import ascii_lowercase
from typing import Literal

from slidedb.errors import InputError, MalformedBoardError
from slidedb.notation.board_text import BLANKS, WordRows, excerpt
from slidedb.puzzle.board import KEY_ALPHABET, MAX_KEY_CELLS, MAX_SIDE, Board, Size
from slidedb.wording import option

Order = Literal["rows", "columns"]
"""How a flat board lists its cells."""

_TILE_OF_CHARACTER = {character: tile for tile, character in enumerate(KEY_ALPHABET)}
_TILE_OF_NUMBER = {str(tile): tile for tile in range(MAX_SIDE)}
_NUMBER = re.compile(r"-?\d{1,9}(?:\.\d{0,20}+)?(?:e\+0\d)?")
_size = lru_cache(maxsize=64)(Size)


def printed_or_key(text: str, size: Size | None) -> Board | None:
    """The board, if the text is printed, a key or plainly flat. It skips the general reader."""
    if len(text) > 300:
        return None
    try:
        if "/" in text:
            rows = text.split("/")
            spaces = rows[0].count(" ")
            for row in rows:
                if row.count(" ") != spaces:
                    return None
            cells = tuple(map(_TILE_OF_NUMBER.__getitem__, text.replace("/", " ").split(" ")))
            return Board(_size(len(rows), spaces + 1), cells)
        if " " in text or "," in text:
            cells = tuple(map(_TILE_OF_NUMBER.__getitem__, text.split("," if "," in text else " ")))
        else:
            cells = tuple(map(_TILE_OF_CHARACTER.__getitem__, text))
        return Board(size or _size(isqrt(len(cells)), isqrt(len(cells))), cells)
    except (KeyError, InputError):
        return None


def board_of_rows(rows: WordRows, size: Size | None, source: str, order: Order) -> Board:
    """The board that the words spell. `source` says where `size` came from."""
    words = [word for row in rows for word in row]
    if not words:
        raise MalformedBoardError("there is no board")
    if len(words) > MAX_SIDE**2:
        raise MalformedBoardError(f"too many cells: the largest board is {MAX_SIDE}x{MAX_SIDE}")
    tiles = _tiles(words, rows)
    if len(rows) > 1:
        size = agreed_size(_marked_size(rows), size, source)
    elif size is None:
        size = _flat_size(tiles, isinstance(rows[0], str))
    elif len(tiles) != size.cells:
        raise MalformedBoardError(_wrong_count(tiles, size, source))
    if 0 not in tiles:
        tiles = [0 if tile == size.cells else tile for tile in tiles]
    if order == "columns" and len(rows) == 1:
        tiles = [tile for row in range(size.rows) for tile in tiles[row :: size.rows]]
    return Board(size, tuple(tiles))


def agreed_size(found: Size, expected: Size | None, source: str) -> Size:
    """`found`, unless `source` gives another size."""
    if expected is not None and found != expected:
        raise MalformedBoardError(f"this is {found}, and {source} is {expected}")
    return found


def _tiles(words: list[str], rows: WordRows) -> list[int]:
    if not any(map(_NUMBER.fullmatch, words)):
        return _lettered_tiles(words, rows)
    if (blank := _letter_for_blank(words)) is not None:
        words = ["0" if word == blank else word for word in words]
    tiles = [_tile(word) for word in words]
    for word, tile in zip(words, tiles, strict=True):
        if word.isalpha() and tile > len(words) + 1:
            raise MalformedBoardError(f"{excerpt(word)} is neither a tile nor the blank")
    return tiles


def _letter_for_blank(words: list[str]) -> str | None:
    """With no other blank: the one letter among digits, or `x` or `b` in a key that stops short."""
    if any(word in BLANKS or not word.strip("0.") for word in words):
        return None
    letters = [word for word in words if len(word) == 1 and word.isalpha()]
    if len(letters) == 1:
        return letters[0]
    return next((x for x, before in ("xw", "ba") if x in letters and before not in letters), None)


def _lettered_tiles(words: list[str], rows: WordRows) -> list[int]:
    """Where there are no digits, `a` is 1."""
    tile_of = {letter: tile for tile, letter in enumerate(ascii_lowercase[: len(words)], 1)}
    tile_of = dict.fromkeys([*BLANKS, "", "x"], 0) | tile_of
    if len(words) < 4 or not tile_of.keys() >= set(words) or not any(map(str.isalpha, words)):
        shown = " ".join(("" if isinstance(row, str) else " ").join(row) for row in rows)
        raise MalformedBoardError(f"{excerpt(shown)} is not a board")
    return [tile_of[word] for word in words]


def _tile(word: str) -> int:
    if word in BLANKS or not word:
        return 0
    if word in _TILE_OF_CHARACTER:
        return _TILE_OF_CHARACTER[word]
    if _NUMBER.fullmatch(word) and (number := float(word)).is_integer():
        return 0 if number == -1 else int(number)
    raise MalformedBoardError(f"{excerpt(word)} is neither a tile nor the blank")


def _marked_size(rows: WordRows) -> Size:
    lengths = Counter(map(len, rows))
    cols = max(lengths, key=lambda length: (lengths[length], length == len(rows[0])))
    if odd := [(at, len(row)) for at, row in enumerate(rows, 1) if len(row) != cols]:
        faults = [
            f"row {at} is {'short' if length < cols else 'long'}, with {_cells(length)}"
            for at, length in odd[:3]
        ]
        raise MalformedBoardError(f"{'; '.join(faults)}, where a row should have {cols}")
    try:
        return _size(len(rows), cols)
    except InputError as error:
        raise MalformedBoardError(str(error)) from None


def _flat_size(tiles: list[int], run_together: bool) -> Size:
    count, shapes = len(tiles), _shapes(len(tiles))
    lost_zero = ""
    if run_together and count < MAX_KEY_CELLS and _lacks_blank(tiles) and _shapes(count + 1):
        longer = _shapes(count + 1)[0]
        lost_zero = f"a {longer} may have lost its blank, as spreadsheets drop a leading 0: "
        lost_zero += _with_blank(tiles)
        lost_zero += f" with {option('size', longer)}" * (longer.rows != longer.cols)
    if shapes and shapes[0].rows == shapes[0].cols:
        if not lost_zero:
            return shapes[0]
        reading = f"{count} may be the blank of a {shapes[0]}: pass {option('size', shapes[0])}"
        raise MalformedBoardError(f"{reading}. Or {lost_zero}")
    if shapes:
        choices = " or ".join(map(str, shapes[:6]))
        if lost_zero:
            raise MalformedBoardError(f"{lost_zero}. {option('size')} is for a {choices}")
        raise MalformedBoardError(f"{count} cells could be {choices}: pass {option('size')}")
    raise MalformedBoardError(f"no board has {_cells(count)}{lost_zero and ': '}{lost_zero}")


def _wrong_count(tiles: list[int], size: Size, source: str) -> str:
    if len(tiles) == size.cells - 1 and _lacks_blank(tiles):
        advice = _with_blank(tiles) if size.cells <= MAX_KEY_CELLS else "write it as 0"
        return f"the blank is missing from this {size} board, perhaps a leading 0: {advice}"
    own = "".join(f" (as {shape} has)" for shape in _shapes(len(tiles))[:1])
    return f"this has {_cells(len(tiles))}{own}, and {source} is {size}, with {size.cells}"


def _with_blank(tiles: list[int]) -> str:
    key = "".join(KEY_ALPHABET[tile] for tile in tiles)
    return f"write 0{key} or {key}0"


def _lacks_blank(tiles: list[int]) -> bool:
    return sorted(tiles) == list(range(1, len(tiles) + 1))


@lru_cache(maxsize=64)
def _shapes(cells: int) -> list[Size]:
    """The sizes with this many cells, the squarest first."""
    sides = range(2, MAX_SIDE + 1)
    sizes = [
        Size(rows, cells // rows) for rows in sides if not cells % rows and cells // rows in sides
    ]
    return sorted(sizes, key=lambda size: abs(size.rows - size.cols))


def _cells(count: int) -> str:
    return f"{count} cell{'s' * (count != 1)}"
