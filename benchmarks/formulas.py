"""Comparing 20 formulas on 100,000 rows, against a loop of `smf.ols(...).fit()`.

python benchmarks/formulas.py
"""

import statistics
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from features import generated
from threadpoolctl import threadpool_limits

import quasireport as qr

ROWS, COUNT = 100_000, 20


def lists_of_formulas() -> dict[str, list[str]]:
    random = np.random.default_rng(1)
    forms = ["{}", "np.log({})", "np.sqrt({})", "{0} + I({0}**2)"]

    def drawn(size: int, kinds: int) -> str:
        return " + ".join(forms[random.integers(kinds)].format(f"v{i}") for i in sorted(random.permutation(8)[:size]))

    def distinct(draw: Callable[[int], str]) -> list[str]:
        return list(dict.fromkeys(map(draw, range(10 * COUNT))))[:COUNT]

    return {
        "two or three plain terms": distinct(lambda i: f"y ~ {drawn(2 + i % 2, 1)}"),
        "three to seven curves": distinct(lambda i: f"y ~ {drawn(3 + i % 5, 4)}"),
        "a factor, products, two scales": distinct(
            lambda i: f"{('y', 'np.log(y)')[i % 2]} ~ site + {drawn(3 + i % 3, 3)}{' + v0:v1' * (i % 4 == 0)}"
        ),
    }


def cpu_seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def measure(formulas: list[str], data: pd.DataFrame) -> tuple[float, float]:
    jobs = [lambda: qr.compare(formulas, data).ranking, lambda: [smf.ols(text, data).fit().aic for text in formulas]]
    ours, theirs = zip(*([cpu_seconds(job) for job in jobs] for _ in range(5)), strict=True)
    return statistics.median(ours), statistics.median(theirs)


def main() -> None:
    data = generated(ROWS, 8)
    data = data.assign(y=data["y"] - data["y"].min() + 1, site=np.random.default_rng(0).choice(list("abcdef"), ROWS))
    for name, formulas in lists_of_formulas().items():
        with threadpool_limits(1):
            ours, theirs = measure(formulas, data)
        print(f"{name}: {ours:.2f} s against {theirs:.2f} s, a ratio of {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
