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
_SIZE_LABEL = re.compile(r"\s*+[(\[]?(\d++ ?[x×] ?\d++)(?:[)\]]:?|:)", re.IGNORECASE)
_WORD = re.compile(r"(?<![\w.])(?!(?:none|null|nan|blank)\b)[^\W\d_]{2,}+(?![\w(])", re.IGNORECASE)
_BOX = dict.fromkeys(range(9472, 9600), "+") | dict.fromkeys(map(ord, "│┃║╎┆┊¦"), "|")
_PLAIN = _BOX | str.maketrans("({)}“”‘’−–—", "[[]]\"\"''---", "\ufeff\u200b`")  # noqa: RUF001
_CALL = re.compile(r"(?<![\w.])[a-z][\w.]++(?=\[)|dtype=[\w.]+")
_HYPHEN = re.compile(r"(?<=[\w*.])(?:-| - )(?=[\w*.])")
_NUMPY_SCALAR = re.compile(r"np\.\w{1,10}\[([-\d.]{1,10})\]")
_QUOTED = re.compile(r"""(["'])([^"']*+)\1""")
_NEXT_ROW = re.compile(r"\][ ,;]*+\[")
_PADDED = re.compile(r"0\d++|-?\d++\.0*+|-?[\d.]++e\+0\d")
_RULE = re.compile(r"[-+=|:_*~.,;\s\u2500-\u257f]*+")
_CELL_MARKS = "|;,\t"


def excerpt(text: str) -> str:
    """A short, printable quotation for a message."""
    return repr(text[:30]) + "..." * (len(text) > 30)


def content_lines(text: str) -> list[str]:
    """The lines that hold cells, in lower case, without comments, rules or a caption."""
    if len(text) > MAX_TEXT:
        raise MalformedBoardError("the text is over 1 MB, which no board needs")
    if sum(map(text.count, "\n,;|")) > 50_000:
        raise MalformedBoardError("too many cells: the largest board is 100x100")
    lines = [line.partition("#")[0] for line in text.splitlines() if not line.startswith("```")]
    lines = [line for line in lines if line.strip()]
    while len(lines) > 1 and is_title(lines[0]):
        del lines[0]
    text = unicodedata.normalize("NFKC", "\n".join(lines).replace("\ufeff", ""))
    if caption := CAPTION.match(text):
        # Spaces keep the first row above the others, where a caption shares its line.
        text = re.sub(r"\S", " ", caption[0]) + text[caption.end() :]
    if label := _SIZE_LABEL.match(text):
        text = f"{label[1]}\n{text[label.end() :]}"
    lines = [line for line in text.translate(_PLAIN).lower().split("\n") if line.strip()]
    if len(lines) > 2 and "|" in lines[0] and "--" in lines[1] and _is_heading(lines[0]):
        del lines[0]
    return [line for line in lines if not is_rule(line)]


def is_title(line: str) -> bool:
    """Whether the line is words, such as `Initial state` or `Week 2`, and holds no cells."""
    caption = CAPTION.match(line)
    if caption or "/" in line or len(line) > 300:
        return bool(caption) and not line[caption.end() if caption else 0 :].strip(" \t,;")
    numbers, words = re.findall(r"\d++", line), _WORD.findall(line)
    if not words or len(numbers) > len(words) + 3 or any(len(number) > 4 for number in numbers):
        return False
    return not re.search(r"[|\[{]", line) and not all(map(_may_be_tiles, words))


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
        rows = [_split_cells(piece) for piece in _split_line("".join(lines).strip(" "))]
    else:
        lines = [line.rstrip().rstrip("/") if "/" in line else line for line in lines]
        rows = _fill_gap(lines) or [_split_cells(line) for line in lines]
    if all(len(row) <= 1 for row in rows):
        rows = [[word for row in rows for word in row or [""]]]
    rows = _drop_padding(rows)
    return _spread(rows[0]) if len(rows) == 1 else rows


def _is_heading(line: str) -> bool:
    """Whether the first row of a Markdown table names the columns."""
    return not re.search(r"\|\s*+\d++\s*+\|", f"|{line}|") and bool(re.search("[a-z]", line))


def _unbracket(text: str) -> str:
    """One line with the brackets of nested rows turned into slashes."""
    text = re.sub(r",[ \t]*+\n\s*+\]", "]", text)
    # `[]` is the blank. Where each cell has brackets of its own, so does the blank.
    text = re.sub(r"(?<!\w)\[ ?\]", "[_]" if re.search(r"(?<!\w)\[ ?\d++ ?\]", text) else "_", text)
    if "[" not in text and "]" not in text:
        return text
    text = _CALL.sub("", _NUMPY_SCALAR.sub(r"\1", " ".join(text.split())))
    depths = list(accumulate(1 if mark == "[" else -1 for mark in re.findall(r"[\[\]]", text)))
    if max(depths, default=0) > MAX_NESTING:
        raise MalformedBoardError("the brackets are nested too deep for a board")
    if depths and (depths[-1] or min(depths) < 0):
        raise MalformedBoardError("the brackets do not match")
    text = _NEXT_ROW.sub("/", text)
    inside = text[: text.rfind("]") + 1] if text.rstrip(" ,;.").endswith("]") else text
    return re.sub(r"\] ?, ?(?=\])|[\[\]]", " ", inside)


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
    if len(words) > 1 and all("," in word.strip(",") and not {*";|"} & {*word} for word in words):
        return words
    return next((line.split(mark) for mark in _CELL_MARKS if mark in line), [line])


def _split_cells(line: str) -> list[str]:
    mark = next((mark for mark in _CELL_MARKS if mark in line), None)
    return [word for piece in line.split(mark) for word in piece.split() or [""]]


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
        return [re.sub(r"^(\d{3,}+)\.0$", r"\1", words[0])]
    padded = sum(bool(_PADDED.fullmatch(word)) for word in words)
    if words and padded < 3 and min(map(len, words)) > 1:
        return words
    return [words]


def _fill_gap(lines: list[str]) -> list[list[str]] | None:
    """The rows of a grid whose blank is a space, if its columns line up."""
    if any(mark in line for line in lines for mark in _CELL_MARKS):
        return None
    run_together = sum(len(line.split()) > 1 for line in lines) <= 1
    for cell in (r"\S+", r"\S")[: 1 + run_together]:
        rows = [list(re.finditer(cell, line)) for line in lines]
        short, *full = sorted(rows, key=len)
        if not short or {len(row) for row in full} != {len(short) + 1}:
            continue
        if any(word[0] in BLANKS for row in rows for word in row):
            continue
        for edge in (re.Match.start, re.Match.end):
            columns = [edge(word) for word in full[0]]
            if all({*map(edge, row)} <= {*columns} for row in rows):
                placed = [{edge(word): word[0] for word in row} for row in rows]
                return [[row.get(column, "0") for column in columns] for row in placed]
    return None
