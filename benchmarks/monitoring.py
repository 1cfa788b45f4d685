"""How often `validate` passes new rows from the same process, and how often it catches a planted change.

python benchmarks/monitoring.py [RUNS]
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from units import print_table

import quasireport as qr

FORMULA = "y ~ np.log(a) + b + site"
CHANGES = {
    "no change": {},
    "bias of 0.7σ": {"bias": 0.7},
    "1.5 times σ": {"noise": 1.5},
    "a slope doubled": {"slope": 2},
}


def rows(
    random: np.random.Generator, n: int, kind: str, bias: float = 0, noise: float = 1, slope: float = 1
) -> pd.DataFrame:
    data = pd.DataFrame({"a": random.uniform(1, 20, n), "b": random.normal(size=n), "c": random.normal(size=n)})
    data = data.assign(site=random.choice([*"pqr"], n), group=np.arange(n) // 5, time=np.arange(n))
    errors = {
        "heavy tails": random.standard_t(5, n) * 0.77,
        "unequal variance": random.normal(size=n) * data["a"] / 12,
        "groups": 0.7 * (random.normal(size=n) + random.normal(size=n)[data["group"]]),
        "time": lfilter([0.87], [1, -0.5], random.normal(size=n)),
        "outliers": random.normal(size=n) + 15 * (random.random(n) < 0.08),
    }.get(kind, random.normal(size=n))
    line = 2 * np.log(data["a"]) + 0.7 * slope * data["b"] + (data["site"] == "q") + bias
    if kind == "yes/no":
        return data.assign(y=(line - 4 + noise * random.logistic(size=n) > 0).astype(int))
    if kind == "counts":
        return data.assign(y=random.poisson(np.exp(line / 2.5 + (noise - 1) * errors)))
    return data.assign(y=np.exp((line + noise * errors) / 3) if kind == "logarithm" else line + noise * errors)


FITS: dict[str, Callable[[pd.DataFrame], qr.Model]] = {
    "normal": lambda data: qr.fit(FORMULA, data),
    "heavy tails": lambda data: qr.fit(FORMULA, data),
    "unequal variance": lambda data: qr.fit(FORMULA, data),
    "logarithm": lambda data: qr.fit(FORMULA.replace("y", "np.log(y)"), data),
    "groups": lambda data: qr.fit(FORMULA, data, groups="group"),
    "time": lambda data: qr.fit(FORMULA, data, time="time"),
    "outliers": lambda data: qr.fit(FORMULA, data, robust="mm"),
    "yes/no": lambda data: qr.fit(FORMULA, data),
    "counts": lambda data: qr.fit(FORMULA, data, family="poisson"),
    "recommended": lambda data: qr.compete(data, "y", exclude=["group", "time"], progress=False).choose(),
}


def passes(kind: str, old: int, new: int, runs: int) -> list[str]:
    random, passed = np.random.default_rng(0), np.zeros(len(CHANGES))
    for _ in range(runs):
        model = FITS[kind](rows(random, old, kind))
        passed += [qr.validate(model, rows(random, new, kind, **c)).verdict == "passed" for c in CHANGES.values()]
    return [f"{share:.0%}" for share in passed / runs]


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 100
    cases = [(kind, 200, 100) for kind in FITS] + [("normal", 30, 300), ("normal", 500, 15), ("recommended", 50, 200)]
    print_table(["Process", "Fitted", "New", *CHANGES], ([*case, *passes(*case, runs)] for case in cases))
