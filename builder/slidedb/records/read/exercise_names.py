"""Which exercise a column's header means, as teachers and form tools write it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from slidedb.errors import InputError
from slidedb.notation.board_text import excerpt
from slidedb.notation.values import is_missing, to_text
from slidedb.records.read.reading import listing

_WORD = (
    "(?:exercise|question|problem|puzzle|board|task|answer|response|item|number"
    "|aufgabe|frage|exercice|ejercicio|pregunta|ex|no|nr|q)"
)
# `Exercise `, `Ex. `, `#`, or `Q` just before a digit.
_PREFIX = re.compile(rf"(?:{_WORD}(?:[ ._:#-]++|(?=\d))|# ?)++")
# What ends the label in `1. Solve this board`, `1.Solve`, `A3: solve it` and `1 (easy)`.
_END_OF_LABEL = re.compile(r"[.):] |(?<=\d)[.):](?=[^\W\d])| [-\u2013\u2014] | (?=[(\[])")
# A column about an answer: `Q1 score`, or `1. Solve this board [Feedback]`.
_ABOUT = r"(?:score|points?|marks?|grade|feedback|comments?|notes?|time)"
_ABOUT_ANSWER = re.compile(rf"\S++(?: -)? [(\[]?{_ABOUT}[)\]]?|.*\[{_ABOUT}\]")
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(?:[.,]0++)?")
_NUMBERED = re.compile(r"\d[\d.]*+[a-z]?")
_LONGEST_HEADER = 2000  # of which the start is enough


def label_text(value: object) -> str:
    """An id or a header as text. A data frame may have made 1.0 of 1."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if is_missing(value) else to_text(value).strip()


class ExerciseNames:
    """The ids of the exercises, in order, and looser forms of them."""

    def __init__(self, ids: Sequence[str]) -> None:
        self.ids = list(ids)
        self._exact = {name: [place] for place, name in enumerate(ids)}
        self._folded: dict[str, list[int]] = defaultdict(list)
        self._bare: dict[str, list[int]] = defaultdict(list)
        for place, name in enumerate(ids):
            self._folded[_folded(name)].append(place)
            self._bare[_bare(_folded(name))].append(place)
        self._shapes = {_shape(name) for name in self._bare if re.search(r"\d", name)}

    def meant_by(self, header: str) -> list[int]:
        """The places of the exercises that it may mean. The closest form settles it."""
        header = header.strip()
        if not header:
            return []
        if found := self._exact.get(header) or self._folded.get(_folded(header)):
            return found
        return next((self._bare[label] for label in _labels(header) if label in self._bare), [])

    def resembles_one(self, header: str) -> bool:
        """Whether it is written like an exercise's, as `Q31` is."""
        labels = _labels(header)
        return any(_NUMBERED.fullmatch(label) or _shape(label) in self._shapes for label in labels)

    def columns_among(self, headers: Sequence[str]) -> dict[int, int]:
        """By the place of each exercise that has a column, that of its column."""
        column_of: dict[int, int] = {}
        for column, header in enumerate(headers):
            places = self.meant_by(header)
            if len(places) > 1:
                meant = listing([self.ids[place] for place in places])
                raise InputError(
                    f"the column {excerpt(header)} could be any of the exercises {meant}: "
                    "name it by the exact id"
                )
            if places and column_of.setdefault(places[0], column) != column:
                both = f"{excerpt(headers[column_of[places[0]]])} and {excerpt(header)}"
                raise InputError(
                    f"the columns {both} could both be exercise {excerpt(self.ids[places[0]])}: "
                    "rename one"
                )
        return column_of


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text[:_LONGEST_HEADER]).casefold().split())


def _unprefixed(text: str) -> str:
    prefix = _PREFIX.match(text)
    return text[prefix.end() :] if prefix else text


def _bare(text: str) -> str:
    """`1` for `q1`, `ex. 01`, `1.0`, `(1)` and `1.`."""
    label = _unprefixed(text).strip("().: ") or text
    number = _WHOLE_NUMBER.fullmatch(label)
    return number[1] if number else label


def _labels(header: str) -> list[str]:
    """What may be an id: the whole header, or else its start."""
    text = _folded(header)
    rest = _unprefixed(text)
    if _ABOUT_ANSWER.fullmatch(rest):
        return [_bare(text)]
    starts = [_END_OF_LABEL.split(rest, maxsplit=1)[0]]
    if rest != text:  # after `Exercise`, a space is enough to end it
        starts.append(rest.partition(" ")[0])
    return [_bare(text), *map(_bare, starts)]


def _shape(label: str) -> str:
    """The same for `a3` and `b12`."""
    return re.sub(r"\d+", "0", re.sub(r"^[a-z](?=\d)", "a", label))
