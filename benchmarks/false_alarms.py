"""What the default analysis says about pure noise, and about clean linear data.

    python benchmarks/false_alarms.py [--runs 200] [--workers 1]

Three correlated predictors run from 1 to 10, and errors are normal. The exit status is 1 if a cell misses a target:
on noise, a mean held-out R² of at most zero; on linear data, the linear model in at least 90% of runs and a serious
finding in at most 10%.
"""

import argparse
import sys
from collections import Counter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import ndtr
from units import print_table

import quasireport as qr
from quasireport.evidence import Resampling, assess

ROWS = (30, 100, 500)
R2 = (0.0, 0.5, 0.9)


def one_run(rows: int, r2: float, seed: list[int]) -> dict[str, object]:
    rng = np.random.default_rng(seed)
    x = 1 + 9 * ndtr(rng.multivariate_normal(np.zeros(3), 0.3 + 0.7 * np.eye(3), rows))
    signal = x @ [1.0, 0.7, -0.5]
    y = signal / signal.std() * np.sqrt(r2) + rng.normal(0, np.sqrt(1 - r2), rows)
    contest = qr.compete(pd.DataFrame(x, columns=["a", "b", "c"]).assign(y=y), "y")
    evidence = assess(contest, seed=seed[-1], resampling=Resampling(workers=1, progress=False))
    serious = {finding.kind for finding in evidence.findings if finding.severity == "serious"}
    return {
        "r2": evidence.validation.chosen.r2,
        "no_value": "no_predictive_value" in serious,
        "linear": not (evidence.model.nonlinearity or evidence.model.interactions),
        "serious": bool(serious),
        "caution": any(finding.severity != "note" for finding in evidence.findings),
        "two_terms": bool(evidence.second_terms),
        "kinds": serious,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=200, help="for each cell")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    met, kinds = [], Counter()

    def cells():
        for number, (r2, rows) in enumerate((r2, rows) for r2 in R2 for rows in ROWS):
            jobs = (delayed(one_run)(rows, r2, [number, run]) for run in range(options.runs))
            runs = pd.DataFrame(Parallel(options.workers)(jobs))
            found, mean = runs.pop("kinds"), runs.mean()
            kinds.update(kind for run in found for kind in run if r2)
            met.append(mean["linear"] >= 0.9 and mean["serious"] <= 0.1 if r2 else mean["r2"] <= 0)
            yield r2, rows, f"{mean['r2']:.3f}", *(f"{share:.1%}" for share in mean.iloc[1:])

    shares = ["no predictive value", "linear chosen", "serious finding", "serious or caution", "two terms significant"]
    print_table(["true R²", "rows", "mean held-out R²", *shares], cells())
    print("Serious findings on linear data:", dict(kinds.most_common()))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
