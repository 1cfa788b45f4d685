"""The command line. It imports nothing heavy until a command runs, so that help is instant."""

import contextvars
import ctypes
import gc
import os
import sys

from quasireport.cli.text import discard_output, prepare_streams, tell
from quasireport.errors import InputError

_M_ARENA_MAX = -8


def _share_one_heap() -> None:
    """glibc would give each worker a heap of its own, whose freed matrices no other worker can use."""
    if sys.platform == "linux" and (configure := getattr(ctypes.CDLL(None), "mallopt", None)):
        configure(_M_ARENA_MAX, 1)


def main() -> None:
    # Threads slow the many small matrix products down, and resampling brings its own workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and documents make many objects and little garbage, which Python would look for far too often.
    gc.set_threshold(100_000)
    _share_one_heap()
    prepare_streams()
    from quasireport.cli.commands import app

    try:
        try:
            # ~ and * are operators here. The command's language ends with its own context.
            contextvars.copy_context().run(app, prog_name="quasireport", windows_expand_args=False)
        finally:
            sys.stdout.flush()
    except InputError as error:
        tell(f"Error: {error}")
        sys.exit(2)
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        discard_output()
        sys.exit(1)
    except OSError as error:
        discard_output()
        what = f"Cannot use '{error.filename}'" if error.filename else "The output is incomplete"
        tell(f"Error: {what}: {error.strerror or error}. Check the disk, or write somewhere else.")
        sys.exit(2)
