"""Linear algebra on one thread, which is faster on small matrices and rounds alike on any number of cores."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

# The limit belongs to the whole process, so the first thread to arrive sets it and the last to leave lifts it.
_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy has its own BLAS, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_threads(library: Any, count: int) -> None:
    library.set_num_threads(count)
    # threadpoolctl would otherwise ignore every other thread's wishes for OpenBLAS, for as long as this one lives.
    if release := getattr(library, "clear_controlling_thread", None):
        release()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """May be nested, and entered from several threads at once."""
    global _users
    with _lock:
        if _users == 0:
            # threadpoolctl's own `limit` would first describe each library, which takes longer than a small fit.
            for library in _libraries():
                _limit.callback(_set_threads, library, library.num_threads)
                _set_threads(library, 1)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.close()
