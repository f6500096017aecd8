"""The meaning of a written board: from rows of words to tiles, a blank and a size."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from math import isqrt
from string import ascii_lowercase
from typing import Literal

from slidedb.errors import InputError, MalformedBoardError, message_of
from slidedb.notation.board_text import BLANKS, WordRows, excerpt
from slidedb.notation.numbering import Numbering
from slidedb.puzzle.board import KEY_ALPHABET, MAX_KEY_CELLS, MAX_SIDE, Board, Size
from slidedb.wording import online, option

Order = Literal["rows", "columns"]
"""How a flat board lists its cells."""

_TILE_OF_CHARACTER = {character: tile for tile, character in enumerate(KEY_ALPHABET)}
_TILE_OF_NUMBER = {str(tile): tile for tile in range(MAX_SIDE)}
_AS_ZERO = "write it as 0"
_NUMBER = re.compile(r"-?\d{1,9}(?:\.\d{0,20}+)?(?:e\+0\d)?")  # also `8.0` and numpy's `8.0e+00`
_size = lru_cache(maxsize=64)(Size)


@dataclass(frozen=True)
class Expected:
    """What is known of a board before it is read."""

    size: Size | None = None
    source: str = "the size expected"  # where the size came from, for the message on a mismatch
    order: Order = "rows"
    kind: type[Board] = Board
    blank: int | None = None  # the number that the user has said is the blank


def printed_or_key(text: str, size: Size | None) -> Board | None:
    """The board, if the text is printed, a key or plainly flat. It skips the general reader."""
    if len(text) > 300:
        return None
    words: Iterable[str]
    tile_of = _TILE_OF_NUMBER
    try:
        if "/" in text:
            rows = text.split("/")
            spaces = rows[0].count(" ")
            for row in rows:
                if row.count(" ") != spaces:
                    return None
            size = _size(len(rows), spaces + 1)
            words = text.replace("/", " ").split(" ")
        elif "," in text:
            words = text.split(",")
        elif " " in text:
            words = text.split(" ")
        else:
            words, tile_of = text, _TILE_OF_CHARACTER
        cells = tuple(map(tile_of.__getitem__, words))
        side = isqrt(len(cells))
        return Board(size or _size(side, side), cells)
    except (KeyError, InputError):
        return None


def board_of_rows(rows: WordRows, expected: Expected) -> Board:
    """The board that the words spell."""
    size, source = expected.size, expected.source
    words = [word for row in rows for word in row]
    if not words:
        raise MalformedBoardError("there is no board")
    if len(words) > MAX_SIDE**2:
        raise MalformedBoardError(f"too many cells: the largest board is {MAX_SIDE}x{MAX_SIDE}")
    is_numbered = expected.blank is not None and any(map(_NUMBER.fullmatch, words))
    tiles = _renumbered(words, expected.blank or 0) if is_numbered else _tiles(words, rows)
    if len(rows) > 1:
        size = agreed_size(marked_size(rows), size, source)
    elif size is None:
        size = _flat_size(tiles, isinstance(rows[0], str))
    elif len(tiles) != size.cells:
        raise MalformedBoardError(_wrong_count(tiles, size, source))
    if 0 not in tiles:
        tiles = [0 if tile == size.cells else tile for tile in tiles]
    tiles = by_rows(tiles, rows, size, expected.order)
    try:
        return expected.kind(size, tuple(tiles))
    except MalformedBoardError as error:
        if expected.blank is None and (blank := _likely_blank(words, tiles)):
            way = online("pass " + option("blank", blank), web=_AS_ZERO, player=_AS_ZERO)
            advice = f". If {blank} is the blank, " + way
            raise MalformedBoardError(message_of(error) + advice) from None
        raise


def by_rows(cells: list[int], rows: WordRows, size: Size, order: Order) -> list[int]:
    """The cells of the written `rows`, row by row. Only a flat board may list them otherwise."""
    if order == "rows" or len(rows) > 1:
        return cells
    return [cell for row in range(size.rows) for cell in cells[row :: size.rows]]


def below_size_line(stated: Size, rows: WordRows, expected: Expected) -> Expected:
    """Some write the columns first. The size expected, or else the rows themselves, tell."""
    turned = Size(stated.cols, stated.rows)
    is_turned = expected.size == turned if expected.size else len(rows) == turned.rows
    return replace(expected, size=turned if is_turned else stated, source="its size line")


def numbering_of(words: list[str], blank: int) -> Numbering:
    """The tiles count from 0 if one of them is 0."""
    has_zero = any(_NUMBER.fullmatch(word) and float(word) == 0 for word in words)
    return Numbering(blank, first=0 if has_zero and blank != 0 else 1)


def _renumbered(words: list[str], blank: int) -> list[int]:
    """The tiles in our numbers. A fault is told here, while the user's numbers are at hand."""
    numbering = numbering_of(words, blank)
    numbers = [_written_number(word, blank) for word in words]
    wanted = [blank, *map(numbering.theirs, range(1, len(words)))]
    present = set(numbers)
    if missing := [number for number in wanted if number not in present]:
        fault = "with " + option("blank", blank) + f", {missing[0]} is missing"
        raise MalformedBoardError(fault + f" from these {_cells(len(words))}")
    return [0 if number == blank else numbering.ours(number) for number in numbers]


def _written_number(word: str, blank: int) -> int:
    """A sign for the blank, such as `_`, is still the blank."""
    if _NUMBER.fullmatch(word) and float(word).is_integer():
        return int(float(word))
    return tile_of_word(word) or blank


def _likely_blank(words: list[str], tiles: list[int]) -> int | None:
    """The one number of a faulty board that would make it sound, if it were the blank."""
    odd = [tile for tile in tiles if not 0 <= tile <= len(tiles)]
    blank = odd[0] if odd else -1
    if str(blank) not in words:
        return None
    try:
        _renumbered(words, blank)
    except MalformedBoardError:
        return None
    return blank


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
    tiles = [tile_of_word(word) for word in words]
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
    if "x" in letters and "w" not in letters:
        return "x"
    if "b" in letters and "a" not in letters:
        return "b"
    return None


def _lettered_tiles(words: list[str], rows: WordRows) -> list[int]:
    """Where there are no digits, `a` is 1."""
    tile_of = dict.fromkeys([*BLANKS, "", "x"], 0)
    for tile, letter in enumerate(ascii_lowercase[: len(words)], 1):
        tile_of[letter] = tile
    are_known = all(word in tile_of for word in words)
    if len(words) < 4 or not are_known or not any(map(str.isalpha, words)):
        shown = " ".join(row if isinstance(row, str) else " ".join(row) for row in rows)
        raise MalformedBoardError(f"{excerpt(shown)} is not a board")
    return [tile_of[word] for word in words]


def tile_of_word(word: str) -> int:
    if word in BLANKS or not word:
        return 0
    if word in _TILE_OF_CHARACTER:
        return _TILE_OF_CHARACTER[word]
    if _NUMBER.fullmatch(word) and (number := float(word)).is_integer():
        return 0 if number == -1 else int(number)
    raise MalformedBoardError(f"{excerpt(word)} is neither a tile nor the blank")


def marked_size(rows: WordRows) -> Size:
    """The commonest length of a row is the right one, and in a tie the first row's."""
    ((cols, _),) = Counter(map(len, rows)).most_common(1)
    faults = [
        f"row {at} is {'short' if len(row) < cols else 'long'}, with {_cells(len(row))}"
        for at, row in enumerate(rows, 1)
        if len(row) != cols
    ]
    if faults:
        raise MalformedBoardError(f"{'; '.join(faults[:3])}, where a row should have {cols}")
    try:
        return _size(len(rows), cols)
    except InputError as error:
        raise MalformedBoardError(message_of(error)) from None


def _flat_size(tiles: list[int], run_together: bool) -> Size:
    """A flat board is square, unless it may be a key that has lost its 0."""
    count = len(tiles)
    shapes = sizes_with(count)
    lost_zero = _lost_zero(tiles) if run_together else None
    if not shapes:
        fault = f"no board has {_cells(count)}"
        raise MalformedBoardError(f"{fault}: " + lost_zero if lost_zero else fault)
    squarest = shapes[0]
    if squarest.rows == squarest.cols:
        if not lost_zero:
            return squarest
        reading = f"{count} may be the blank of a {squarest}: " + _ask_for_size(squarest)
        raise MalformedBoardError(reading + ". Or " + lost_zero)
    choices = " or ".join(map(str, shapes[:6]))
    if lost_zero:
        other = online(option("size") + " is", player="Put / between the rows")
        raise MalformedBoardError(lost_zero + ". " + other + f" for a {choices}")
    raise MalformedBoardError(f"{count} cells could be {choices}: " + _ask_for_size())


def _ask_for_size(size: Size | None = None) -> str:
    return online("pass " + option("size", size), player="put / between the rows")


def _lost_zero(tiles: list[int]) -> str | None:
    """Advice, if the tiles would be a key with one more cell for the blank."""
    shapes = sizes_with(len(tiles) + 1)
    if len(tiles) >= MAX_KEY_CELLS or not shapes or not _lacks_blank(tiles):
        return None
    size = shapes[0]
    advice = f"a {size} may have lost its blank, as spreadsheets drop a leading 0: "
    advice += _with_blank(tiles)
    if size.rows != size.cols:
        advice += " with " + online(option("size", size), player="/ between its rows")
    return advice


def _wrong_count(tiles: list[int], size: Size, source: str) -> str:
    if len(tiles) == size.cells - 1 and _lacks_blank(tiles):
        advice = _with_blank(tiles) if size.cells <= MAX_KEY_CELLS else "write it as 0"
        return f"the blank is missing from this {size} board, perhaps a leading 0: {advice}"
    shapes = sizes_with(len(tiles))
    own = f" (as {shapes[0]} has)" if shapes else ""
    return f"this has {_cells(len(tiles))}{own}, and {source} is {size}, with {size.cells}"


def _with_blank(tiles: list[int]) -> str:
    key = "".join(KEY_ALPHABET[tile] for tile in tiles)
    return f"write 0{key} or {key}0"


def _lacks_blank(tiles: list[int]) -> bool:
    return sorted(tiles) == list(range(1, len(tiles) + 1))


@lru_cache(maxsize=64)
def sizes_with(cells: int) -> list[Size]:
    """The sizes with this many cells, the squarest first."""
    sides = range(2, MAX_SIDE + 1)
    sizes = [
        Size(rows, cells // rows) for rows in sides if not cells % rows and cells // rows in sides
    ]
    return sorted(sizes, key=lambda size: abs(size.rows - size.cols))


def _cells(count: int) -> str:
    return "1 cell" if count == 1 else f"{count} cells"
