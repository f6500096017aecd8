"""The layout of a written board: from text to rows of words, one word for each cell."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import accumulate

from slidedb.errors import MalformedBoardError

WordRows = Sequence[Sequence[str]]
"""A run-together row stays a string: its words are its characters."""

MAX_TEXT = 1 << 20
MAX_NESTING = 4
# An empty cell is a blank too, and so are a stray letter and the highest number if no other is.
BLANKS = frozenset([*"0_*.-□·", "__", "___", "..", "--", "-1", "none", "null", "nan", "blank"])

# One label or more, as in `Input: board =`. Each starts with a word, which may be `15-puzzle`.
CAPTION = re.compile(
    r"""(?:\s*+[*"]*+(?:\d++-)?[^\W\d_][^:=\uff1a/|\n]{0,80}+[:=\uff1a](?:\*\*)?)+"""
)
# `3x4:` or `(3 x 4)` in front of a board.
_SIZE_LABEL = re.compile(r"\s*+[(\[]?(\d++ ?[x×] ?\d++)(?:[)\]]:?|:)", re.IGNORECASE)
# A word of prose: no name for the blank, and no call such as `array(`.
_WORD = re.compile(r"(?<![\w.])(?!(?:none|null|nan|blank)\b)[^\W\d_]{2,}+(?![\w(])", re.IGNORECASE)
# Box drawing becomes + and |, all brackets become square, and quotes and dashes become ASCII.
_BOX = dict.fromkeys(range(0x2500, 0x2580), "+") | dict.fromkeys(map(ord, "│┃║╎┆┊¦"), "|")
_PLAIN = _BOX | str.maketrans("({)}“”‘’−–—", "[[]]\"\"''---", "\ufeff\u200b`")  # noqa: RUF001
# What code prints around a board: `np.array[`, `dtype=int8`.
_CALL = re.compile(r"(?<![\w.])[a-z][\w.]++(?=\[)|dtype=[\w.]+")
# A hyphen between two cells.
_HYPHEN = re.compile(r"(?<=[\w*.])(?:-| - )(?=[\w*.])")
_NUMPY_SCALAR = re.compile(r"np\.\w{1,10}\[([-\d.]{1,10})\]")  # `np.int64[8]`
_QUOTED = re.compile(r"""(["'])([^"']*+)\1""")
_NEXT_ROW = re.compile(r"\][ ,;]*+\[")  # `], [`
_LAST_COMMA = re.compile(r",[ \t]*+\n\s*+\]")  # above a closing bracket on a line of its own
_EMPTY_BRACKETS = re.compile(r"(?<!\w)\[ ?\]")
_TILE_IN_BRACKETS = re.compile(r"(?<!\w)\[ ?\d++ ?\]")
_BRACKET = re.compile(r"[\[\]]")
_BRACKET_OR_ITS_COMMA = re.compile(r"\] ?, ?(?=\])|[\[\]]")  # the comma is one after the last row
_NUMBER_IN_BARS = re.compile(r"\|\s*+\d++\s*+\|")
_KEY_AS_FLOAT = re.compile(r"^(\d{3,}+)\.0$")  # `867254301.0`, from a spreadsheet
# One tile in several characters: `08`, `8.0`, `8.0e+00`.
_PADDED = re.compile(r"0\d++|-?\d++\.0*+|-?[\d.]++e\+0\d")
_RULE = re.compile(r"[-+=|:_*~.,;\s\u2500-\u257f]*+")
_CELL_MARKS = "|;,\t"  # the outermost first


def excerpt(text: str) -> str:
    """A short, printable quotation for a message."""
    return f"{text[:30]!r}..." if len(text) > 30 else repr(text)


def content_lines(text: str) -> list[str]:
    """The lines that hold cells, in lower case, without comments, rules or a caption."""
    if len(text) > MAX_TEXT:
        raise MalformedBoardError("the text is over 1 MB, which no board needs")
    if sum(map(text.count, "\n,;|")) > 50_000:
        raise MalformedBoardError("too many cells: the largest board is 100x100")
    if len(text) > 50_000 and sum(map(text.count, "[{(")) > 50_000:
        raise MalformedBoardError("the brackets are nested too deep for a board, or too many")
    lines = [line.partition("#")[0] for line in text.splitlines() if not line.startswith("```")]
    lines = [line for line in lines if line.strip()]
    while len(lines) > 1 and is_title(lines[0]):
        del lines[0]

    text = unicodedata.normalize("NFKC", "\n".join(lines).replace("\ufeff", ""))
    if caption := CAPTION.match(text):
        # Spaces keep the first row above the others, where a caption shares its line.
        text = re.sub(r"\S", " ", caption[0]) + text[caption.end() :]
    if label := _SIZE_LABEL.match(text):  # it becomes a size line
        text = f"{label[1]}\n{text[label.end() :]}"
    text = text.translate(_PLAIN).lower()

    lines = [line for line in text.split("\n") if line.strip()]
    if _has_column_names(lines):
        del lines[0]
    return [line for line in lines if not is_rule(line)]


def _has_column_names(lines: list[str]) -> bool:
    """Whether the lines are a Markdown table whose first row holds names, and no tiles."""
    if len(lines) < 3 or "|" not in lines[0] or "--" not in lines[1]:
        return False
    has_tile = _NUMBER_IN_BARS.search(f"|{lines[0]}|")
    return not has_tile and bool(re.search("[a-z]", lines[0]))


def is_title(line: str) -> bool:
    """Whether the line is words, such as `Initial state` or `Week 2`, and holds no cells."""
    if caption := CAPTION.match(line):
        return not line[caption.end() :].strip(" \t,;")
    if "/" in line or len(line) > 300:
        return False
    words = _WORD.findall(line)
    if all(map(_may_be_tiles, words)) or any(mark in line for mark in "|[{"):
        return False
    numbers = re.findall(r"\d++", line)
    return len(numbers) <= len(words) + 3 and all(len(number) <= 4 for number in numbers)


def _may_be_tiles(word: str) -> bool:
    """Letters stand for tiles in `cdef`, a row of a 4x4 key."""
    return bool(re.fullmatch("[a-o]++|[A-O]++", word)) and len(set(word)) == len(word)


def is_rule(line: str) -> bool:
    """Whether the line is mere drawing or punctuation between rows."""
    return bool(_RULE.fullmatch(line)) and line.strip(" \t,") not in BLANKS


def split_rows(lines: list[str]) -> WordRows:
    """The words of each row. A board that does not mark its rows comes back as a single row."""
    text = _QUOTED.sub(lambda quoted: quoted[2].strip(" ") or "_", "\n".join(lines))
    if "[" in text or "]" in text:
        text = _unbracket(text)
    if len(_HYPHEN.findall(text)) > 1:  # a lone one is the blank, as in 8672543-1
        text = _HYPHEN.sub(" " if "," in text else ",", text)
    lines = _unframe([line for line in text.split("\n") if line.strip()])

    if len(lines) <= 1:
        pieces = _split_line("".join(lines).strip(" "))
        rows = [_split_cells(piece) for piece in pieces]
    else:
        lines = [line.rstrip().rstrip("/") if "/" in line else line for line in lines]
        rows = _fill_gap(lines) or [_split_cells(line) for line in lines]

    if all(len(row) <= 1 for row in rows):  # they are the cells of a flat board
        rows = [[row[0] if row else "" for row in rows]]
    rows = _drop_padding(rows)
    return _spread(rows[0]) if len(rows) == 1 else rows


def _unbracket(text: str) -> str:
    """One line with the brackets of nested rows turned into slashes."""
    text = _LAST_COMMA.sub("]", text)
    # `[]` is the blank. Where each cell has brackets of its own, so does the blank.
    blank = "[_]" if _TILE_IN_BRACKETS.search(text) else "_"
    text = _EMPTY_BRACKETS.sub(blank, text)
    if "[" not in text and "]" not in text:
        return text
    text = " ".join(text.split())
    text = _NUMPY_SCALAR.sub(r"\1", text)
    text = _CALL.sub("", text)
    _check_brackets(text)
    text = _NEXT_ROW.sub("/", text)
    if text.rstrip(" ,;.").endswith("]"):
        text = text.rstrip(" ,;.")
    return _BRACKET_OR_ITS_COMMA.sub(" ", text)


def _check_brackets(text: str) -> None:
    depths = list(accumulate(1 if mark == "[" else -1 for mark in _BRACKET.findall(text)))
    if max(depths, default=0) > MAX_NESTING:
        raise MalformedBoardError("the brackets are nested too deep for a board")
    if depths and (depths[-1] != 0 or min(depths) < 0):
        raise MalformedBoardError("the brackets do not match")


def _unframe(lines: list[str]) -> list[str]:
    if all(line.lstrip().startswith("|") for line in lines):
        lines = [line.lstrip()[1:] for line in lines]
        return [line.rstrip().removesuffix("|") for line in lines]
    return lines


def _split_line(line: str) -> list[str]:
    """Split at the outermost mark, which leaves rows, or else single cells."""
    if "/" in line:
        return [piece for piece in line.split("/") if piece.strip()]
    words = line.split()
    has_commas_alone = ";" not in line and "|" not in line
    if len(words) > 1 and has_commas_alone and all("," in word.strip(",") for word in words):
        return words  # as in `8,6,7 2,5,4 3,0,1`
    mark = _outermost_mark(line)
    return line.split(mark) if mark else [line]


def _split_cells(line: str) -> list[str]:
    """Nothing between two marks is an empty cell."""
    mark = _outermost_mark(line)
    if not mark:
        return line.split()
    cells = []
    for piece in line.split(mark):
        cells += piece.split() or [""]
    return cells


def _outermost_mark(line: str) -> str | None:
    return next((mark for mark in _CELL_MARKS if mark in line), None)


def _drop_padding(rows: list[list[str]]) -> list[list[str]]:
    """Tell stray separators at the edges from an empty cell that stands for the blank."""
    rows = [row for row in rows if any(row)] or [[]]
    if any(word in BLANKS or word == "x" for row in rows for word in row):
        return [" ".join(row).strip().split(" ") for row in rows]
    if len(rows) > 1 and not any(row[-1] for row in rows):
        return [row[:-1] for row in rows]
    return rows


def _spread(words: list[str]) -> WordRows:
    """Take run-together words apart: `867254301` is a board, and `867 254 301` three rows."""
    if len(words) == 1:
        return [_KEY_AS_FLOAT.sub(r"\1", words[0])]
    padded = [word for word in words if _PADDED.fullmatch(word)]
    if words and len(padded) < 3 and min(map(len, words)) > 1:
        return words
    return [words]


def _fill_gap(lines: list[str]) -> list[list[str]] | None:
    """The rows of a grid whose blank is a space, if its columns line up."""
    if any(map(_outermost_mark, lines)):
        return None
    cell_patterns = [r"\S+"]
    spaced_lines = [line for line in lines if len(line.split()) > 1]
    if len(spaced_lines) <= 1:  # the cells may be run together, with the blank as the only space
        cell_patterns.append(r"\S")
    for pattern in cell_patterns:
        rows = [list(re.finditer(pattern, line)) for line in lines]
        short, *full = sorted(rows, key=len)
        lacks_one_cell = short and all(len(row) == len(short) + 1 for row in full)
        if not lacks_one_cell or any(cell[0] in BLANKS for row in rows for cell in row):
            continue
        for edge in (re.Match.start, re.Match.end):  # aligned to the left, or to the right
            columns = [edge(cell) for cell in full[0]]
            placed = [{edge(cell): cell[0] for cell in row} for row in rows]
            if all(row.keys() <= set(columns) for row in placed):
                return [[row.get(column, "0") for column in columns] for row in placed]
    return None
