"""How often a fault that was planted in a table is mended by the model or named in a finding above a note.

    python benchmarks/planted_faults.py [--runs 100]

But for its fault, each table has straight lines in three correlated predictors, normal errors and 100 rows.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtr
from units import print_table

import quasireport as qr
from quasireport.evidence import Resampling, assess

ROWS = 100
OF_ROWS = {"rows_decide_direction", "rows_carry_curvature", "rows_decide_choice", "rows_move_coefficients"}
OF_SHAPE = {"functional_form", "turning_point", "second_term"}


def far_rows(table, error, count):
    table.loc[: count - 1, "a"] = 25.0 + np.arange(count)
    return table.assign(y=table.y + error)


def turns(model):
    return "a" in model.effects and bool(model.effects["a"].turning_points)


# Each fault: how to plant it, the findings that name it, and whether a model has mended it.
FAULTS = {
    "Nothing but noise": (lambda t, e: t.assign(y=e), {"no_predictive_value"}, None),
    "A mistyped predictor": (lambda t, e: far_rows(t, e, 1), OF_ROWS, None),
    "Three rows that mask each other": (lambda t, e: far_rows(t, e, 3), OF_ROWS, None),
    "A code for missing values": (
        lambda t, e: t.assign(y=t.y + e, b=t.b.where(t.index >= 4, -999)),
        {"missing_code"},
        None,
    ),
    "A copy of the response": (
        lambda t, e: t.assign(y=t.y + e, d=t.y + e + 0.1 * e[::-1]),
        {"restates_response"},
        None,
    ),
    "Collinear predictors": (
        lambda t, e: t.assign(y=t.y + e, d=t.a + 0.2 * e[::-1]),
        {"collinearity"},
        lambda model: not {"a", "d"} <= set(model.effects),
    ),
    "Unequal variance": (
        lambda t, e: t.assign(y=t.y + e * t.a / 3),
        {"unequal_variance"},
        lambda model: model.covariance.kind != "nonrobust" or model.response_transform,
    ),
    "Serial correlation": (lambda t, e: t.assign(y=t.y + lfilter([1], [1, -0.8], e)), {"autocorrelation"}, None),
    "A peak": (lambda t, e: t.assign(y=t.y + e - 0.25 * (t.a - 4) ** 2), OF_SHAPE, turns),
    "A wave": (
        lambda t, e: t.assign(y=t.y + e + 2 * np.sin(t.a)),
        OF_SHAPE,
        lambda model: model.transforms.get("a", "").count("knot") == 2,
    ),
    "An interaction": (
        lambda t, e: t.assign(y=t.y + e + 0.2 * (t.a - 5.5) * (t.b - 5.5)),
        OF_SHAPE,
        lambda model: any({"a", "b"} == set(pair) for pair in model.interactions),
    ),
}


def one_run(fault: str, seed: int) -> tuple[bool, bool]:
    (plant, kinds, mends), rng = FAULTS[fault], np.random.default_rng([len(fault), seed])
    x = 1 + 9 * ndtr(rng.multivariate_normal(np.zeros(3), 0.3 + 0.7 * np.eye(3), ROWS))
    table = plant(pd.DataFrame(x, columns=["a", "b", "c"]).assign(y=x @ [1.0, 0.7, -0.5]), rng.normal(size=ROWS))
    # None of these findings rests on the draws.
    evidence = assess(qr.compete(table, "y"), resampling=Resampling(draws=40, workers=1, progress=False))
    named = any(finding.kind in kinds and finding.severity != "note" for finding in evidence.findings)
    mended = bool(mends and mends(evidence.model))
    return mended, mended or named


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=100)
    runs = range(parser.parse_args().runs)
    shares = ((fault, np.mean([one_run(fault, seed) for seed in runs], axis=0)) for fault in FAULTS)
    print_table(["Fault", "Mended", "Mended or named"], ((name, *map("{:.0%}".format, row)) for name, row in shares))
