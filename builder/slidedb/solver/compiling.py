"""Kernels as machine code, which numba compiles once and keeps in its own cache.

A kernel is plain Python that allocates nothing, and calls only what is marked `inlined`.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from slidedb.errors import MissingExtraError
from slidedb.runtime.atomic import atomic_write
from slidedb.runtime.memo import Memo

# The kernels allocate nothing, and counting references to their arrays would slow each helper.
_OPTIONS = {"error_model": "numpy", "_nrt": False}

Helper = TypeVar("Helper", bound=Callable[..., Any])

_compiled = Memo(64)
_unregistered: list[Callable[..., Any]] = []


def inlined(helper: Helper) -> Helper:
    """Kernels may call it. It is only noted, since importing numba takes long."""
    _unregistered.append(helper)
    return helper


def require_numba() -> ModuleType:
    try:
        return import_module("numba")
    except ImportError as error:
        raise MissingExtraError("Solving without a dataset", "numba", "solver") from error


def compiled(kernel: Callable[..., int], *example: object) -> Callable[..., int]:
    """The kernel at native speed, for arguments like the example. Calls release the GIL."""
    native: Callable[..., int] = _compiled.get(kernel, lambda: _compile(kernel, example))
    return native


def _compile(kernel: Callable[..., int], example: tuple[object, ...]) -> Any:
    numba = require_numba()
    signature = tuple(map(numba.typeof, example))
    # NUMBA_DISABLE_JIT is for debugging other code. Uncompiled, the kernels overflow their bytes.
    with import_module("numba.core.compiler_lock").global_compiler_lock:
        _register_helpers()
        disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
        try:
            return _compile_with_cache(numba, kernel, signature)
        except Exception:  # a cache that is unwritable or full must not stop a solve
            return numba.njit(signature, nogil=True, **_OPTIONS)(kernel)
        finally:
            numba.config.DISABLE_JIT = disabled


def _compile_with_cache(
    numba: ModuleType, kernel: Callable[..., int], signature: tuple[object, ...]
) -> Any:
    native = numba.njit(cache=True, nogil=True, **_OPTIONS)(kernel)  # which loads nothing yet
    cache = _CachedKernel(Path(native.stats.cache_path), kernel)
    cache.drop_if_changed()
    native.compile(signature)
    native.disable_compile()
    if native.stats.cache_misses:
        cache.record()
    return native


class _CachedKernel:
    """numba's files for a kernel. It runs them unchecked, so we keep a checksum beside them."""

    def __init__(self, folder: Path, kernel: Callable[..., int]) -> None:
        name = f"{kernel.__module__.rpartition('.')[2]}.{kernel.__name__}"
        self._folder = folder
        self._pattern = f"{name}-*.nb[ic]"  # the index, and the code
        self._checksum_file = folder / f"{name}.sha256"

    def drop_if_changed(self) -> None:
        """numba then compiles the kernel and stores it again."""
        with suppress(OSError):
            if self._checksum_file.read_bytes() == self._checksum():
                return
        for path in self._folder.glob(self._pattern):
            path.unlink(missing_ok=True)

    def record(self) -> None:
        with suppress(OSError), atomic_write(self._checksum_file) as file:
            file.write(self._checksum())

    def _checksum(self) -> bytes:
        """It covers our source too, as numba misses an edit to a helper in another file."""
        digest = hashlib.sha256()
        sources = Path(__file__).parent.glob("*.py")
        for path in sorted([*sources, *self._folder.glob(self._pattern)]):
            digest.update(path.name.encode())
            digest.update(path.read_bytes())
        return digest.hexdigest().encode()


def _register_helpers() -> None:
    register = import_module("numba.extending").register_jitable(forceinline=True, **_OPTIONS)
    while _unregistered:
        register(_unregistered.pop())
