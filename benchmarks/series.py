"""Dated series: how often the intervals of a trend, a season and a forecast cover the truth.

    python benchmarks/series.py [--runs 500]

The exit status is 1 if a trend's or a season's interval covers less than the target.
"""

import argparse
import sys

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits
from units import print_table

import quasireport as qr

COVERAGE = 0.9
# Months, the errors' autocorrelation, and the size of independent noise beside them.
CASES = [(48, 0.0, 0), (48, 0.6, 0), (144, 0.0, 0), (144, 0.5, 0), (144, 0.8, 0), (144, 0.8, 1), (400, 0.9, 0)]
FORMULA, AHEAD = "y ~ years(date) + C(month(date))", 12


def coverage(months: int, correlation: float, noise: float, runs: int) -> np.ndarray:
    """Of the trend, of July against January, of a forecast a year ahead, and of the trend with HAC errors."""
    random, covered = np.random.default_rng([months, round(10 * correlation)]), []
    dates = pd.date_range("1990-01", periods=months + AHEAD, freq="MS")
    for _ in range(runs):
        errors = lfilter([(1 - correlation**2) ** 0.5], [1, -correlation], random.normal(size=len(dates) + 100))[100:]
        table = pd.DataFrame({"date": dates, "y": errors + noise * random.normal(size=len(dates))})
        ours, usual = (qr.fit(FORMULA, table[:months], time="date", covariance=kind) for kind in ("AR1", "HAC"))
        trend, july, newey_west = ours.estimates[-1], ours.estimates[6], usual.estimates[-1]
        forecast = ours.predict(table[-1:]).iloc[0]
        truths = (trend, 0), (july, 0), (forecast, table["y"].iloc[-1]), (newey_west, 0)
        covered.append([found.lower <= truth <= found.upper for found, truth in truths])
    return np.mean(covered, axis=0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    runs = parser.parse_args().runs
    with threadpool_limits(1):
        shares = {case: coverage(*case, runs) for case in CASES}
    header = ["months", "correlation", "noise", "trend", "season", "forecast", "trend, by HAC"]
    print_table(header, ((*case, *(f"{share:.1%}" for share in own)) for case, own in shares.items()))
    return int(min(own[:2].min() for own in shares.values()) < COVERAGE)


if __name__ == "__main__":
    sys.exit(main())
