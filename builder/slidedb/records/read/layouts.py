"""Plain text has one layout, chosen once: the one that makes the most of its head into boards."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, takewhile

from slidedb.errors import InputError, MalformedBoardError
from slidedb.notation.board_text import excerpt, is_title
from slidedb.notation.one_board import is_board, parse_board, stated_size
from slidedb.puzzle.board import Size
from slidedb.records.read.cutting import Entry, Grids, by_line, by_numbered_line, marks_rows
from slidedb.records.read.gathering import Row, faulty_row, named_rows, with_goals
from slidedb.records.read.json_text import read_json_line
from slidedb.records.read.lines import Line, Lookahead
from slidedb.records.read.plain_lines import CellLine, cell_lines
from slidedb.records.read.reading import Reading, note
from slidedb.records.read.resemblance import ALMOST, cells_in, likeness
from slidedb.wording import option

_HEAD_LINES = 120
_HEAD_CHARACTERS = 50_000


@dataclass(frozen=True)
class Layout:
    name: str
    cut: Callable[[Lookahead[CellLine]], Iterator[Entry]]
    count: int | None = None  # the first line states one of these, or neither
    size: Size | None = None

    def entries(self, lines: Iterator[CellLine]) -> Iterator[Entry]:
        return self.cut(Lookahead(islice(lines, bool(self.count or self.size), None)))


def read_plain(
    text: Lookahead[Line], stated: Mapping[str, object], reading: Reading
) -> Iterator[Row]:
    lines = Lookahead(cell_lines(text, stated))
    if not (first := lines.peek()):
        return
    # Boards of another size than the one given each get a message that says so.
    if not (layout := _choose(lines, reading.size) or _choose(lines, None)):
        raise InputError(
            f"it fits no layout of boards, from line {first.number}, {excerpt(first.text)}, on. "
            f"Put # before lines that are no part of a board, or pass {option('size')}"
        )
    rows = with_goals(named_rows(_rows(layout, lines, reading), reading), reading.pairs)
    start, count = list(islice(rows, 3)), 0
    are_two = len(start) == 2 and not layout.count
    if are_two and "goal" not in reading.given and _may_be_pair(*start):
        note(f"two boards are read. If the second is the goal, pass {option('pairs', True)}")
    for row in chain(start, rows):
        count += 1
        yield row
    if layout.count not in (None, count, 2 * count):
        note(f"line {first.number} is taken to count {layout.count:,} boards, and {count:,} follow")


def _layouts(head: list[CellLine], size: Size | None) -> Iterator[Layout]:
    """The plainer comes first, and wins where two give the same boards."""
    first, once = head[0].text.strip("\t,; "), stated_size(head[0].text)
    for count in [None, int(first)] if first.isdecimal() and len(first) < 10 else [None]:
        lead, body = "a count and " * bool(count), head[bool(count) :]
        yield Layout(f"{lead}a board to a line", by_line, count)
        yield Layout(f"{lead}numbered boards", by_numbered_line, count)
        yield Layout(f"{lead}a size line before each board", Grids(size, size, True), count)
        for shape in [size] if size else _shapes(body):
            yield Layout(f"{lead}{shape or 'square'} grids", Grids(shape, size), count)
    if once and size in (None, once, Size(once.cols, once.rows)):
        yield Layout(
            "one size and its boards", Grids(size or once, size or once), size=size or once
        )


def _shapes(head: list[CellLine]) -> Iterator[Size | None]:
    """Square, or as high as the number of different tiles suggests."""
    yield None
    rows = [cells_in(line.text) for line in head if not marks_rows(line)]
    width = max(map(len, rows[:2]), default=1) or 1
    tiles = len({tile for row in rows if abs(len(row) - width) < 2 for tile in row})
    for height in sorted({tiles // width, -(-tiles // width)} - {width}):
        with suppress(InputError):
            yield Size(height, width)


def _choose(lines: Lookahead[CellLine], size: Size | None) -> Layout | None:
    head, characters = list[CellLine](), 0
    while (
        characters < _HEAD_CHARACTERS
        and len(head) < _HEAD_LINES
        and (line := lines.peek(len(head)))
    ):
        head.append(line)
        characters += len(line.text)
    scores: dict[Layout, float] = {}
    boards: dict[Layout, list[str]] = {}
    for layout in _layouts(head, size):
        entries = list(
            takewhile(lambda e: e.lines[0].number <= head[-1].number, layout.entries(lines.ahead()))
        )
        scores[layout] = _score(entries, layout.size or size)
        if layout.count and not lines.peek(len(head)) and len(entries) / layout.count not in (1, 2):
            scores[layout] *= ALMOST**2  # the count is wrong, so any other sound reading is better
        ids = [entry.id for entry in entries if entry.id is not None]
        if scores[layout] < 1 and ids != sorted(set(ids)):
            scores[layout] = 0  # these are first cells, and the extra number comes last
        boards[layout] = [entry.text for entry in entries]
        if layout.cut is by_numbered_line and not layout.count and max(scores.values()) == 1:
            break  # each line is a board, so none is a row
    best = max(scores, key=scores.__getitem__)
    if scores[best] <= 1 / 2 and not any(map(marks_rows, head)):
        return None
    for other, score in scores.items():
        is_tied = score == scores[best] or (other.cut is by_line and score >= ALMOST - 1e-9)
        if is_tied and _differ(boards[best], boards[other], best.size or other.size or size):
            raise InputError(f"it may hold {best.name}, or {other.name}: pass {option('size')}")
    return best


def _score(entries: list[Entry], size: Size | None) -> float:
    """The share of the cells that are where a board would have them. Prose has no cells."""
    right = total = 0.0
    for entry in entries:
        first, *others = (
            len(cells_in(line.text)) * (not is_title(line.text)) for line in entry.lines
        )
        # A size line weighs what a count does.
        cells = sum(others) + first * (first > 1 or not others)
        is_json = entry.text.lstrip().startswith(('{"', "[{", '["'))
        share = 1 if is_json else likeness(entry.text, size)
        if not total and share <= 1 / 2 and 0 < first <= 2:
            return 0  # an unknown header may change the meaning of all that follows
        right, total = right + cells * share, total + cells
    return right / max(total, 1)


def _differ(ours: list[str], theirs: list[str], size: Size | None) -> bool:
    """Whether two readings hold different boards, as far as both go."""
    first, second = (
        [parse_board(t, size) for t in texts if is_board(t, size)] for texts in (ours, theirs)
    )
    return bool(first) != bool(second) or any(a != b for a, b in zip(first, second, strict=False))


def _rows(layout: Layout, lines: Iterator[CellLine], reading: Reading) -> Iterator[Row]:
    for entry in layout.entries(lines):
        first, text = entry.lines[0], entry.text if len(entry.lines) > 1 else entry.text.strip(" ")
        stated = {**first.stated, "size": str(layout.size)} if layout.size else first.stated
        # A caption may lie above a size line, or below it.
        is_goal = first.is_goal or (len(entry.lines) > 1 and entry.lines[1].is_goal)
        if first.error:
            yield faulty_row(first.number, first.error)
        elif text[0] in "[{" and not is_goal and entry.id is None:
            yield from read_json_line(first.number, text, stated, reading)
        else:
            values = {"board": text} if entry.id is None else {"id": entry.id, "board": text}
            yield Row(first.number, values, stated, None, is_goal)


def _may_be_pair(first: Row, second: Row) -> bool:
    """Whether they are bare boards of one size, and nothing says what their goal is."""
    if any("goal" in row.stated or list(row.values) != ["board"] for row in (first, second)):
        return False
    with suppress(MalformedBoardError):
        board = parse_board(first.values["board"], first.stated.get("size"))
        return is_board(second.values["board"], board.size)
    return False
