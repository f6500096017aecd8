"""Kernels as machine code: numba compiles them once, and later runs load them without it.

Importing numba and loading from its own cache takes several times as long as an easy search.
That cache also misses edits in other files, and raises where no folder is writable.
"""

import ctypes
import hashlib
import inspect
import threading
from collections.abc import Callable
from functools import cache as memoize
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar, cast, get_args

import numpy as np

from slidedb.errors import MissingExtraError
from slidedb.solver import cache_folder as cache

Kernel = TypeVar("Kernel", bound=Callable[..., int])

_SYMBOL = "slidedb_kernel"
_lock = threading.Lock()
_code_owners: list[object] = []  # machine code is freed with the object that loaded it


def compiled(kernel: Kernel) -> Kernel:
    """The kernel at native speed. Calls release the GIL."""
    with _lock:
        return cast(Kernel, _bind(kernel))


def prepare(*kernels: Callable[..., int]) -> None:
    """Compile or load the kernels now, or raise MissingExtraError."""
    try:
        if find_spec("numba") is None:
            raise ModuleNotFoundError("No module named 'numba'")
        for kernel in kernels:
            compiled(kernel)
    except ImportError as error:
        raise MissingExtraError("Solving without a dataset", "numba", "solver") from error


@memoize
def _bind(kernel: Callable[..., int]) -> Callable[..., int]:
    parameters = [
        np.ctypeslib.ndpointer(element, flags="C_CONTIGUOUS") if element else ctypes.c_int64
        for element in _element_types(kernel)
    ]
    return ctypes.CFUNCTYPE(ctypes.c_int64, *parameters)(_address(kernel))


def _element_types(kernel: Callable[..., int]) -> list[Any]:
    """For each parameter, the scalar type of its array, or None for an integer."""
    hints = [parameter.annotation for parameter in inspect.signature(kernel).parameters.values()]
    return [None if hint is int else get_args(hint)[1] for hint in hints]


def _address(kernel: Callable[..., int]) -> int:
    llvm = import_module("llvmlite.binding")
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, cpu = llvm.get_process_triple(), llvm.get_host_cpu_name()
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every platform
        features = ""
    target = llvm.Target.from_triple(triple)
    # MCJIT needs the relocation models that numba picks for it.
    relocation = {"x86": "static", "ppc": "pic"}.get(target.name[:3], "default")
    machine = target.create_target_machine(cpu, features, 3, relocation, jit=True)

    sources = [inspect.getsource(inspect.getmodule(part) or part) for part in (kernel, _address)]
    recipe = repr((sources, llvm.llvm_version_info, triple, cpu, features))
    name = f"{kernel.__name__}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.kernel"
    code = cache.load(name)
    if code is None:
        callback = _compile(kernel)
        code = _standalone(callback, machine)
        if code is None:
            _code_owners.append(callback)
            return int(callback.address)
        cache.store(name, code)

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(bytes(code)))
    engine.finalize_object()
    _code_owners.append(engine)
    return int(engine.get_function_address(_SYMBOL))


def _compile(kernel: Callable[..., int]) -> Any:
    import numba

    parameters = [
        numba.types.CPointer(numba.from_dtype(element)) if element else numba.int64
        for element in _element_types(kernel)
    ]
    return numba.cfunc(numba.int64(*parameters), error_model="numpy")(kernel)


def _standalone(callback: Any, machine: Any) -> memoryview | None:
    """The callback as an object file, or None if it cannot be parted from numba's runtime."""
    llvm = import_module("llvmlite.binding")
    if not hasattr(llvm, "create_pass_builder"):  # before numba 0.61
        return None
    module = llvm.parse_assembly(callback.inspect_llvm())
    for function in module.functions:
        if function.name == callback.native_name:
            function.name = _SYMBOL
        elif not function.is_declaration:
            function.linkage = "internal"
    # LLVM can now see that the kernel never raises, and drops the code that would report it.
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(3))
    passes.getModulePassManager().run(module, passes)
    symbols = [*module.functions, *module.global_variables]
    if any(symbol.is_declaration and not symbol.name.startswith("llvm.") for symbol in symbols):
        return None
    return memoryview(machine.emit_object(module))
