"""How the kernel is compiled and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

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
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def subroutine(function: Function) -> Function:
    """The same for a function whose copies would cost more to compile than they save."""
    return register_jitable(forceinline=False, **_OPTIONS)(function)  # or it would follow its caller


def entry_point(function: Function) -> Function:
    """A function that Python calls. It releases the GIL, and its machine code is cached where that can be written."""
    # numba names the cache after the function and watches only that function's file, not those of its callees.
    function.__qualname__ += f"_{_source_digest()}"
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(all="ignore")(function)
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder can be written, so each process compiles for itself
        dispatcher._cache = _OptionalCache(function)
    return dispatcher


class _OptionalCache(FunctionCache):
    """The cache only saves time, so a damaged file or a full disk must not stop the search."""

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
