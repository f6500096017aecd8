"""Boards in plain text, which has no header to say where one ends and the next begins.

1. `_cell_lines` drops titles, comments and drawing. It keeps walls.
2. `_choose` tries each layout on the first lines, and keeps the one that makes the most of them
   into boards. A file has one layout.
3. That layout cuts all the lines into entries. Offsets count lines from the next one.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, takewhile
from math import ceil

from slidedb.errors import InputError, MalformedBoardError, message_of
from slidedb.notation.board_cells import Expected, sizes_with
from slidedb.notation.board_lines import expected_by
from slidedb.notation.board_text import CAPTION, MAX_NESTING, excerpt, is_rule, is_title
from slidedb.notation.one_board import (
    ALMOST,
    cells_in,
    goal_kind,
    is_board,
    likeness,
    parse_board,
    read_board,
    stated_size,
    written_rows,
)
from slidedb.puzzle.board import MAX_SIDE, Board, Picture, Size
from slidedb.records.dialect import read_heading
from slidedb.records.read.entries import Row, faulty_row, named_rows, with_goals
from slidedb.records.read.json_text import OBJECT_START, read_json_line
from slidedb.records.read.leftovers import note_rows_first
from slidedb.records.read.levels import rules_advice
from slidedb.records.read.lines import Line, Lookahead
from slidedb.records.read.reading import Reading, note
from slidedb.records.read.walls import Walls
from slidedb.wording import option

_HEAD_LINES = 120  # the layout is chosen by so much of the file, at most
_HEAD_CHARACTERS = 50_000
_LONGEST_BOARD = MAX_SIDE * (MAX_SIDE + 3)  # in lines
_BOARDS_AHEAD = 3  # that must be sound, to be sure where the grids start again after a fault

# A caption that makes the board below it a goal: `Goal`, `Target state:`.
_GOAL = re.compile(
    r"\W*+(?:goal(?![a-z])|(?:target|final|end)[ _]?(?:state|board|position|config\w*+)?\W*+$)",
    re.IGNORECASE,
)
# A caption that only says that a board follows: `Initial state`, `Case #2:`.
_USUAL_CAPTION = re.compile(
    r"\W*+(?:start|initial|input|goal|target|final|end|board|puzzle|case)"
    r"(?:ing)?(?: state| board| position| ?#?\d++)?\W*+",
    re.IGNORECASE,
)
# Numbers or a key, and nothing else: a shortcut for long files.
_PLAIN = re.compile(r"[0-9?][0-9? ,/]*+|[0-9][0-9a-z?]{8,}+")
# `| a | b | c |`, as above a Markdown rule.
_COLUMN_NAMES = re.compile(r"\s*+(?:\|\s*+(?:[^\W\d_][\w ]*+)?){3,}")
# A slash between rows, or one row's closing bracket and the next one's opening.
_MARKS_ROWS = re.compile(r"[^/]*+/\s*+[^/\s]|[^\]})]*+[\]})][\s,]*+[\[{(][^\]})]{3}")
_RULE_OF_HASHES = re.compile(r"\s*+#{2,}+\s*+")
# A whole array with a string that holds a `#`.
_JSON_ARRAY = re.compile(r'\[(?:[^"#]*+"[^"#]*+")*[^"#]*+"[^"#]*+#.*\]\s*+')
_TWO_WORDS = re.compile(r"\b[^\W\d]{3,}+\W++[^\W\d]{3}")
_BRACKET_OR_INDENT = re.compile(r"[\[{(\]})]|^\s")
# Before cells that are set apart by tabs and lack a blank, a second tab ends an empty first cell.
_TAB_AND_BLANK = r"\t(?=(?:\t[1-9][0-9]*+){3,}\s*+$)"
# A number, a gap or a mark, and the rest of the line: `12. 867254301`.
_NUMBERED = re.compile(
    rf"\s*+([0-9]{{1,7}})(?:[.):,;]\s*+|{_TAB_AND_BLANK}|\s++)(\t?\S.*)", re.DOTALL
)


@dataclass(slots=True)
class CellLine:
    """A line that may hold cells, with what the lines above it said."""

    number: int
    text: str
    stated: Mapping[str, object]  # by the latest heading
    expected: Expected  # by that heading, or else by the options
    starts: bool  # whether it comes first, or after an empty line or a caption
    caption: str = ""
    error: str | None = None
    _cells: int | None = None

    @property
    def cells(self) -> int:
        """Roughly how many it holds. Each layout asks, and more than once."""
        if self._cells is None:
            self._cells = len(cells_in(self.text))
        return self._cells

    def own(self, usual: Expected) -> Expected:
        """What is expected of its board, where a heading may state a picture for the goal."""
        is_classic = usual.kind is Board and self.expected.kind is Board
        return self.expected if "goal" in self.stated and not is_classic else usual

    @property
    def is_goal(self) -> bool:
        return bool(self.caption and _GOAL.match(self.caption))

    @property
    def has_odd_caption(self) -> bool:
        return bool(self.caption) and not _USUAL_CAPTION.fullmatch(self.caption)


@dataclass(slots=True)
class Entry:
    """The lines that a layout takes for one board."""

    lines: list[CellLine]
    text: str
    id: int | None = None  # the number in front of it, in a numbered list


@dataclass(frozen=True)
class Layout:
    """A way to cut lines into entries. The first line may state a `count` or a `size`."""

    name: str
    cut: Callable[[Lookahead[CellLine]], Iterator[Entry]]
    count: int | None = None
    size: Size | None = None

    def entries(self, lines: Iterator[CellLine]) -> Iterator[Entry]:
        if self.count or self.size:
            lines = islice(lines, 1, None)
        return self.cut(Lookahead(lines))


def read_plain(
    text: Lookahead[Line], stated: Mapping[str, object], reading: Reading
) -> Iterator[Row]:
    """A row for each board. Raises if no layout fits, or if two do that give different boards."""
    trial = _best_trial(text, stated, reading)
    layout, expected = trial.layout, trial.expected
    if not trial.has_board() and (advice := rules_advice(text)):
        raise InputError("it holds no board of tiles" + advice)
    walls = Walls(text, trial.has_walls_in_grids)
    lines = Lookahead(_cell_lines(text, stated, reading, expected, walls))
    first = lines.peek()
    if first is None:
        _note_doubt(walls)
        return
    if layout is None:
        raise trial.tie or InputError(
            f"it fits no layout of boards, from line {first.number}, {excerpt(first.text)}, on. "
            "Put # before lines that are no part of a board, or pass "
            + option("size")
            + ", or pick the boards out with "
            + option("pattern")
            + ". Boards whose tiles repeat need a "
            + option("goal")
        )
    _check_fit(layout, trial.entries, expected)
    if layout.size and not reading.size and _may_be_turned(layout.size, lines.peek(1)):
        note_rows_first(first.number, first.text.strip(), layout.size)
    rows = with_goals(named_rows(_rows(layout, lines, reading), reading), reading.pairs)
    start = list(islice(rows, 3))
    are_two = len(start) == 2 and not layout.count
    if are_two and "goal" not in reading.given and _may_be_pair(start[0], start[1], expected.blank):
        note("two boards are read. If the second is the goal, pass " + option("pairs", True))
    count = 0
    for row in chain(start, rows):
        count += 1
        yield row
    if layout.count not in (None, count, 2 * count):
        note(f"line {first.number} is taken to count {layout.count:,} boards, and {count:,} follow")
    _note_doubt(walls)


def _note_doubt(walls: Walls) -> None:
    if walls.doubtful:
        note(f"line {walls.doubtful}: # is taken to start a comment. If it is a wall, write =")


class _Trial:
    """The head of a file, read in one way. Nothing is consumed."""

    def __init__(
        self,
        text: Lookahead[Line],
        stated: Mapping[str, object],
        reading: Reading,
        expected: Expected,
        has_walls_in_grids: bool,
    ) -> None:
        self.expected, self.has_walls_in_grids = expected, has_walls_in_grids
        ahead = Lookahead(text.ahead())
        walls = Walls(ahead, has_walls_in_grids)
        lines = Lookahead(_cell_lines(ahead, stated, reading, expected, walls))
        self.head = _head(lines)
        self.layout: Layout | None = None
        self.tie: InputError | None = None
        try:
            if self.head:
                self.layout = _choose(lines, expected)
                if not self.layout and expected.size:
                    # Boards of another size than the one given each get a message that says so.
                    self.layout = _choose(lines, replace(expected, size=None))
        except InputError as error:
            self.tie = error
        self.entries = _first_entries(self.layout, lines, self.head) if self.layout else []

    def boards(self, entries: list[Entry]) -> list[Board]:
        """Those of the entries that are sound."""
        size = self.layout.size if self.layout else None
        usual = replace(self.expected, size=size or self.expected.size)
        asked = [(entry.text, entry.lines[0].own(usual)) for entry in entries]
        return [read_board(text, own) for text, own in asked if is_board(text, own)]

    def has_board(self) -> bool:
        return any(self.boards([entry]) for entry in self.entries)

    def lacks_only_size(self) -> bool:
        """Whether nearly every entry is a flat board, such as `1 2 3 4 5 0`, of no known shape."""
        if self.expected.size:
            return False
        flat = [entry for entry in self.entries if _is_flat_board(entry, self.expected)]
        return len(flat) > len(self.entries) * 3 / 4

    def goals(self, pairs: bool) -> list[Entry]:
        captioned = [entry for entry in self.entries if any(line.is_goal for line in entry.lines)]
        return captioned or (self.entries[1::2] if pairs else [])


def _best_trial(text: Lookahead[Line], stated: Mapping[str, object], reading: Reading) -> _Trial:
    """The file itself may give pictures for its goals, or have comments that look like walls."""
    expected = reading.expected
    trial = _Trial(text, stated, reading, expected, has_walls_in_grids=True)
    if any(map(_may_have_wall, trial.head)):
        trial = _with_comments(trial, text, stated, reading)
    has_goals = reading.pairs or any(line.is_goal for line in trial.head)
    if not has_goals or expected.kind is not Board or trial.boards(trial.goals(reading.pairs)):
        return trial
    if trial.lacks_only_size():
        return trial  # stacked, such lines would pass for the rows of a picture
    pictures = _Trial(text, stated, reading, replace(expected, kind=Picture), True)
    goals = pictures.goals(reading.pairs)
    if any(goal_kind(goal.text, expected.blank) is not Board for goal in goals):
        return pictures
    return trial


def _is_flat_board(entry: Entry, expected: Expected) -> bool:
    """Any size with that many cells will do to try it."""
    rows = written_rows(entry.text)
    sizes = sizes_with(len(rows[0])) if len(rows) == 1 else []
    return bool(sizes) and is_board(entry.text, replace(expected, size=sizes[0]))


def _may_have_wall(line: CellLine) -> bool:
    return "#" in line.text or ("=" in line.text and is_rule(line.text))


def _with_comments(
    walled: _Trial,
    text: Lookahead[Line],
    stated: Mapping[str, object],
    reading: Reading,
) -> _Trial:
    """Comments and rules win if they leave only sound boards, and walls do not."""
    boards = walled.boards(walled.entries)
    has_walls = any(type(board) is not Board for board in boards)
    has_rules = any(_RULE_OF_HASHES.fullmatch(line.text) for line in walled.head)
    if has_walls and len(boards) == len(walled.entries) and not has_rules:
        return walled
    plain = _Trial(text, stated, reading, walled.expected, has_walls_in_grids=False)
    if not plain.entries or len(plain.boards(plain.entries)) < len(plain.entries):
        return walled
    kept = {line.number for line in plain.head}
    dropped = [line for line in walled.head if line.number not in kept and "#" in line.text]
    if has_walls and not all(_RULE_OF_HASHES.fullmatch(line.text) for line in dropped):
        return walled
    doubtful = (line for line in dropped if has_walls or any(map(str.isdigit, line.text)))
    if lost := next(doubtful, None):
        note(
            f"line {lost.number}: # is taken to start a comment, since as a wall it makes no board"
        )
    return plain


def _check_fit(layout: Layout, entries: list[Entry], expected: Expected) -> None:
    """Name the pattern where the layout has only cut other text into pieces."""
    sized = replace(expected, size=layout.size or expected.size)
    are_grids = len(entries) > 1 and all(len(entry.lines) > 1 for entry in entries[:-1])
    if are_grids and not any(
        likeness(entry.text, replace(entry.lines[0].own(expected), size=None)) >= ALMOST
        for entry in entries
    ):
        try:
            read_board(entries[0].text, entries[0].lines[0].own(sized))
        except MalformedBoardError as error:
            first = f"no grid in it is a board. Line {entries[0].lines[0].number}: "
            advice = ". If other text lies among the cells, pick them out with " + option("pattern")
            raise InputError(first + message_of(error) + advice) from None
    worded = [entry for entry in entries if _has_words(entry) and not _is_json(entry.text)]
    others = [entry.lines[0].number for entry in worded if _likeness(entry, sized) <= 1 / 2]
    if len(others) > 1:
        found = f"line {others[0]} and others hold words, and no board"
        note(f"{found}. To read only the boards, pass " + option("pattern"))


def _first_entries(layout: Layout, lines: Lookahead[CellLine], head: list[CellLine]) -> list[Entry]:
    cut = layout.entries(lines.ahead())
    return list(takewhile(lambda entry: entry.lines[0].number <= head[-1].number, cut))


def _likeness(entry: Entry, expected: Expected) -> float:
    first = entry.lines[0]
    own = first.own(expected)
    share = likeness(entry.text, own)
    is_bare_four = len(entry.lines) == 1 and first.cells == 4 and not _marks_rows(first)
    if is_bare_four and own.kind is not Board and not own.size:
        return share * ALMOST**2  # nearly any row of four is also a 2x2 picture
    return share


def _has_words(entry: Entry) -> bool:
    return entry.lines[0].has_odd_caption or bool(_TWO_WORDS.search(entry.text[:1000]))


def _is_json(text: str) -> bool:
    return text.lstrip().startswith(('{"', "[{", '["'))


def _may_be_turned(size: Size, below: CellLine | None) -> bool:
    """Whether no row shows which side of the size comes first."""
    if below is None or size.rows == size.cols or _marks_rows(below):
        return False
    return _cells_on(below) != size.cols


def _rows(layout: Layout, lines: Iterator[CellLine], reading: Reading) -> Iterator[Row]:
    for entry in layout.entries(lines):
        first = entry.lines[0]
        if len(entry.lines) == 1:
            text = entry.text.strip(" ")
            is_goal = first.is_goal
        else:
            text = entry.text
            is_goal = first.is_goal or entry.lines[1].is_goal  # its caption may follow a size line
        stated = {**first.stated, "size": str(layout.size)} if layout.size else first.stated
        if first.error:
            yield faulty_row(first.number, first.error)
        elif entry.id is not None:
            yield Row(first.number, {"id": entry.id, "board": text}, stated, is_goal=is_goal)
        elif text[0] in "[{" and not is_goal:
            yield from read_json_line(first.number, text, stated, reading)
        else:
            yield Row(first.number, {"board": text}, stated, is_goal=is_goal)


def _may_be_pair(first: Row, second: Row, blank: int | None) -> bool:
    """Whether they are bare boards of one size, and nothing says what their goal is."""
    if any("goal" in row.stated or list(row.values) != ["board"] for row in (first, second)):
        return False
    with suppress(MalformedBoardError):
        board = parse_board(first.values["board"], first.stated.get("size"), blank=blank)
        kind = Picture if "?" in str(second.values["board"]) else Board
        return is_board(second.values["board"], Expected(board.size, kind=kind, blank=blank))
    return False


def _cell_lines(
    lines: Lookahead[Line],
    stated: Mapping[str, object],
    reading: Reading,
    usual: Expected,
    walls: Walls,
) -> Iterator[CellLine]:
    """Without titles, comments and drawing. Brackets that span lines make one line."""
    starts, caption, above = True, "", ""
    expected = _under_heading(stated, reading, usual)
    for line in lines:
        text = line.text
        is_plain = _PLAIN.fullmatch(text) or OBJECT_START.match(text) or _JSON_ARRAY.fullmatch(text)
        if not is_plain and (starts or not walls.is_like_latest(text)):
            above = "" if starts else above
            if "#" in text:
                has_caption = "#" not in caption and bool(_USUAL_CAPTION.fullmatch(caption))
                text = walls.cells_of(line, above, has_caption, expected)
            comment = line.text[len(text) + 1 :]
            label = CAPTION.match(text)
            if comment and not text.strip():
                if heading := read_heading(line.text):
                    if reading.is_of_blocks(heading):
                        lines.put_back(line)  # for their own reader
                        return
                    stated, expected = heading, _under_heading(heading, reading, usual)
                is_answer = "/" in above and line.text.startswith("#   ")  # as `check` writes it
                if _USUAL_CAPTION.fullmatch(comment) and not is_answer:
                    starts, caption = True, line.text
                continue
            if not text.strip(' \t,;"') or text.startswith(("```", "//")):
                starts = True
                continue
            may_be_title = starts or label or _USUAL_CAPTION.fullmatch(text)
            if may_be_title and is_title(text) and not _is_lettered(text, expected):
                starts, caption = True, text
                continue
            if _is_drawing(text, lines.peek()) and not walls.is_row_of_marks(text, above, expected):
                continue
            if label:
                starts, caption = True, label[0]
                # Spaces in its place keep the first row above the others.
                text = " " * label.end() + text[label.end() :]
            more = _to_closing_bracket(text, lines)
            text = "\n".join([text, *(below.text for below in more)])
        yield CellLine(line.number, text, stated, expected, starts, caption, line.error)
        starts, caption, above = False, "", text


def _under_heading(stated: Mapping[str, object], reading: Reading, usual: Expected) -> Expected:
    if "goal" in stated:
        with suppress(InputError):  # each row gets that error
            return expected_by(reading.settings.overridden(stated))
    return usual


def _is_lettered(text: str, expected: Expected) -> bool:
    """Whether it is a board, though its letters look like a word."""
    return expected.kind is not Board and is_board(text, expected)


def _is_drawing(text: str, below: Line | None) -> bool:
    """Whether it is a rule, or the names of columns above a Markdown rule."""
    if is_rule(text) and len(text.strip()) > 2:
        return True
    return bool(below and "--" in below.text and _COLUMN_NAMES.fullmatch(text))


def _to_closing_bracket(text: str, lines: Lookahead[Line]) -> list[Line]:
    """The lines that close the brackets that `text` leaves open, if any do."""
    depth = _depth(text)
    if depth <= 0:
        return []
    opener = text.lstrip()[:2]
    for taken, line in enumerate(islice(lines.ahead(), _LONGEST_BOARD), 1):
        is_next_board = opener in ("[[", "{{") and line.text.startswith(opener)
        depth += _depth(line.text)
        if is_next_board or depth > MAX_NESTING:
            break
        if depth <= 0:
            return lines.take(taken)
        if len(line.text) > 8 and not _BRACKET_OR_INDENT.search(line.text):
            break
    return []


def _depth(text: str) -> int:
    return sum(map(text.count, "[{(")) - sum(map(text.count, "]})"))


def _choose(lines: Lookahead[CellLine], expected: Expected) -> Layout | None:
    """The layout with the best score on the head of the file, if any is good enough."""
    head = _head(lines)
    scores: dict[Layout, float] = {}
    boards: dict[Layout, list[str]] = {}
    for layout in _layouts(head, expected):
        entries = _first_entries(layout, lines, head)
        score = _score(entries, replace(expected, size=layout.size or expected.size))
        if layout.count and lines.peek(len(head)) is None:  # the head is the whole file
            is_count_right = len(entries) in (layout.count, 2 * layout.count)
            if not is_count_right:
                score *= ALMOST**2  # any other sound reading is better
        ids = [entry.id for entry in entries if entry.id is not None]
        if score < 1 and ids != sorted(set(ids)):
            score = 0  # these are first cells, and the extra number comes last
        scores[layout] = score
        boards[layout] = [entry.text for entry in entries]
        if layout.cut is _by_numbered_line and not layout.count and max(scores.values()) == 1:
            break  # each line is a board, so none is a row
    best = max(scores, key=lambda layout: scores[layout])
    if scores[best] <= 1 / 2 and not any(map(_marks_rows, head)):
        return None
    for other, score in scores.items():
        lacks_only_size = other.cut is _by_line and score >= ALMOST - 1e-9
        is_tied = score == scores[best] or lacks_only_size
        sized = replace(expected, size=best.size or other.size or expected.size)
        if is_tied and _differ(boards[best], boards[other], sized):
            raise InputError(
                f"it may hold {best.name}, or {other.name}: pass "
                + option("size")
                + " or "
                + option("pattern")
            )
    return best


def _head(lines: Lookahead[CellLine]) -> list[CellLine]:
    head = []
    characters = 0
    for line in islice(lines.ahead(), _HEAD_LINES):
        head.append(line)
        characters += len(line.text)
        if characters >= _HEAD_CHARACTERS:
            break
    return head


def _layouts(head: list[CellLine], expected: Expected) -> Iterator[Layout]:
    """The plainer comes first, and wins where two give the same boards."""
    yield from _layouts_below(None, head, expected)
    first = head[0].text.strip("\t,; ")
    if first.isdecimal() and len(first) < 10:
        yield from _layouts_below(int(first), head, expected)
    stated, size = stated_size(head[0].text), expected.size
    if stated and size in (None, stated, Size(stated.cols, stated.rows)):
        size = size or stated
        yield Layout(
            "one size and its boards", Grids(size, replace(expected, size=size)), size=size
        )


def _layouts_below(count: int | None, head: list[CellLine], expected: Expected) -> Iterator[Layout]:
    """The layouts of what follows a count, or with none, of the whole file."""
    lead = "a count and " if count else ""
    body = head[1:] if count else head
    size = expected.size
    yield Layout(f"{lead}a board to a line", _by_line, count)
    yield Layout(f"{lead}numbered boards", _by_numbered_line, count)
    yield Layout(
        f"{lead}a size line before each board", Grids(size, expected, size_lines=True), count
    )
    shapes = [size] if size else _shapes(body)
    for shape in shapes:
        yield Layout(f"{lead}{shape or 'square'} grids", Grids(shape, expected), count)


def _shapes(head: list[CellLine]) -> Iterator[Size | None]:
    """Square, or as high as the number of different tiles suggests."""
    yield None
    rows = [cells_in(line.text) for line in head if not _marks_rows(line)]
    width = max(map(len, rows[:2]), default=1) or 1
    tiles = {tile for row in rows if abs(len(row) - width) < 2 for tile in row}
    heights = {len(tiles) // width, ceil(len(tiles) / width)}
    for height in sorted(heights - {width}):
        with suppress(InputError):
            yield Size(height, width)


def _score(entries: list[Entry], expected: Expected) -> float:
    """The share of the cells that are where a board would have them."""
    right = total = 0.0
    for entry in entries:
        first, *others = map(_cell_count, entry.lines)
        cells = first + sum(others)
        if first == 1 and others:
            cells -= 1  # a size line weighs what a count does: nothing
        share = 1 if _is_json(entry.text) else _likeness(entry, expected)
        if not total and share <= 1 / 2 and 0 < first <= 2:
            return 0  # an unknown header may change the meaning of all that follows
        right += cells * share
        total += cells
    return right / max(total, 1)


def _cell_count(line: CellLine) -> int:
    return 0 if _is_title(line) else line.cells


def _differ(ours: list[str], theirs: list[str], expected: Expected) -> bool:
    """Whether two readings hold different boards, as far as both go."""
    if ours == theirs:
        return False
    first = [read_board(text, expected) for text in ours if is_board(text, expected)]
    second = [read_board(text, expected) for text in theirs if is_board(text, expected)]
    if bool(first) != bool(second):
        return True
    shared = min(len(first), len(second))
    return first[:shared] != second[:shared]


def _by_line(lines: Lookahead[CellLine]) -> Iterator[Entry]:
    return (Entry([line], line.text) for line in lines)


def _by_numbered_line(lines: Lookahead[CellLine]) -> Iterator[Entry]:
    for line in lines:
        has_no_number = line.is_goal or (
            _marks_rows(line) and is_board(line.text, Expected(kind=line.expected.kind))
        )
        found = None if has_no_number else _NUMBERED.match(line.text)
        if found:
            yield Entry([line], found[2], int(found[1]))
        else:
            yield Entry([line], line.text)


@dataclass(frozen=True)
class Grids:
    """Grids of `shape`, and of any other that is square or stands apart."""

    shape: Size | None
    expected: Expected  # by what the user gave
    size_lines: bool = False  # whether a line above each board may state its size

    def __call__(self, lines: Lookahead[CellLine]) -> Iterator[Entry]:
        while lines.peek():
            block = lines.take(self._sound_height(lines, 0) or self._faulty_height(lines))
            yield Entry(block, "\n".join([line.text for line in block]))

    def _sound_height(self, lines: Lookahead[CellLine], at: int) -> int:
        """The lines of the board that starts here, or 0 if none does."""
        first = lines.peek(at)
        if first is None or _is_whole(first):
            return 1
        for height in self._likely_heights(lines, at, first):
            if self._is_board(lines, at, height):
                return height
        return 0

    def _likely_heights(
        self, lines: Lookahead[CellLine], at: int, first: CellLine
    ) -> Iterator[int]:
        """What a size line states. Or else a paragraph, then a grid, then one flat line."""
        if self._states_size(first):
            yield self._sized_height(lines, at)
            return
        if first.starts:
            paragraph = _paragraph_height(lines, at)
            is_column = paragraph > 3 and _cells_on(first) == 1
            # Courses also list the cell of each tile in a column, under a caption that says so.
            if not (is_column and first.has_odd_caption):
                yield paragraph
        yield self._grid_height(lines, at)
        if first.own(self.expected).size or _cells_on(first) > 5:
            yield 1

    def _faulty_height(self, lines: Lookahead[CellLine]) -> int:
        """The height after which most boards are sound again: a row may be lost or added."""
        first = lines.peek()
        assert first is not None
        if self._states_size(first):
            usual = self._sized_height(lines, 0)
            most = 1 + _paragraph_height(lines, 1, usual + 2)
        else:
            usual = self._grid_height(lines, 0)
            most = _paragraph_height(lines, 0, usual + 2)
        heights = [height for height in (usual, usual - 1, usual + 1, 1, 2) if 0 < height <= most]
        return max(heights, key=lambda height: self._sound_boards(lines, height))

    def _sound_boards(self, lines: Lookahead[CellLine], at: int) -> int:
        """How many follow one another from here. The end of a paragraph is as good as any."""
        for count in range(_BOARDS_AHEAD):
            line = lines.peek(at)
            if line is None or line.starts:
                break
            height = self._sound_height(lines, at)
            if not height:
                return count
            at += height
        return _BOARDS_AHEAD

    def _states_size(self, line: CellLine) -> bool:
        return self.size_lines and stated_size(line.text) is not None

    def _sized_height(self, lines: Lookahead[CellLine], at: int) -> int:
        """A size line, and then rows, one flat line, or a cell to a line."""
        first, below = lines.peek(at), lines.peek(at + 1)
        size = stated_size(first.text) if first else None
        width = _width(lines, at + 1)
        if not size or not below or (width == 1 and below.has_odd_caption):
            return 1
        if _is_whole(below) or _cells_on(below) >= size.cells - 1:
            return 2
        if width in (1, size.rows):  # a cell to a line, or the size gave the columns first
            return 1 + size.cells // width
        return 1 + size.rows

    def _grid_height(self, lines: Lookahead[CellLine], at: int) -> int:
        width, first = _width(lines, at), lines.peek(at)
        if first and (size := first.own(self.expected).size):
            return size.rows
        if self.shape and (self.expected.size or width == self.shape.cols):
            return self.shape.rows
        return width

    def _is_board(self, lines: Lookahead[CellLine], at: int, height: int) -> bool:
        if not height or not lines.peek(at + height - 1):
            return False
        block = [line for offset in range(height) if (line := lines.peek(at + offset))]
        return is_board("\n".join([line.text for line in block]), block[0].own(self.expected))


def _width(lines: Lookahead[CellLine], at: int) -> int:
    """The cells in a row of the grid that starts here. One of its rows may have an empty one."""
    first = _cells_on(lines.peek(at))
    second = _cells_on(lines.peek(at + 1))
    return second if second == first + 1 else first


def _cells_on(line: CellLine | None) -> int:
    return line.cells if line else 0


def _paragraph_height(lines: Lookahead[CellLine], at: int, enough: int = MAX_SIDE**2 + 2) -> int:
    """Up to the next line that starts afresh, or to more than a board can take."""
    first = lines.peek(at)
    if first is None:
        return 0
    may_be_column = first.starts and _cells_on(first) == 1
    most = min(enough, MAX_SIDE**2 + 2 if may_be_column else MAX_SIDE + 2)
    for height in range(1, most):
        line = lines.peek(at + height)
        if line is None or line.starts or _is_whole(line):
            return height
    return most


def _is_whole(line: CellLine) -> bool:
    """Whether the line is an entry in any layout, sound or not."""
    return bool(line.error) or _marks_rows(line) or _is_title(line)


def _is_title(line: CellLine) -> bool:
    return is_title(line.text) and not _is_lettered(line.text, line.expected)


def _marks_rows(line: CellLine) -> bool:
    return bool(_MARKS_ROWS.match(line.text) or OBJECT_START.match(line.text))
