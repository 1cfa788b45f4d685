"""The fit unit and the timing helpers that the benchmarks share.

A fit unit is the median time of one ``sm.OLS(y, X).fit()`` with ``.rsquared`` and ``.aic``, on a table's linear design
as arrays, with one BLAS thread. Times given in units can be compared between machines.
"""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd
import statsmodels.api as sm
from threadpoolctl import threadpool_limits


def _processor_time() -> float:
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


def seconds(job: Callable[[], object]) -> float:
    """Of processor time, on all threads and in any command that the job runs. Other programs disturb it little."""
    start = _processor_time()
    job()
    return _processor_time() - start


def median_seconds(job: Callable[[], object], repeats: int = 5) -> float:
    return statistics.median(seconds(job) for _ in range(repeats))


def command_seconds(command: Sequence[str], **options: object) -> float:
    """The processor time of a command, which must succeed. Options go to `subprocess.run`."""
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True, **options))


def fit_unit(table: pd.DataFrame, response: str, predictors: Sequence[str] | None = None) -> float:
    """In seconds. Text columns enter as dummies, and incomplete rows are left out."""
    names = [name for name in table if name != response] if predictors is None else list(predictors)
    rows = table[[response, *names]].dropna()
    y = rows[response].to_numpy(float)
    design = np.column_stack([np.ones(len(rows)), pd.get_dummies(rows[names], drop_first=True).to_numpy(float)])

    def fit() -> object:
        result = sm.OLS(y, design).fit()
        return result.rsquared, result.aic

    with threadpool_limits(1):
        return median_seconds(fit, repeats=int(np.clip(0.05 / seconds(fit), 3, 101)))


def in_units(
    job: Callable[[], object],
    table: pd.DataFrame,
    response: str,
    predictors: Sequence[str] | None = None,
    repeats: int = 5,
) -> tuple[float, float]:
    """A warm job's median time in fit units and in seconds. The unit is measured anew beside each run."""
    job()
    pairs = [(seconds(job), fit_unit(table, response, predictors)) for _ in range(repeats)]
    return statistics.median(taken / unit for taken, unit in pairs), statistics.median(taken for taken, _ in pairs)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row at a time, so that a slow benchmark shows its results as they come."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
