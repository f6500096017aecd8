"""Messages that name keywords to Python users, flags to shell users, and parameters to the web.

Where a message names an option, add the pieces: `"pass " + option("size")`. The sum reads as Python
would have it and keeps the option as data, so that whoever shows it can word it again. An f-string
would keep only the Python words.

A *player* has only the controls of the page. Advice that is of no use there is worded `online`.
"""

import json
import shlex
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, Self

Audience = Literal["python", "shell", "web", "player"]

_FLAGS = {
    "convention": "--moves",
    "all_paths": "--all",
    "n": "-n",
    "form": "--as",
    "extras": "--with",
    "boards": "--file",
    "columns": "--column",
}

_PARAMETERS = {"convention": "moves"}


class Term(ABC):
    """Something that each audience has its own words for."""

    @abstractmethod
    def worded(self, audience: Audience) -> str: ...


class Message(str):
    """Text in Python's words, which remembers the terms that it was made from."""

    parts: tuple[str | Term, ...]

    def __new__(cls, *parts: str | Term) -> Self:
        message = super().__new__(cls, "".join(worded(part, "python") for part in parts))
        message.parts = parts
        return message

    def __getnewargs__(self) -> tuple[str | Term, ...]:  # type: ignore[override]
        return self.parts

    def __add__(self, other: str) -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)


def worded(text: str | Term, audience: Audience) -> str:
    """Any text, in the words of this audience."""
    if isinstance(text, Message):
        return "".join(worded(part, audience) for part in text.parts)
    return text.worded(audience) if isinstance(text, Term) else text


def option(keyword: str, value: object = None) -> Message:
    """`--max-depth 20`, `max_depth=20`, or a URL's parameter. With no value, the name alone."""
    return Message(_Option(keyword, value))


def column_option(role: str, name: str = "NAME") -> Message:
    """`--column board=Puzzle` or `columns={"board": "Puzzle"}`."""
    return either(
        python=f"`columns={{{_literal(role)}: {_literal(name)}}}`",
        shell=f"--column {shlex.quote(f'{role}={name}')}",
    )


def function(name: str) -> Message:
    """`slidedb check` or `slidedb.check()`."""
    return either(python=f"`slidedb.{name}()`", shell=f"`slidedb {name}`")


def either(*, python: str, shell: str) -> Message:
    """Words that differ between the two. The web gets the shell's."""
    return Message(_Either(python, shell))


def online(text: str, *, web: str | None = None, player: str) -> Message:
    """The text, with other words for a player, and if need be for a caller of the service."""
    return Message(_Online(text, text if web is None else web, player))


def offline(text: str) -> Message:
    """Words that are of use only in Python or a shell."""
    return online(text, web="", player="")


def ask_for_rules(rules: str) -> Message:
    return online("pass " + option("rules", rules), player=f'choose {rules} in the "Rules" list')


def ask_for_goal() -> Message:
    return online("pass a picture as the " + option("goal"), player='draw a goal in the "Goal" box')


@dataclass(frozen=True)
class BuildCommand(Term):
    """The way to build a dataset. It prints as a shell line, and Python users also get the call."""

    size: str
    options: tuple[tuple[str, str | int], ...] = ()  # keywords and their values

    def __str__(self) -> str:
        words = ["slidedb", "build", self.size]
        for keyword, value in self.options:
            words.append(_flag(keyword))
            if value is not True:
                words.append(str(value))
        return shlex.join(words)

    def worded(self, audience: Audience) -> str:
        if audience != "python":
            return str(self)
        keywords = (f"{keyword}={_literal(value)}" for keyword, value in self.options)
        arguments = ", ".join([_literal(self.size), *keywords])
        return f"slidedb.build({arguments}), or in a shell: {self}"


@dataclass(frozen=True)
class _Option(Term):
    keyword: str
    value: object

    def worded(self, audience: Audience) -> str:
        keyword, value = self.keyword, self.value
        if audience == "shell":
            is_bare = value is None or value is True
            return _flag(keyword) if is_bare else f"{_flag(keyword)} {value}"
        if audience == "python":
            return f"`{keyword}={'' if value is None else _literal(value)}`"
        shown = "true" if value is True else "" if value is None else value
        return f"{_PARAMETERS.get(keyword, keyword)}={shown}"


@dataclass(frozen=True)
class _Either(Term):
    python: str
    shell: str

    def worded(self, audience: Audience) -> str:
        return self.python if audience == "python" else self.shell


@dataclass(frozen=True)
class _Online(Term):
    text: str
    web: str
    player: str

    def worded(self, audience: Audience) -> str:
        return worded({"web": self.web, "player": self.player}.get(audience, self.text), audience)


def _flag(keyword: str) -> str:
    return _FLAGS.get(keyword, f"--{keyword.replace('_', '-')}")


def _literal(value: object) -> str:
    return repr(value) if isinstance(value, int) else json.dumps(str(value), ensure_ascii=False)
