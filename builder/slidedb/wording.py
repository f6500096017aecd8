"""Messages name keywords to Python users, and flags to shell users."""

import json
import shlex
from typing import Literal

Audience = Literal["python", "shell", "web"]

_FLAGS = {
    "convention": "--moves",
    "all_paths": "--all",
    "n": "-n",
    "form": "--as",
    "extras": "--with",
    "boards": "--file",
    "columns": "--column",
}
_audience: Audience = "python"


def speak_to(audience: Audience) -> None:
    """The command and the service each call this as they start."""
    global _audience
    _audience = audience


def is_shell() -> bool:
    return _audience != "python"


def option(keyword: str, value: object = None) -> str:
    """`--max-depth 20`, `max_depth=20`, or a URL's parameter. With no value, the name alone."""
    if _audience == "web":
        return f"{keyword}={'' if value is None else 'true' if value is True else value}"
    if _audience == "shell":
        flag = _FLAGS.get(keyword, f"--{keyword.replace('_', '-')}")
        return flag if value is None or value is True else f"{flag} {value}"
    return f"`{keyword}={'' if value is None else _literal(value)}`"


def column_option(role: str, name: str = "NAME") -> str:
    """`--column board=Puzzle` or `columns={"board": "Puzzle"}`."""
    if is_shell():
        return f"--column {shlex.quote(f'{role}={name}')}"
    return f"`columns={{{_literal(role)}: {_literal(name)}}}`"


def function(name: str) -> str:
    """`slidedb check` or `slidedb.check()`."""
    return f"`slidedb {name}`" if is_shell() else f"`slidedb.{name}()`"


def build_advice(line: str) -> str:
    """A `slidedb build` line, led for Python users by the call that does the same."""
    if is_shell():
        return line
    _, _, size, *words = shlex.split(line)
    arguments = [_literal(size)]
    for flag, text in zip(words[::2], [*words[1::2], ""], strict=False):  # --force comes last
        value = int(text) if flag == "--max-depth" else text or True
        arguments.append(f"{flag[2:].replace('-', '_')}={_literal(value)}")
    return f"slidedb.build({', '.join(arguments)}), or in a shell: {line}"


def _literal(value: object) -> str:
    return repr(value) if isinstance(value, int) else json.dumps(str(value), ensure_ascii=False)
