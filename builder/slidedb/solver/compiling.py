"""The kernels as machine code, which numba compiles once and keeps in its own cache."""

import inspect
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

from slidedb.errors import MissingExtraError
from slidedb.runtime.memo import Memo
from slidedb.solver import kernels

# The kernels allocate nothing, and counting references to their arrays would slow each helper.
_OPTIONS = {"error_model": "numpy", "_nrt": False}

_compiled = Memo(4)


def require_numba() -> ModuleType:
    try:
        return import_module("numba")
    except ImportError as error:
        raise MissingExtraError("Solving without a dataset", "numba", "solver") from error


def compiled(kernel: Callable[..., int], *example: object) -> Callable[..., int]:
    """The kernel at native speed, for arguments like the example. Calls release the GIL."""
    numba = require_numba()
    native: Callable[..., int] = _compiled.get(kernel, lambda: _compile(numba, kernel, example))
    return native


def _compile(numba: ModuleType, kernel: Callable[..., int], example: tuple[object, ...]) -> Any:
    _compiled.get("helpers", _register_helpers)
    signature = tuple(map(numba.typeof, example))
    # NUMBA_DISABLE_JIT is for debugging other code. Uncompiled, the kernels overflow their bytes.
    with import_module("numba.core.compiler_lock").global_compiler_lock:
        disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
        try:
            return numba.njit(signature, cache=True, nogil=True, **_OPTIONS)(kernel)
        except Exception:  # a cache that is unwritable, full or damaged must not stop a solve
            return numba.njit(signature, nogil=True, **_OPTIONS)(kernel)
        finally:
            numba.config.DISABLE_JIT = disabled


def _register_helpers() -> None:
    register = import_module("numba.extending").register_jitable(forceinline=True, **_OPTIONS)
    for name, helper in inspect.getmembers(kernels, inspect.isfunction):
        if name.startswith("_"):
            register(helper)
