"""An answer: moves that may be marked within prose, or the claim that there is no solution."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias, TypeVar

from slidedb.errors import MalformedMovesError
from slidedb.notation.board_text import CAPTION, MAX_TEXT, excerpt
from slidedb.notation.directions import WAYS, Directions, normalized
from slidedb.notation.leftovers import GOES_ON, Leftovers
from slidedb.notation.move_text import ITEM, PLAIN_TILES, Tokens, read_list
from slidedb.notation.named_moves import check_length, unwrapped, with_colons, without_length
from slidedb.notation.one_board import SupportsToList
from slidedb.notation.values import is_missing
from slidedb.puzzle.moves import Convention
from slidedb.puzzle.one_blank import DIRECTIONS, move_length
from slidedb.wording import option

Answer = TypeVar("Answer")
MovesLike: TypeAlias = str | int | Sequence[Any] | SupportsToList | None

# No group here repeats possessively, which Python 3.11.0 to 3.11.4 get wrong.
_THOUGHT = re.compile(r"(</?think(?:ing)?>)", re.IGNORECASE)
# `<answer>...</answer>`, and LaTeX's `\boxed{...}`.
_TAGS = re.compile(r"<answer>((?:[^<]|<[^/a]|</[^a])*)</answer>", re.IGNORECASE)
_BOX = re.compile(r"\\boxed\s?\{((?:[^{}]|\{[^{}]*+\})*)\}")
_AND_THEN = re.compile(r"\W*+(?:and\b\W*+)?(?:then\b\W*+)?")
# Between answers of which the later adds to the earlier, and does not replace it.
_AS_WELL = re.compile(
    r"\W*+(?:(?:and|or|then|next|also|else|finally|after that|followed by"
    r"|alternatively)\b\W*+){1,3}",
    re.IGNORECASE,
)
_ONE_MOVE = re.compile(r"[\s*`]*+(?:[udlr]\d?|up|down|left|right|\d++|\w++:\w++|\W)[\s*`.]*+", re.I)
# What tags hold where they only show the form: `MOVE MOVE ...`, `your moves here`, `and`.
_PLACEHOLDER = re.compile(r"\b(?:move[0-9n]?|moves|and|your|my|answer|here)\b|\.\.\.|…", re.I)
_CALLED_TAGS = re.compile(r"[`*\"' ]*+(?:tags?|block|format|form)\b", re.IGNORECASE)
# `if there is none, write` in front of tags, and `if` behind them.
_IF_BEFORE = re.compile(r"\bif\b.*\b(?:write|say|put|output|answer|reply|respond)\b.{0,12}\Z", re.I)
_IF_AFTER = re.compile(r"[`*\"' ]*+if\b(?! [Ii]\b)")
_WORDS_FOLLOW = re.compile(r"\W*+\w")
_UNTAGGED = "the reply has no answer in <answer> tags, and may be cut off"
_NAME = "(?:answer|solution|moves|path|route|steps|sequence|directions|actions|plan|result|output)"
# What ends a label: any emphasis or remark in brackets, and then `is`, a colon or the line's end.
_LABEL_END = r"(?:[ _]to[ _](?:the )?goal)?[*_ ]*+(?:\([\w ]++\))?[*_ ]*+(?:(?:is|are)\b:?|[:=]|\n)"
# Ways to mark the moves, the surest first. Each ends where they begin.
_FINAL_MARKS = (
    re.compile(rf"\bfinal {_NAME}{_LABEL_END}"),
    re.compile(rf"""["']{_NAME}["']\s*+:"""),  # a key in JSON
    re.compile(rf"\banswer{_LABEL_END}"),
    re.compile(r"^####(?=[^\n]*+\s*+\Z)", re.MULTILINE),  # on the last line
)
_OTHER_MARKS = (
    # Any other label, but not `number of moves`, `total moves` or `possible moves`.
    re.compile(rf"(?<!of )(?<!total )(?<!le )(?<!legal )(?<!valid )\b{_NAME}{_LABEL_END}"),
    re.compile(r"```(?:[a-z]{3,}+\n)?(?=[^`]*+```)"),  # a block of code
)
# The label of a part: `more moves:`.
_PART = re.compile(rf"\b(?:more|remaining|next|further|additional|extra|last|then) {_NAME}")
# A tag round one move, or a few.
_STEP_TAG = re.compile(r"<(action|move|step|direction)(?: [^<>]{0,80}+)?>([^<>]*+)</\1>")
# A line, a sentence, or a list up to its closing bracket.
_PIECE = re.compile(r"\s*+(?:[^\n`\]}.]|(?<=[0-9])\.)*[\n\]}.]?")
# A first line that may give the answer's length: `12`, `12 moves:`.
_LENGTH = re.compile(r"\s*+([0-9]{1,4})(?: moves?| steps?)?[:\t ]*+\n")
# A length in front of the moves or behind them: `7 moves:`, `(7 moves)`, `, length 7`, `(7)`.
_COUNT = r"(?:(?:total:? )?([0-9]{1,6}) (?:moves?|steps?)|(?:length|cost) ?[:=]? ?([0-9]{1,6}))"
_COUNT_FIRST = re.compile(rf"\A[\s*]*+(?:\({_COUNT}\):?|{_COUNT} ?[:,;-])")
_COUNT_LAST = re.compile(
    rf"(?:(?:[(\[,;|]|[-\u2013\u2014] |\bin ) ?{_COUNT}[)\]]?"
    r"|(?<![\s)]) ?\(([0-9]{1,6})\))[.*\s]*+\Z"
)
# What makes a number a count or a figure: `7 moves`, or a label such as `cost of the path:`.
_COUNTED = re.compile(
    r"[0-9] ?(?:moves\b(?! (?:to the )?(?:up|down|left|right|[udlr])\b)|move\W*+\Z)"
)
_FIGURE = re.compile(
    r"(?<![a-z])(?:cost|length|number of|count|total|depth|distance"
    r"|nodes|time|score|minimum)(?![a-z])"
)
# A number with nothing else on its line.
_LONE_NUMBER = re.compile(r"\W*+[0-9.]++[ *]*+(?:\n|\Z)")
_NO_COLUMN = re.compile(r"[a-z]|[0-9][ ,]++[0-9]")
# What shows that the words before a colon are more than a label: a number, `of`, a sentence.
_SAYS_MORE = re.compile(r"\d|\bof\b|\. ")
_DECORATION = re.compile(r"""[*`"'\[\].!\s]++|\\text|[{}$]""")
_SENTENCE_END = re.compile(r"(?<=[.!?\n])")
_MOST_MARKS = 100

# `unsolvable`, `no valid path`, `cannot be solved`.
_NO_SOLUTION = re.compile(
    r"\b(?:unsolvable|insoluble|unreachable|impossible)"
    r"|\bno[ _](?:\w+ ){0,3}?(?:solution|path|sequence)"
    r"""|(?:is_)?solvable["']? ?[:=] ?["']?(?:false|no)\b"""
    r"|(?:not|n't|never) (?:be |possible to |have an? )?(?:solvable|solved?|solution|reach)"
)
# What makes a sentence less than a claim: `if`, `no shorter path`, `I cannot solve it`.
_HEDGE = re.compile(r"\b(?:if|whether|unless|may|might|perhaps|fewer|less|shorter|within|i)\b|\?")
# The opposite claim: `not impossible`, `it is solvable`.
_DENIAL = re.compile(
    r"(?:not|n't|never|hardly) (?:\w+ )?(?:unsolvable|impossible|unreachable)"
    r"|\b(?:is|are|it's) solvable|\bcan be solved|\bnot true\b"
    r"""|solvable["']? ?[:=] ?["']?(?:true|yes)\b|unsolvable["']? ?[:=] ?["']?(?:false|no)\b"""
)
# Two directions in a row.
_SOME_MOVES = re.compile(r"\b(?:up|down|left|right|[udlr])[ ,>-]++(?:up|down|left|right|[udlr])\b")

_NAMED_LABEL = re.compile(rf"^\W*+(?:final )?{_NAME}\W{{0,2}}[:=]", re.IGNORECASE)
_FINAL_LABEL = re.compile(rf"\b(?:final {_NAME}|answer){_LABEL_END}", re.IGNORECASE)
# A piece and a word for its way, or a numbered tile and a letter: `B: down`, `5 D`, `5D`.
_PIECE_AND_WAY = re.compile(
    r"(?<![\w:])(?:(r\d++c\d++|\w\d?)[: ]++(up|down|left|right)"
    r"|(r\d++c\d++|\d\d?):? ?([udlr]))\b(?!:)",
    re.IGNORECASE,
)
_FILLER = re.compile(r"\b(?:then|and|move|slide|the|tile|piece|step)\b", re.IGNORECASE)
# Between named moves: separators, arrows, full stops, Markdown's fences and bullets, `\text`.
_NAMED_GAP = re.compile(
    r"""```(?:text|json)|\\text\b|(?m:^ *+- )|[,;\[\]{}"'`*\u2192]|->|\.(?!\S)"""
)


def parse_moves(
    value: MovesLike,
    convention: Convention = "blank",
    directions: Directions | None = None,
    blank: int = 0,
    in_tags: bool = False,
) -> Tokens | None:
    """The moves as tokens, or None for the answer "no solution".

    Where the answer was asked for `in_tags`, the last counts, and prose with none is working.
    Letters stay as written, whichever way they point: `blank_move` applies the convention.
    """
    text = answer_as_text(value)
    words = tuple(text.split())
    are_plain = DIRECTIONS.keys() >= set(words) or PLAIN_TILES.fullmatch(text)
    moves = (
        words
        if are_plain and not directions
        else _Reader(convention, directions, str(blank)).read(text, in_tags)
    )
    if moves and convention == "number" and not moves[0][0].isdigit():
        choices = option("convention", "blank") + " or " + option("convention", "tile")
        raise MalformedMovesError("these moves are directions, not tile numbers: pass " + choices)
    return moves


def parse_words(
    value: MovesLike,
    is_move: Callable[[str], bool],
    directions: Directions | None = None,
    of_blocks: bool = False,
    in_tags: bool = False,
) -> Tokens | None:
    """For moves that their puzzle names: the words as written, or None for "no solution".

    The answer may lie in tags, after a label, or after `Answer:` in prose. Every word of it
    must be a move.
    """
    text, rest, is_wrapped = _unwrap(_without_thoughts(answer_as_text(value)), in_tags)
    first, *finals = _FINAL_LABEL.split(text)
    texts = finals or [_NAMED_LABEL.sub("", first)]
    is_final = is_wrapped or any(mark.search(text.lower()) for mark in _FINAL_MARKS)
    is_untagged = in_tags and not is_final
    # Where the user has codes for the directions, any word of the prose could be one.
    may_have_prose = not is_untagged and not directions
    bare = (unwrapped(final, may_have_prose) for final in texts)
    words = _only(_counted_words(final, directions, of_blocks) for final in bare)
    if strays := [word for word in words if not is_move(word)]:
        has_moves, said = len(strays) < len(words), normalized(texts[-1])
        if words == ("-1",) or _NO_SOLUTION.fullmatch(_DECORATION.sub(" ", said).strip()):
            return None
        if is_untagged:
            raise MalformedMovesError(_UNTAGGED)
        if not has_moves and _denies_solution(said):
            return None
        raise MalformedMovesError(
            f"cannot read {excerpt(strays[0])} as a move such as B:D or r2c1:L"
        )
    outside = _named_words(rest, directions, of_blocks)
    if told := [word for word in outside if is_move(word)]:
        # A remark may mention the answer's moves. Alone, or after `next`, they are made again.
        are_more = len(told) == len(outside) or GOES_ON.search(rest.partition(told[0])[0].lower())
        if are_more or not set(told) <= set(words):
            raise MalformedMovesError("there are other moves outside the answer")
    return words


def _counted_words(text: str, directions: Directions | None, of_blocks: bool) -> Tokens:
    text, length = without_length(text)
    words = _named_words(text, directions, of_blocks)
    check_length(length, words)
    return words


def _named_words(text: str, directions: Directions | None, of_blocks: bool) -> Tokens:
    """The words, with each piece and its way as one, in the usual letters."""

    def joined(found: re.Match[str]) -> str:
        piece, way = filter(None, found.groups())
        return f"{piece}:{way}" if len(way) == 1 or directions else f"{piece}:{way[0].upper()}"

    if of_blocks and not directions:
        text = with_colons(text)
    text = _PIECE_AND_WAY.sub(joined, text)
    words = _NAMED_GAP.sub(" ", _FILLER.sub(" ", text)).split()
    if directions:
        return tuple(_with_usual_route(word, directions) for word in words)
    return tuple(words)


def _with_usual_route(word: str, directions: Directions) -> str:
    """`5:U` for `5:north`. A route keeps to the user's codes or to the usual letters."""
    piece, colon, route = word.partition(":")
    route = normalized(route)
    if not colon or route == directions.removed(route):
        return f"{piece}:{route[0].upper()}" if route in WAYS else word
    if directions.removed(route).strip():
        codes = ",".join(directions.codes)
        raise MalformedMovesError(f"{excerpt(route)} is none of the directions {codes}")
    return piece + ":" + "".join(way[0].upper() for way in directions.spelled(route).split())


def parse_distance(text: str) -> Tokens | None:
    """A number is marked within prose as a tile would be, but it may be a count, beside moves."""
    return _Reader("blank", None, wants_figure=True).read(answer_as_text(text))


def marked_text(answer: str, last_counts: bool = False) -> tuple[str, str]:
    """The text without its thoughts, or what it wraps as its answer. Then what follows that."""
    return _unwrap(_without_thoughts(normalized(answer)), last_counts)[:2]


def may_state_length(value: MovesLike, tiles: Tokens) -> bool:
    """Whether the first tile has a line to itself, and is also the number of the others."""
    stated = _LENGTH.match(answer_as_text(value))
    return bool(stated) and tiles[0] == str(len(tiles) - 1)


class _Marked(NamedTuple):
    """An answer, and its place in the text."""

    moves: Tokens | None
    start: int
    end: int


@dataclass(frozen=True)
class _Reader:
    """Finds the answer in a text, and sees that the rest holds no more of it."""

    convention: Convention
    directions: Directions | None
    blank: str = "0"
    wants_figure: bool = False  # a distance, and no moves

    def read(self, answer: str, in_tags: bool = False) -> Tokens | None:
        text, outside, is_wrapped = _unwrap(_without_thoughts(normalized(answer)), in_tags)
        moves = self._within(text, only_final=in_tags and not is_wrapped)
        if outside and not self.wants_figure:
            self._leftovers(moves).check_after(outside, is_final=True)
        return moves

    def _within(self, text: str, only_final: bool) -> Tokens | None:
        """The whole text as moves. Or else what it marks as its answer, or its claim of none."""
        try:
            return self._bare(text)
        except MalformedMovesError:
            for mark in _FINAL_MARKS if only_final else (*_FINAL_MARKS, *_OTHER_MARKS):
                places = [found.end() for found in mark.finditer(text)][-_MOST_MARKS:]
                if answers := list(self._marked(text, places)):
                    return self._accounted(text, _without_counts(answers), mark in _FINAL_MARKS)
            if only_final:
                raise MalformedMovesError(_UNTAGGED) from None
            if moves := self._tagged(text) or self._numbered(text):
                return moves
            if _denies_solution(text):
                return None
            raise

    def _accounted(self, text: str, answers: list[_Marked], is_final: bool) -> Tokens | None:
        """The one answer that is marked, perhaps more than once."""
        moves = _only(answer.moves for answer in answers)
        if self.wants_figure:
            return moves
        label = _label(text, answers[-1].start)
        if label.startswith("####"):  # or else it is one heading of several
            is_final = text.count("####") == 1
        leftovers = self._leftovers(moves)
        is_whole = is_final or "solution" in label
        if _PART.search(label):  # so not even the same moves may come before
            self._leftovers(None).check_before(text[: answers[-1].start])
        if len(answers) > 1 and not is_whole and len(moves or ()) == 1:
            raise MalformedMovesError("the same moves are marked twice, and may be made twice")
        # The working before a final answer is set aside, unless it is only moves.
        before = text[: answers[0].start].removesuffix(_label(text, answers[0].start))
        if not is_whole or (not is_final and self._reads(before)):
            leftovers.check_before(text[: answers[0].start])
            for earlier, later in pairwise(answers):
                leftovers.check_before(text[earlier.end : later.start])
        leftovers.check_after(text[answers[-1].end :], is_whole)
        return moves

    def _tagged(self, text: str) -> Tokens:
        """The moves that each stand in a tag, if any do."""
        tags = list(_STEP_TAG.finditer(text))
        steps = [_Marked(self._step(tag[2]), tag.start(), tag.end()) for tag in tags]
        return self._joined(_STEP_TAG.sub(lambda tag: " " * len(tag[0]), text), steps)

    def _numbered(self, text: str) -> Tokens:
        """The steps of a list, with any remarks between them. Not every list is of moves."""
        lists: list[list[re.Match[str]]] = []
        for item in ITEM.finditer(text):
            if int(item[1]) == 1:
                lists.append([])
            if lists:
                lists[-1].append(item)
        answers = []
        for items in lists[-_MOST_MARKS:]:
            steps = list(self._steps(text, items))
            if steps:
                moves = self._joined(text, steps, is_all=False)
                answers.append(_Marked(moves, steps[0].start, steps[-1].end))
        return (answers and self._accounted(text, answers, is_final=False)) or ()

    def _steps(self, text: str, items: list[re.Match[str]]) -> Iterator[_Marked]:
        """Every item, or none if the first is no move."""
        limits = [*(item.start() for item in items[1:]), len(text)]
        for number, (item, limit) in enumerate(zip(items, limits, strict=True), 1):
            body = text[item.end() : limit]
            body = body[: self._end_of_moves(body, 0, one_line=True)]
            if number == 1 and not self._reads(body):
                return
            if int(item[1]) != number:
                raise MalformedMovesError(f"step {item[1]} of the list follows step {number - 1}")
            step = self._step(body.strip() or text[item.end() : limit])
            yield _Marked(step, item.start(), item.end() + len(body) if body.strip() else limit)

    def _step(self, text: str) -> Tokens:
        with suppress(MalformedMovesError):
            if moves := self._bare(text):
                return moves
        raise MalformedMovesError(f"cannot read the step {excerpt(text.strip())} as moves")

    def _joined(self, text: str, steps: list[_Marked], is_all: bool = True) -> Tokens:
        """The moves of all the steps. With `is_all`, the text around them is checked too."""
        moves = tuple(move for step in steps for move in step.moves or ())
        if len({move[0].isdigit() for move in moves}) > 1:
            raise MalformedMovesError("some steps are directions, and some are numbers")
        for step, following in pairwise(steps):
            if remark := text[step.end : following.start].strip():
                self._leftovers(step.moves).check_after(remark, is_final=False)
        if steps and is_all:
            self._leftovers(moves).check_before(text[: steps[0].start])
            self._leftovers(moves).check_after(text[steps[-1].end :], is_final=False)
        return moves

    def _leftovers(self, moves: Tokens | None) -> Leftovers:
        return Leftovers(moves or (), self.directions)

    def _reads(self, text: str) -> bool:
        """Whether it is moves and nothing else."""
        with suppress(MalformedMovesError):
            return bool(self._bare(text))
        return False

    def _bare(self, text: str) -> Tokens | None:
        """The text is the answer alone, with a label or its length at most."""
        found = CAPTION.match(text)
        label = found[0] if found and not _SAYS_MORE.search(found[0]) else ""
        text = text[len(label) :] or text
        undecorated = _DECORATION.sub(" ", text).strip()
        is_code = self.directions and undecorated in self.directions.codes
        if not is_code and (undecorated == "-1" or _NO_SOLUTION.fullmatch(undecorated)):
            return None
        if self.wants_figure:
            return self._below_length(text) or self._list(text)
        moves = self._below_length(text)
        if not moves:
            moves = self._beside_length(text) or self._list(text)
            _check_no_figure(label, text)
        if label and moves:
            self._leftovers(moves).check_before(label.replace(":", "\n"))
        return moves

    def _list(self, text: str) -> Tokens:
        if not self.wants_figure and _COUNTED.search(text):
            raise MalformedMovesError(f"{excerpt(text.strip())} gives a length, but not its moves")
        return read_list(text, self.convention, self.directions)

    def _are_numbers(self, moves: Tokens) -> bool:
        """Whether they were written so, which a length or a cost is too."""
        return moves[0].isdigit() or bool(self.directions and self.directions.are_numbers)

    def _below_length(self, text: str) -> Tokens:
        """The moves, if the first line is their length. Otherwise none."""
        length = _LENGTH.match(text)
        if not length:
            return ()
        rest = text[length.end() :]
        try:
            moves = self._beside_length(rest) or self._list(rest)
        except MalformedMovesError:
            return ()
        if moves and not self._are_numbers(moves):
            return moves
        # Among tiles, the first number may be one too.
        may_be_move = len(rest.strip().splitlines()) == len(moves) and length[0].strip().isdigit()
        return moves if len(moves) == int(length[1]) and not may_be_move else ()

    def _beside_length(self, text: str) -> Tokens:
        """The moves, if their length is on their line. It must be right: it may be a run's."""
        stated = _COUNT_FIRST.match(text) or _COUNT_LAST.search(text, max(len(text) - 80, 0))
        if not stated:
            return ()
        moves = self._list(text[: stated.start()] + text[stated.end() :])
        length = int(next(filter(None, stated.groups())))
        tiles_moved = sum(1 if move[0].isdigit() else move_length(move) for move in moves)
        if moves and length not in (len(moves), tiles_moved):
            raise MalformedMovesError(f"the answer says {length} moves, and gives {len(moves)}")
        return moves

    def _marked(self, text: str, places: list[int]) -> Iterator[_Marked]:
        """The answer that follows each place, where one does."""
        read_to = 0
        for start in places:
            if start < read_to:
                continue
            end = read_to = self._end_of_moves(text, start)
            try:
                moves = self._bare(text[start:end])
                if moves and not self.wants_figure and not self._below_length(text[start:end]):
                    _check_no_figure(_label(text, start).rpartition(",")[2], text[start:end])
            except MalformedMovesError:
                continue
            if ITEM.search(text[start:end].lstrip()) and _goes_on_numbering(text, end):
                continue  # the list is not all read
            if moves is None or (moves and self.blank not in moves):  # with it, it is a board
                yield _Marked(moves, start, end)

    def _end_of_moves(self, text: str, start: int, one_line: bool = False) -> int:
        """The end of the longest run of lines or sentences from `start` that each read as moves."""
        end = start
        while (found := _PIECE.match(text, end)) and found.end() > end:
            piece = found[0]
            label = CAPTION.match(piece) if end > start else None
            if label and not ITEM.match(label[0].lstrip()):  # something else begins
                break
            try:
                moves = self._bare(ITEM.sub("", piece))
            except MalformedMovesError:
                break
            end = found.end()
            if piece.endswith(("]", "}")) or (one_line and moves):
                break
        return end


def _label(text: str, end: int) -> str:
    """The words that lead up to a place, within their line and sentence."""
    recent = text[max(end - 100, 0) : end]
    start = max(recent.rstrip().rfind(stop) for stop in "\n.!?")
    return recent[start + 1 :]


def _check_no_figure(label: str, text: str) -> None:
    """A lone number is a figure if its label says so, or if what follows is no column of tiles."""
    number = _LONE_NUMBER.match(text)
    if not label or not number:
        return
    is_on_its_line = "\n" not in number[0].rstrip()
    leads_others = is_on_its_line and _NO_COLUMN.search(text, number.end())
    if leads_others or _FIGURE.search(label):
        raise MalformedMovesError(f"the number after {excerpt(label.strip())} is no move")


def _goes_on_numbering(text: str, start: int) -> bool:
    item = ITEM.search(text, start)
    return item is not None and int(item[1]) != 1


def _without_counts(answers: list[_Marked]) -> list[_Marked]:
    """Numbers beside directions count them, and so does a lone number beside a list of tiles."""
    not_numbers = [answer for answer in answers if not "".join(answer.moves or ()).isdigit()]
    several = [answer for answer in answers if len(answer.moves or ()) > 1]
    return not_numbers or several or answers


def _denies_solution(text: str) -> bool:
    """Whether a sentence flatly claims that there is no solution, and nothing says otherwise."""
    claims = [sentence for sentence in _SENTENCE_END.split(text) if not _HEDGE.search(sentence)]
    if _SOME_MOVES.search(text) or any(map(_DENIAL.search, claims)):
        return False
    return any(map(_NO_SOLUTION.search, claims))


def _without_thoughts(text: str) -> str:
    """A thought may lack its opening tag, or be cut off before its closing one."""
    first, *rest = _THOUGHT.split(text)
    if not rest:
        return text
    tags, parts = rest[::2], rest[1::2]
    said = [part for tag, part in zip(tags, parts, strict=True) if tag.startswith("</")]
    starts_in_thought = tags[0].startswith("</")
    if not starts_in_thought:
        said.insert(0, first)
    answer = "\n".join(said)
    if not answer.strip():
        raise MalformedMovesError("no answer follows the thinking")
    return answer


def _unwrap(text: str, last_counts: bool = False) -> tuple[str, str, bool]:
    """What the text wraps as its answer, what follows that, and whether it wraps any."""
    after = ""
    every = list(_TAGS.finditer(text))
    tagged = [tags for tags in every if not _shows_form(tags)]
    if tagged:
        _require_whole(text, tagged)
        after = text[tagged[-1].end() :]
        text = _only(tags[1].strip() for tags in (tagged[-1:] if last_counts else tagged))
        if last_counts and _has_open_tag(after):
            raise MalformedMovesError("the last <answer> is not closed, and may be cut off")
    elif every:  # the instruction is quoted, and an answer could only follow it
        text = text[every[-1].end() :]
        if not _WORDS_FOLLOW.match(text):
            raise MalformedMovesError("the <answer> tags hold no moves")
    if boxed := list(_BOX.finditer(text)):
        _require_whole(text, boxed)
        after = text[boxed[-1].end() :] + "\n" + after
        text = _only(box[1].strip() for box in boxed)
    return text, after.strip(), bool(tagged or boxed)


def _shows_form(tags: re.Match[str]) -> bool:
    """Whether they are only spoken of, as when a reply repeats its instruction."""
    text, held = tags.string, tags[1]
    rest, placeholders = _PLACEHOLDER.subn("", held)
    if not rest.strip(" \n,`*[]"):
        return bool(placeholders or _CALLED_TAGS.match(text, tags.end()))
    if not _NO_SOLUTION.fullmatch(held.strip().lower()):
        return False
    ends_reply = not _WORDS_FOLLOW.match(text, tags.end())
    if ends_reply and not _TAGS.search(text, 0, tags.start()):
        return False
    return bool(_IF_BEFORE.search(_label(text, tags.start())) or _IF_AFTER.match(text, tags.end()))


def _has_open_tag(text: str) -> bool:
    opened = re.finditer("<answer>", _TAGS.sub("", text), re.IGNORECASE)
    return any(not _CALLED_TAGS.match(tag.string, tag.end()) for tag in opened)


def _require_whole(text: str, answers: list[re.Match[str]]) -> None:
    for earlier, later in pairwise(answers):
        between = text[earlier.end() : later.start()]
        differ = earlier[1].strip() != later[1].strip()
        # With no word between, the same moves twice are a repeat. One move may be made twice.
        is_repeat = not (differ or between.strip() or _ONE_MOVE.fullmatch(later[1]))
        adds = _AND_THEN.fullmatch(between) or (differ and _AS_WELL.fullmatch(between))
        if adds and not is_repeat:
            raise MalformedMovesError("the text marks its answer in several parts")


def _only(answers: Iterable[Answer]) -> Answer:
    first, *others = dict.fromkeys(answers)
    if others:
        raise MalformedMovesError(f"the text marks {len(others) + 1} different answers")
    return first


def _beside_other_keys(moves: str, answer: dict[Any, Any]) -> str:
    """As JSON, whose reader sees whether the other keys hold more of the answer."""
    written = answer["moves"] if isinstance(answer["moves"], list) else moves
    try:
        text = json.dumps(answer | {"moves": written}, ensure_ascii=False, default=str)
    except (TypeError, ValueError, RecursionError):
        raise MalformedMovesError("this dict cannot be read as moves") from None
    return answer_as_text(text)


def answer_as_text(value: object, may_be_list: bool = True) -> str:
    if isinstance(value, str):
        if len(value) > MAX_TEXT:
            raise MalformedMovesError("the answer is over 1 MB")
        return value
    if may_be_list and is_missing(value):
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e9:
        return str(value).removesuffix(".0")
    if hasattr(value, "tolist") and not isinstance(value, type):
        return answer_as_text(value.tolist(), may_be_list)
    if hasattr(value, "as_py") and not isinstance(value, type):  # a cell of an Arrow column
        return answer_as_text(value.as_py(), may_be_list)
    if isinstance(value, dict) and may_be_list:
        if value.get("solvable") is False:
            return answer_as_text(value.get("moves")) or "no solution"
        if "moves" in value:
            moves = answer_as_text(value["moves"])
            return _beside_other_keys(moves, value) if moves and len(value) > 1 else moves
    if isinstance(value, list | tuple) and may_be_list:
        return answer_as_text(" ".join([answer_as_text(item, may_be_list=False) for item in value]))
    raise MalformedMovesError(f"this {type(value).__name__} cannot be read as moves")
