"""How often each kind of 95% interval for a slope k covers the truth, after the default choice.

    python benchmarks/interval_coverage.py [--runs 200] [--draws 200] [--workers 1]

Two correlated predictors run from about 1 to 10, evenly in half of the runs and crowded at the low end in the others.
The first has the curve under study, and the second a straight line. The truth for k is the true curve's chord across
the observed range, so the response keeps its scale. Errors are equal, grow with the first predictor, or are half shared
within 20 groups. The exit status is 1 if the interval that includes selection covers under 92% in any cell.
"""

import argparse
import sys
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from units import print_table

import quasireport as qr
from quasireport.evidence import Resampling, assess

TARGET = 0.92
# x^1.5 is not in the catalogue, so no model is right for it.
TRUTHS = {"x": lambda x: x, "ln x": np.log, "x^2": np.square, "1/x": np.reciprocal, "x^1.5": lambda x: x**1.5}
CELLS = [
    *product(TRUTHS, (30, 100, 500), (0.5, 0.9), ["equal"]),
    *product(["x", "ln x", "x^1.5"], [200], [0.5], ["unequal", "groups"]),
]
GROUPS = 20


def one_run(truth: str, rows: int, r2: float, kind: str, seed: list[int], draws: int) -> list[float]:
    rng = np.random.default_rng(seed)
    group = np.arange(rows) % GROUPS
    normal = rng.multivariate_normal([0, 0, 0], [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]], rows + GROUPS)
    normal = (normal[:rows] + normal[rows:][group]) / np.sqrt(2) if kind == "groups" else normal[:rows]
    even, errors = special.ndtr(normal[:, :2].T), normal[:, 2]
    curved, straight = 10**even if seed[-1] % 2 else 1 + 9 * even
    curve = TRUTHS[truth](curved)
    rise = np.ptp(curve) / curve.std()  # every curve is made to rise
    signal = curve / curve.std() * np.sign(np.corrcoef(curved, curve)[0, 1]) + 0.5 * straight / straight.std()
    errors = errors * curved / np.sqrt(np.mean(curved**2)) if kind == "unequal" else errors
    y = signal + errors * signal.std() * np.sqrt(1 / r2 - 1)
    table = pd.DataFrame({"y": y, "curved": curved, "straight": straight, "group": group})
    groups = "group" if kind == "groups" else None
    contest = qr.compete(table, "y", ["curved", "straight"], response_transform="none", groups=groups)
    stability = assess(contest, seed=seed[-1], resampling=Resampling(draws=draws, workers=1, progress=False)).stability
    first, second = stability.predictors
    k, other_k = rise / np.ptp(curved), 0.5 / straight.std()
    if not (first.slope and second.slope):  # a curve that turns has no k, and so no interval
        return [np.nan] * 5
    return [
        first.slope.lower <= k <= first.slope.upper,
        first.lower <= k <= first.upper,
        second.slope.lower <= other_k <= second.slope.upper,
        second.lower <= other_k <= second.upper,
        (first.upper - first.lower) / (first.slope.upper - first.slope.lower),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=200, help="for each cell")
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    means = []

    def cells():
        for number, cell in enumerate(CELLS):
            jobs = (delayed(one_run)(*cell, [number, run], options.draws) for run in range(options.runs))
            runs = np.array(Parallel(options.workers)(jobs))
            means.append(np.nanmean(runs[:, :-1], axis=0))
            yield *cell, *(f"{share:.1%}" for share in means[-1]), f"{np.nanmedian(runs[:, -1]):.2f}"
        for name, summary in (("mean", np.mean), ("worst", np.min)):
            yield name, "", "", "", *(f"{share:.1%}" for share in summary(means, axis=0)), ""

    intervals = ["usual", "with selection", "straight: usual", "straight: with selection"]
    print_table(["truth", "rows", "R²", "errors", *intervals, "width / usual"], cells())
    return int(np.min(means, axis=0)[[1, 3]].min() < TARGET)


if __name__ == "__main__":
    sys.exit(main())
