"""A function from a user's Python file."""

import inspect
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any

from slidedb.errors import InputError

Function = Callable[..., Any]

_MODULE = "_slidedb_heuristic"
_one_file_at_a_time = RLock()  # a file and its neighbours go into `sys.modules` and `sys.path`


def split_reference(text: str) -> tuple[str, str | None]:
    """The file of `FILE.py:FUNCTION`, and the function if one is named."""
    file, _, name = text.rpartition(":")
    return (file, name) if file and name.isidentifier() else (text, None)


@contextmanager
def function_in(file: str, name: str | None) -> Iterator[Function]:
    """With no name, the only function that the file defines, `main` and private ones aside."""
    with _one_file_at_a_time, _module_of(Path(file).expanduser()) as module:
        defined = vars(module)
        own = [n for n, value in defined.items() if getattr(value, "__module__", "") == _MODULE]
        if name is None:
            functions = [n for n in own if callable(defined[n]) and not inspect.isclass(defined[n])]
            public = [n for n in functions if n != "main" and n[0] != "_"] or functions
            if not public:
                raise InputError(f"{file} defines no function")
            if len(public) > 1:
                raise InputError(
                    f"{file} has the functions {', '.join(public)}: "
                    f"name one, as in {file}:{public[-1]}"
                )
            name = public[0]
        if not callable(function := defined.get(name)):
            raise InputError(f"{file} has no function {name}. It has: {', '.join(own) or 'none'}")
        yield function


def takes_goal(function: Function) -> bool:
    """Whether it needs two arguments."""
    with suppress(TypeError, ValueError):
        parameters = inspect.signature(function).parameters.values()
        positional = (p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD)
        return sum(p.default is p.empty for p in positional) == 2
    return False


def failure(what: str, error: BaseException) -> BaseException:
    if isinstance(error, SystemExit) and error.code == 128 + signal.SIGTERM:
        return error  # the command was told to stop, which is no fault of the heuristic
    frames = traceback.extract_tb(error.__traceback__)[1:]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    cause = ": ".join(filter(None, (type(error).__name__, str(error)[:500])))
    return InputError(f"{what}: {cause}{place}")


@contextmanager
def _module_of(path: Path) -> Iterator[ModuleType]:
    """The file, run afresh. As a script can, it may import the files beside it."""
    try:
        source, folder = path.read_bytes(), str(path.resolve().parent)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    loaded_before = set(sys.modules)
    module = sys.modules[_MODULE] = ModuleType(_MODULE)  # dataclasses look their module up
    module.__file__ = str(path.absolute())
    sys.path.insert(0, folder)
    try:
        try:
            exec(compile(source, path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise failure(f"cannot load {path}", error) from error
        yield module
    finally:
        # The next file may have a neighbour of the same name.
        for name in sys.modules.keys() - loaded_before:
            if name == _MODULE or _is_in(folder, name):
                del sys.modules[name]
        with suppress(ValueError):
            sys.path.remove(folder)


def _is_in(folder: str, module_name: str) -> bool:
    own = Path(folder, *module_name.split("."))
    file = getattr(sys.modules[module_name], "__file__", None)
    return file in (f"{own}.py", str(own / "__init__.py")) or (file is None and own.is_dir())
