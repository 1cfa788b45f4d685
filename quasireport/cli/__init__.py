"""The command line. It imports nothing heavy until a command runs, so that help is instant."""

import io
import os
import sys

from quasireport.errors import InputError


def main() -> None:
    # Threads slow the many small matrix products down, and resampling brings its own workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    from quasireport.cli.commands import app
    from quasireport.cli.text import tell

    try:
        app(prog_name="quasireport")
    except InputError as error:
        tell(f"Error: {error}")
        sys.exit(2)
