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


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """May be nested, and entered from several threads at once."""
    global _users
    with _lock:
        if _users == 0:
            # threadpoolctl's own `limit` would first describe each library, which takes longer than a small fit.
            for library in _libraries():
                _limit.callback(library.set_num_threads, library.num_threads)
                library.set_num_threads(1)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.close()
