"""What is left of an answer once its moves are read. It must hold nothing that could be another.

Nothing here reads a move. It only refuses, so that a part is never graded as the whole.
"""

import re
from collections import Counter
from dataclasses import dataclass

from slidedb.errors import MalformedMovesError
from slidedb.notation.board_text import excerpt
from slidedb.notation.directions import Directions
from slidedb.notation.move_text import ITEM, Tokens
from slidedb.puzzle.one_blank import move_length, opposite

_WAY = "(?:up|down|left|right)"
# Where the word for a direction means something else.
_IDIOM = re.compile(
    r"\b(?:(?:top|bottom|upper|lower|middle|center|centre|far)[ -](?:left|right)"
    r"|(?:left|right)(?:[ -]to[ -](?:left|right)|[ -](?:most|hand)| of)"
    r"|(?:left|right) (?:place|position|spot|order|answer|solution|column|corner|side|edge|track)s?"
    r"|(?<!move )(?<!step )(?<!one )(?:is|are|that's|it's|looks|seems|all) (?:left|right)"
    r"|(?:no (?:more )?\w+|nothing|\w+ moves) left(?= *+(?:$|[.,!)]|to\b))"
    r"|(?:set|sum|end|line|add|wrap|give|free|open|come)(?:s|d|ed)? up"
    r"|(?:break|write|narrow) (?:it |this )?down"
    rf"|[udlr]['\"`*]* ?(?:=|means|is|for|stands for) ?['\"`*]*(?:(?:mov|blank)\w* )*{_WAY}"
    r"|right(?=[.,!] (?:let|so|ok|okay|here)\b)|u/d/l/r|up/down/left/right)\b"
    r"|\((?:u, ?d, ?l, ?r|up, down, left, right)\)",
    re.MULTILINE,
)
_ARROWS = str.maketrans({"↑": " up ", "↓": " down ", "←": " left "})
# `up`, `right twice`, `rrd`, `r2`, `7l`.
_DIRECTION = re.compile(
    rf"(?<![a-z])(?<![a-z]')(?:({_WAY})(?:wards?)?( twice| ?x ?2)?"
    r"|(?!(?:dull|lull|url)\b)([udlr][udlr0-9]*+))(?![a-z])"
)
_LETTER = re.compile(r"([udlr])([1-9]?)")
_NAMED_TILE = re.compile(
    r"(?<!after )\b(?:move|slide|push|shift|play|then)(?: the)?(?: tile)? ([0-9]++)(?! moves)"
)
_NUMBER = re.compile(r"[0-9]++")
_WORD = re.compile(r"[^\W\d_]++")
_TAG = re.compile(r"</?[a-z]++(?: [^<>]{0,80}+)?>")
_WORDLESS = re.compile(r"[^a-z]{7,}+")
_SENTENCE_END = re.compile(r"\n|(?<=[.!?;])\s")

# Words which say that more is to come.
GOES_ON = re.compile(
    r"\b(?:then|next|also|finally|lastly|last|afterwards?|after that|followed|plus|again|more"
    r"|another|extra|additional|further|remaining|rest|continu\w+|wait|actually|oops|forgot"
    r"|final (?:move|step)|finish (?:with|by))\b"
)
# Words that may stand among moves, and say nothing else.
_FILLER = re.compile(
    GOES_ON.pattern + r"|\b(?:first|now|and|so|but|i|we|you|ll|will|must|should|just|do|by|to|the"
    r"|it|one|once|move|moves|step|slide|go|push|shift|play|tiles?|blank|empty|space|gap|finish)\b"
)
_ORDINALS = ("second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NTH_MOVE = re.compile(
    rf"\b(?:({'|'.join(_ORDINALS)})|([0-9]{{1,6}})(?:st|nd|rd|th)) (?:move|step)\b"
)
_COMMAND = re.compile(r"\W*+(?:(?:and|now|i|we|you)\W++)*(?:move|slide|go|push|shift)\b")
_POINTS_BACK = re.compile(r"\W*+(?:this|these|that|which|each|here|note|where)\b")
_OPTIONS = re.compile(r"\b(?:possible|legal|valid|available|allowed|options?|try|trying)\b")
_TILE_LABEL = re.compile(r"\b(?:moves|path|tiles|solution|answer)\W*+$")


@dataclass(frozen=True)
class _Sentence:
    """One that mentions moves: as letters, with one for each tile moved, or else as numbers."""

    text: str
    moves: list[str]
    lead: str  # the words before the first of them
    is_run: bool  # whether it says nothing else, after a label at most

    @property
    def goes_on(self) -> bool:
        """Whether its moves come on top of those before, even if they are the same."""
        is_introduced = ":" in self.lead or "(" in self.lead or "first" in self.lead
        is_repeat = len(self.moves) == 1 and GOES_ON.search(self.text)
        return bool(GOES_ON.search(self.lead) or is_repeat or (self.is_run and not is_introduced))

    @property
    def distinct_moves(self) -> list[str]:
        """Just one, where it tells of one move twice: `right, so that 7 goes left`."""
        first = self.moves[0]
        is_one = set(self.moves) <= {first, opposite(first)} and not self.is_run
        is_one &= not GOES_ON.search(self.text, len(self.lead))
        return [first] if is_one else self.moves

    @property
    def place(self) -> int:
        """3 if it tells of `the third move`, and 0 if it names no place."""
        found = _NTH_MOVE.search(self.text)
        if not found:
            return 0
        return int(found[2]) if found[2] else _ORDINALS.index(found[1]) + 2

    @property
    def points_back(self) -> bool:
        return bool(_POINTS_BACK.match(self.text))

    @property
    def gives_moves(self) -> bool:
        """Whether it tells of moves to make, where other sentences may describe or weigh them."""
        if _OPTIONS.search(self.lead):
            return False
        return self.is_run or self.goes_on or bool(_COMMAND.match(self.text))


@dataclass(frozen=True)
class Leftovers:
    """The checks of the text around some moves, which raise `MalformedMovesError`."""

    moves: Tokens
    directions: Directions | None

    def check_before(self, text: str) -> None:
        """Working may weigh moves, but a run of them must lead up to these."""
        sentences = self._sentences(text)
        runs = [sentence for sentence in sentences if sentence.is_run and sentence.gives_moves]
        if runs and not any(map(self._are_restated, (runs, runs[-1:], sentences))):
            raise _left_over(runs[0])

    def check_after(self, text: str, is_final: bool) -> None:
        """A remark may restate the moves or describe them. After a final answer it may digress."""
        sentences = self._sentences(text)
        length = sum(len(_units(move)) for move in self.moves) if sentences else 0
        for sentence in sentences:
            if is_final and sentence.place > length:
                raise _left_over(sentence)
        suspects = [
            one for one in sentences if one.gives_moves or not (is_final or one.points_back)
        ]
        if not suspects:
            return
        if suspects[0].goes_on and suspects[0] is sentences[0]:
            raise _left_over(suspects[0])
        restated_alone = not suspects[0].goes_on and self._are_restated(suspects)
        if not restated_alone and not self._are_restated(sentences):
            raise _left_over(suspects[0])

    def _are_restated(self, sentences: list[_Sentence]) -> bool:
        """Whether they mention just these moves, by the way of the blank or of the tile."""
        read = [unit for move in self.moves for unit in _units(move)]
        every = [move for sentence in sentences for move in sentence.moves]
        distinct = [move for sentence in sentences for move in sentence.distinct_moves]
        for said in (every, distinct):
            if len(said) == len(read) and said[0].isdigit() != read[0].isdigit():
                return not sentences[0].goes_on  # only the board could compare them
            if read in (said, list(map(opposite, said))):
                return True
        return False

    def _sentences(self, text: str) -> list[_Sentence]:
        text = ITEM.sub(lambda item: "first " if item[1] == "1" else "next ", text)
        text = _TAG.sub("\n", text)
        text = _WORDLESS.sub(lambda found: _without_boards(found[0]), text)
        if self.directions and not self.directions.are_numbers:
            text = self.directions.spelled(text)
        text = _IDIOM.sub(" such ", text).translate(_ARROWS)
        pieces = filter(None, _SENTENCE_END.split(text))
        return list(filter(None, map(self._sentence, pieces)))

    def _sentence(self, text: str) -> _Sentence | None:
        label, _, body = text.rpartition(":")
        said = _DIRECTION.sub(" ", body if body.strip(" *") else label)
        is_run = not _WORD.search(_FILLER.sub(" ", said))
        if found := list(_DIRECTION.finditer(text)):
            moves = [letter for mention in found for letter in _letters(mention)]
            return _Sentence(text, moves, text[: found[0].start()], is_run)
        if is_run and "→" in body and not _NUMBER.search(body):
            return _Sentence(text, ["R"] * body.count("→"), text[: text.index("→")], is_run)
        tiles = _NAMED_TILE.findall(body)
        if is_run and self._may_be_tiles(label, body):
            tiles = _NUMBER.findall(body)
        return _Sentence(text, tiles, text[: text.index(tiles[0])], is_run) if tiles else None

    def _may_be_tiles(self, label: str, body: str) -> bool:
        """Whether some numbers with no words among them are more than a count or a figure."""
        numbers = _NUMBER.findall(body)
        by_number = bool(self.moves) and self.moves[0].isdigit()
        by_number |= bool(self.directions and self.directions.are_numbers)
        if GOES_ON.search(label):
            return True
        if label:
            return (
                (by_number or not self.moves)
                and len(numbers) > 1
                and bool(_TILE_LABEL.search(label))
            )
        is_count = "moves" in body or "step" in body
        is_length = not by_number and numbers == [str(len(self.moves))]
        return len(numbers) > 1 or not (is_count or is_length)


def _without_boards(text: str) -> str:
    """A stretch with no letters. A number may end the words in front of the boards."""
    for start in (0, text.find(":") + 1, text.find("\n") + 1):
        tiles = Counter(_NUMBER.findall(text[start:]))
        has_blank = bool(tiles.pop("0", 0)) or "_" in text
        is_each_tile = tiles.keys() == set(map(str, range(1, len(tiles) + 1)))
        if is_each_tile and len(set(tiles.values())) == 1 and len(tiles) >= (3 if has_blank else 5):
            return text[:start] + " board\n"
    return re.sub(r"\b[0-9]{6,}+\b", lambda key: "board" if "0" in key[0] else key[0], text)


def _letters(mention: re.Match[str]) -> list[str]:
    word, twice, letters = mention.groups()
    if word:
        return [word[0].upper()] * (2 if twice else 1)
    runs = _LETTER.findall(letters)
    return [letter.upper() for letter, count in runs for _ in range(int(count or 1))]


def _units(move: str) -> list[str]:
    """A token as a sentence would mention it."""
    if move.isdigit():
        return [move]
    if move[0].isdigit():
        return [move[-1]]
    return [move[0]] * min(move_length(move), 9)


def _left_over(sentence: _Sentence) -> MalformedMovesError:
    shown = excerpt(" ".join(sentence.text.split()))
    return MalformedMovesError(f"{shown} may hold more moves than those that could be read")
