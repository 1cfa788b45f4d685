"""The recommendation on held-out rows of 192 public tables, beside straight lines, mgcv and a random forest.

    pip install -e ".[dev]"
    python benchmarks/recommendation.py [--no-peers] [--check] [--findings] [--earth]

Errors are ratios to those of the straight-line model with every predictor, in the response's own units, as geometric
means over the tables. Times are the processor's. --check runs no peer, and fails if an error is above its recorded
figure. With --findings, each whole table gets its evidence instead, and the result is the number of findings and the
width of the intervals that include selection. --earth runs no other peer, and compares the time with that of R's earth.
"""

import argparse
import time
from collections import Counter

import numpy as np
import pandas as pd
import statsmodels.api as sm
from public_tables import Task, count_terms, earth_seconds, tasks
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits

import quasireport as qr

LISTING = "recommendation.json"
COLUMNS = ["prediction", "lower", "upper", "terms"]
# Lower these when the recommendation improves. One table is an identity, whose tiny ratio lowers the first by 6%.
RECORDED = {"squared": 0.726, "absolute": 0.811, "interval": 0.793, "harmed": 0.021}
# Rounding on another machine may turn a close choice.
ALLOWANCE = 1.005


def straight(task: Task, held: np.ndarray) -> pd.DataFrame:
    design = task.straight_design()
    found = sm.OLS(task.table.y[~held], design[~held]).fit().get_prediction(design[held]).summary_frame()
    return found[["mean", "obs_ci_lower", "obs_ci_upper"]].set_axis(COLUMNS[:3], axis=1)


def recommended(task: Task, held: np.ndarray) -> pd.DataFrame:
    model = qr.compete(task.table[~held], "y", progress=False).choose()
    return model.predict(task.table[held]).assign(terms=count_terms(model))


def forest(task: Task, held: np.ndarray) -> pd.DataFrame:
    design = task.straight_design()[:, :-1]
    fitted = RandomForestRegressor(100, random_state=0).fit(design[~held], task.table.y[~held])
    return pd.DataFrame({"prediction": fitted.predict(design[held])})


def cross_validated(method, task: Task) -> tuple[pd.DataFrame, float]:
    started = time.process_time()
    parts = [method(task, held).set_axis(np.flatnonzero(held)) for held in task.splits()]
    seconds = time.process_time() - started
    return pd.concat(parts).sort_index().reindex(columns=COLUMNS), seconds


def errors(y: pd.Series, found: pd.DataFrame) -> pd.Series:
    """The interval score is Gneiting and Raftery's: the width, and 2 / 0.05 times the distance of any miss."""
    miss, outside = y - found.prediction, (y - y.clip(found.lower, found.upper)).abs()
    interval = found.upper - found.lower + outside * 2 / 0.05
    return pd.Series({"squared": (miss**2).mean(), "absolute": miss.abs().mean(), "interval": interval.mean()})


def accuracy(*, peers: bool) -> pd.DataFrame:
    rows = []
    for task in tasks(LISTING):
        y, line = task.table.y, cross_validated(straight, task)[0]
        runs = {"quasireport": cross_validated(recommended, task)}
        if peers:
            runs["random forest"] = cross_validated(forest, task)
            predicted, seconds = task.mgcv("gaussian")
            runs["mgcv"] = pd.DataFrame({"prediction": predicted}).reindex(columns=COLUMNS), seconds
        for method, (found, seconds) in runs.items():
            found.update(line[found.prediction.isna()].iloc[:, : 3 if method == "quasireport" else 1])
            ratios = errors(y, found) / errors(y, line)
            covered = y.between(found.lower, found.upper).mean() if found.lower.notna().any() else np.nan
            negative = (y > 0).all() and (found.prediction < 0).any()
            shares = {"coverage": covered, "harmed": ratios.squared > 1.25, "negative": negative}
            rows.append({"method": method, **ratios, **shares, "terms": found.terms.mean(), "seconds": seconds})
    by_method = pd.DataFrame(rows).groupby("method", sort=False)
    table = by_method.mean().assign(worst=by_method.squared.max(), seconds=by_method.seconds.sum())
    table.update(by_method[["squared", "absolute", "interval"]].agg(lambda ratios: np.exp(np.log(ratios).mean())))
    print(table.round(3).to_string())
    return table


def check() -> None:
    ours = accuracy(peers=False).loc["quasireport"]
    for name, figure in RECORDED.items():
        if not ours[name] <= ALLOWANCE * figure:
            raise SystemExit(f"The recommendation got worse: '{name}' is {ours[name]:.3f}, and was {figure}.")


def findings() -> None:
    kinds, widths, reports = Counter(), [], 0
    for task in tasks(LISTING):
        evidence = qr.assess(qr.compete(task.table, "y", progress=False))
        kinds.update(finding.kind for finding in evidence.findings if finding.severity != "note")
        reports += 1
        for entry in getattr(evidence.stability, "predictors", ()):
            if entry.slope:
                widths.append((entry.upper - entry.lower) / (entry.slope.upper - entry.slope.lower))
    print(f"{kinds.total() / reports:.2f} findings above a note in a report:", dict(kinds.most_common()))
    print("Width with selection over the usual one, median and 90th percentile:", np.nanpercentile(widths, [50, 90]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--findings", action="store_true")
    parser.add_argument("--earth", action="store_true")
    options = parser.parse_args()
    threadpool_limits(1)
    wide = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (99, 15))).add_prefix("v")
    qr.compete(wide, "v0").choose()  # loads the compiled search
    if options.findings:
        findings()
    elif options.earth:
        print(f"{accuracy(peers=False).seconds.item() / earth_seconds([*tasks(LISTING)]):.2f} of earth's time")
    elif options.check:
        check()
    else:
        accuracy(peers=not options.no_peers)
