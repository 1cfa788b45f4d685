"""Progress on standard error, shown only once a job has turned out to be slow."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from quasireport.language import spoken

_PATIENCE = 1.0
_SECONDS_BETWEEN_LINES = 10.0


@contextmanager
def progress_bar(job: str, total: int, *, show: bool = True) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the amount done. A terminal gets a bar, and a log gets a few lines.

    A job in another thread shows nothing, since two bars would garble each other.
    """
    description = str(spoken()(f"terminal.job.{job}"))
    due = time.monotonic() + _PATIENCE
    draw: Callable[[int], None] | None = None

    def update(done: int) -> None:
        nonlocal due, draw
        if not show or threading.current_thread() is not threading.main_thread() or time.monotonic() < due:
            return
        if sys.stderr.isatty():
            draw = draw or _open_bar(stack, description, total)
            draw(done)
        else:
            print(spoken()("terminal.progress", job=description, done=done, total=total), file=sys.stderr, flush=True)
            due = time.monotonic() + _SECONDS_BETWEEN_LINES

    with ExitStack() as stack:
        yield update


def _open_bar(stack: ExitStack, description: str, total: int) -> Callable[[int], None]:
    from rich.console import Console
    from rich.progress import Progress

    bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True, redirect_stdout=False))
    task = bar.add_task(description, total=total)
    return lambda done: bar.update(task, completed=done)
