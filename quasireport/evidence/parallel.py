"""Running resamples through joblib. Each task carries its own seed, so the workers cannot change a result."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from quasireport.evidence.options import Resampling
from quasireport.progress import progress_bar
from quasireport.threads import one_blas_thread

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_STREAMS = {"draw": 2, "folds": 3}


def generator(seed: int, stream: str, index: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, _STREAMS[stream], index])


def run_tasks(
    job: Callable[[Task], list[Outcome]],
    tasks: Iterable[Task],
    *,
    description: str,
    total: int,
    options: Resampling,
    gains_from_threads: bool,
) -> list[Outcome]:
    """The outcomes in order. Threads are the default, because a process would first spend a second on imports."""
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    # Asked with a preference for threads, joblib reports one worker whatever was configured.
    workers, backend = options.workers or get_active_backend()[1], get_active_backend(prefer="threads")[0]
    if workers is None and getattr(backend, "uses_threads", False):
        workers = -1 if gains_from_threads else 1
    # A backend that cannot hand over results as they come, such as multiprocessing, shows no progress.
    results = "generator" if backend.supports_return_generator else "list"
    parallel = Parallel(n_jobs=workers or -1, prefer="threads", return_as=results, batch_size=1)
    outcomes: list[Outcome] = []
    with one_blas_thread(), progress_bar(description, total, show=options.progress) as update:
        for batch in parallel(delayed(_on_one_thread)(job, task) for task in tasks):
            outcomes += batch
            update(len(outcomes))
    return outcomes


def _on_one_thread(job: Callable[[Task], list[Outcome]], task: Task) -> list[Outcome]:
    with one_blas_thread():
        return job(task)
