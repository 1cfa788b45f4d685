"""How the kernel is compiled and cached.

A first run waits for the compiler, so this reaches into numba to spare it work that changes nothing in the result.
"""

import gc
import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import types
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typing.templates import infer_global

Function = TypeVar("Function", bound=Callable[..., Any])

# The kernel allocates nothing, so it does without reference counts, which are slow both to compile and to run.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
    "no_rewrites": True,
    "no_cfunc_wrapper": True,
}


def compiled(function: Function) -> Function:
    """A function that only other compiled functions call. It is inlined, as a tuple of arrays is slow to pass."""
    return _callable_from_kernel(function, forceinline=True, pipeline_class=_LateCompiler)


def subroutine(function: Function) -> Function:
    """The same for a function whose copies would cost more to compile than they save."""
    return _callable_from_kernel(function, forceinline=False, pipeline_class=_LateCompiler)


def vectorised(function: Function) -> Function:
    """An inner loop, which runs faster if it is optimised by itself before it is inlined."""
    return _callable_from_kernel(function, forceinline=True)


def _callable_from_kernel(function: Function, **options: Any) -> Function:
    """Like `register_jitable`, which compiles a function anew for each caller that has other options."""
    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        options["no_cpython_wrapper"] = True
        dispatcher: Any = numba.njit(**options, **_OPTIONS)(function)
        function.dispatcher = dispatcher  # type: ignore[attr-defined]  # its type refers to it only weakly
        # One compiled version serves a constant argument, such as 0, and a variable one.
        template = dispatcher.get_call_template
        dispatcher.get_call_template = lambda args, kws: template(tuple(map(types.unliteral, args)), kws)
        infer_global(function, types.Dispatcher(dispatcher))
    return function


def entry_point(function: Function) -> Function:
    """A function that Python calls. It releases the GIL, and its machine code is cached where that can be written."""
    # numba names the cache after the function and watches only that function's file, not those of its callees.
    function.__qualname__ += f"_{_source_digest()}"
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)
    dispatcher = numba.njit(nogil=True, pipeline_class=_EntryCompiler, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder can be written, so each process compiles for itself
        dispatcher._cache = _OptionalCache(function)
    return dispatcher


class _LateLibrary(JITCodeLibrary):
    """numba would optimise and assemble each function by itself, and then again within each of its callers.

    Only an entry point's copy ever runs, so the work is left until then.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # keeps a copy for the callers
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # for which LLVM emits no code
        super()._finalize_final_module()


class _LateCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _LateLibrary(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


class _EntryCompiler(Compiler):
    """Saves a fifth of the time. numba's lock keeps other compilations out meanwhile."""

    def compile_extra(self, func: Any) -> Any:
        context, collecting = self.state.typingctx, gc.isenabled()
        # Type inference asks again and again what int + int is, and the garbage collector finds nothing to free.
        resolve = context.resolve_function_type
        known = cache(lambda function, args: resolve(function, args, {}))
        context.resolve_function_type = lambda f, args, kws: resolve(f, args, kws) if kws else known(f, tuple(args))
        gc.disable()
        try:
            return super().compile_extra(func)
        finally:
            context.resolve_function_type = resolve
            if collecting:
                gc.enable()


class _OutsideThePackage(CompileResultCacheImpl):
    """Makes the package's own folder the last place for the cache.

    pip would leave the files there when it uninstalls, and Python would import what remains as an empty package.
    """

    _locator_classes = sorted(CompileResultCacheImpl._locator_classes, key=lambda each: "InTree" in each.__name__)


class _OptionalCache(FunctionCache):
    """The cache only saves time, so a damaged file or a full disk must not stop the search."""

    _impl_class = _OutsideThePackage

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise nearly anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # saving reads the index first
            super().save_overload(sig, data)


@cache
def _source_digest() -> str:
    """Of everything that is compiled into the kernel."""
    folder = Path(__file__).parent
    sources = [*sorted(folder.glob("*.py")), folder.parent / "problem.py"]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
