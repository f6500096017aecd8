"""Which column holds the answers to grade, where `moves` may be a sample's own key."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache

from slidedb.errors import InputError
from slidedb.notation.values import to_text
from slidedb.records.column_types import as_values
from slidedb.records.read.entries import Entries
from slidedb.records.read.reading import Reading, listing, note, role_of
from slidedb.wording import column_option

_MODELS_OWN = ("reply", "response", "completion")
_REPLIES = (*_MODELS_OWN, "output", "answer")
_LIKE_A_REPLY = re.compile("|".join([*_REPLIES, "replies", "generat", "predict"]))
_SAMPLE = 300  # rows, which show what a column holds


def with_replies_as_moves(batches: Iterable[Entries], reading: Reading) -> Iterator[Entries]:
    """The entries, as if the column of replies had been named. The key is never graded silently."""
    is_settled, chosen = "moves" in reading.columns, None
    note_once = cache(note)
    for entries in batches:
        if not is_settled:
            chosen = _replies(entries, note_once)
            is_settled = chosen is not None
        yield _renamed(entries, chosen) if chosen else entries


def _replies(entries: Entries, note_once: Callable[[str], None]) -> str | None:
    """The column to grade in place of `moves`, if any."""
    names = {role_of(name): name for name in entries.others}
    named = [name for role, name in names.items() if role in _REPLIES]
    if not (_was_put_to_a_model(entries, names) and _lacks_answers_in_moves(entries, names)):
        if named and "moves" in names:
            note_once("the column moves is graded. For the other, pass " + _choice(named))
        return None
    if len(named) == 1:
        if "moves" in names:
            note_once(f"the column {listing(named)} is graded, since moves holds the key")
        return named[0]
    suspects = named or [name for name in entries.others if _may_hold_replies(entries, name)]
    if suspects and "moves" in names:
        raise InputError(
            f"the column moves holds the key, and the replies may be in {listing(suspects)}: pass "
            + _choice(suspects)
        )
    if "moves" in names and entries.has_our_prompts:
        note_once(
            "the column moves holds the key. To grade replies, pass " + column_option("moves")
        )
    return None


def _choice(names: list[str]) -> str:
    return column_option("moves", names[0])


def _was_put_to_a_model(entries: Entries, names: dict[str, str]) -> bool:
    """Without such a sign, what looks like a key may be answers that are all optimal."""
    if entries.has_our_prompts:
        return True
    if "reachable" not in names or "convention" not in entries.settings:  # as a sample has
        return False
    has_tags = any(_has_tags(entries, name) for name in entries.others)
    return has_tags or bool(names.keys() & _MODELS_OWN)


def _lacks_answers_in_moves(entries: Entries, names: dict[str, str]) -> bool:
    """A key is known by its lengths, which are the distances. Answers put in its place are not."""
    if not names.keys() >= {"moves", "distance"}:
        return entries.has_our_prompts and not _has_tags(entries, names.get("moves"))
    pairs = zip(_texts(entries, names["moves"]), _texts(entries, names["distance"]), strict=True)
    return all(_is_key(*pair) for pair in pairs)


def _is_key(moves: str, distance: str) -> bool:
    """An unreachable board has neither, which a data frame may write as NaN."""
    if distance[:1].isdigit():
        return str(len(_words(moves))) == distance.removesuffix(".0")
    return not _words(moves)


def _words(moves: str) -> list[str]:
    return [word for word in moves.split() if word.lower() not in ("nan", "na", "null", "none")]


def _may_hold_replies(entries: Entries, name: str) -> bool:
    if "prompt" in role_of(name):
        return False
    return bool(_LIKE_A_REPLY.search(role_of(name))) or _has_tags(entries, name)


def _has_tags(entries: Entries, name: str | None) -> bool:
    return name is not None and any("<answer>" in text for text in _texts(entries, name))


def _texts(entries: Entries, name: str) -> list[str]:
    return list(map(to_text, as_values(entries.others[name][:_SAMPLE])))


def _renamed(entries: Entries, replies: str) -> Entries:
    """A row that lacks the column gets a null answer, and never its key."""
    columns = dict(entries.others)
    if role_of(replies) not in map(role_of, columns):
        columns[replies] = [None] * len(entries.lines)
    names = Reading(columns={"moves": role_of(replies)}).renamed(list(columns))
    absent = {name: rows for name, rows in entries.absent.items() if role_of(name) != "moves"}
    return replace(entries, others=dict(zip(names, columns.values(), strict=True)), absent=absent)
