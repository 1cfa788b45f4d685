"""How to resample, and running the resamples through joblib. Each has its own seed, so workers change no result."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from quasireport.options import ContestOptions, ResamplingOptions, checked, declared, default, only
from quasireport.progress import progress_bar
from quasireport.threads import one_blas_thread

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_STREAMS = {"draw": 2, "folds": 3}
_BATCHES = 40


@dataclass(frozen=True, kw_only=True)
class Resampling:
    """Options for the bootstrap and for cross-validation."""

    draws: int = default(ResamplingOptions, "draws")
    folds: int = default(ResamplingOptions, "folds")
    groups: str | None = None
    """A column whose equal values mark rows that belong together. They are drawn, and held out, together."""
    time: str | None = None
    """A column of numbers or dates. Draws take blocks of time, and each fold is predicted from the past alone."""
    budget: int | None = None
    """The most nodes that one search may visit in a draw. A fold gets 3 times as many, a criterion's winner 15 times.

    The default falls from 10,000 to 300 as the candidates grow in number, and each node with them in cost.
    """
    workers: int | None = None
    """The default is what `joblib.parallel_config` sets, or else every core once the job is large enough."""
    progress: bool = True

    def __post_init__(self) -> None:
        budget = declared(ContestOptions)["budget"].check("budget", self.budget)
        vars(self).update(checked(ResamplingOptions, only(ResamplingOptions, vars(self))), budget=budget)


def generator(seed: int, stream: str, index: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, _STREAMS[stream], index])


def run_tasks(
    job: Callable[[Task], Outcome], tasks: Sequence[Task], description: str, options: Resampling, *, large: bool
) -> list[Outcome]:
    """The outcomes in order. Threads are the default, because a process would first spend a second on imports.

    Only a `large` job gains from them. A small one spends its time in Python, where threads wait for each other.
    """
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    # Asked with a preference for threads, joblib reports one worker whatever was configured.
    workers, backend = options.workers or get_active_backend()[1], get_active_backend(prefer="threads")[0]
    if workers is None and getattr(backend, "uses_threads", False):
        workers = -1 if large else 1
    # A backend that cannot hand over results as they come, such as multiprocessing, shows no progress.
    results = "generator" if backend.supports_return_generator else "list"
    parallel = Parallel(n_jobs=workers or -1, prefer="threads", return_as=results, batch_size=1)
    step, outcomes = math.ceil(len(tasks) / _BATCHES), list[Outcome]()
    with one_blas_thread(), progress_bar(description, len(tasks), show=options.progress) as update:
        for batch in parallel(delayed(_batch)(job, tasks[at : at + step]) for at in range(0, len(tasks), step)):
            outcomes += batch
            update(len(outcomes))
    return outcomes


def _batch(job: Callable[[Task], Outcome], tasks: Sequence[Task]) -> list[Outcome]:
    with one_blas_thread():
        return [job(task) for task in tasks]
