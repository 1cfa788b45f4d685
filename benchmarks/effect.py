"""The bias of `--effect` in standard errors, and how often its 95% interval covers the truth, on simulated studies.

    python benchmarks/effect.py [TABLES]

Each study is also analysed by straight lines in every adjuster. The intervals are those of `--quick`.
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

import quasireport as qr

Study = tuple[pd.DataFrame, Callable[[float, float], float]]
"""A table whose `y` depends on `t`, and the true change in the mean of y between two values of t."""


def adjusters(random: np.random.Generator, rows: int, count: int) -> pd.DataFrame:
    return pd.DataFrame(random.normal(size=(rows, count)), columns=[f"x{number}" for number in range(count)])


def treated(random: np.random.Generator, log_odds: pd.Series) -> np.ndarray:
    return random.binomial(1, expit(log_odds - log_odds.mean()))


def measured(random: np.random.Generator, x: pd.DataFrame, t: np.ndarray, mean: pd.Series) -> Study:
    return x.assign(t=t, y=0.5 * t + mean + random.normal(size=len(x))), lambda start, end: 0.5 * (end - start)


def curved(random: np.random.Generator, rows: int = 500) -> Study:
    x = adjusters(random, rows, 4).assign(x1=lambda x: np.exp(x.x1))
    bends = 0.5 * x.x0**2 + np.log(x.x1) + np.abs(x.x2)
    return measured(random, x, treated(random, 0.8 * bends), bends)


def wavy(random: np.random.Generator) -> Study:
    x = adjusters(random, 2000, 3)
    bends = np.sin(2 * x.x0) + np.tanh(2 * x.x1) + 0.3 * np.exp(x.x2)
    return measured(random, x, treated(random, bends), bends)


def faint_bends(random: np.random.Generator) -> Study:
    x = adjusters(random, 500, 4)
    bends = x.x0**2 + x.x1**2 + x.x2 * x.x3
    return measured(random, x, treated(random, 0.8 * bends), 0.06 * bends + x.x0)


def weak_predictors(random: np.random.Generator) -> Study:
    x = adjusters(random, 300, 10)
    drivers = x.iloc[:, :6].sum(axis=1)
    return measured(random, x, treated(random, 0.8 * drivers), 0.06 * drivers + x.x9)


def dose(random: np.random.Generator) -> Study:
    x = adjusters(random, 400, 4)
    bends = 0.7 * x.x0**2 + np.abs(x.x1)
    return measured(random, x, bends + x.x2 + random.normal(size=len(x)), 0.5 * bends + 0.08 * x.x2)


def curved_dose(random: np.random.Generator) -> Study:
    x = adjusters(random, 400, 3)
    t = np.exp(0.3 * (np.abs(x.x0) + x.x1) + 0.4 * random.normal(size=len(x)))
    table = x.assign(t=t, y=3 * t / (1 + t) + np.abs(x.x0) + 0.08 * x.x1 + random.normal(size=len(x)))
    return table, lambda start, end: 3 * (end / (1 + end) - start / (1 + start))


def varying(random: np.random.Generator) -> Study:
    x = adjusters(random, 600, 4)
    t, gain = treated(random, 0.7 * x.x0 + 0.3 * x.x1**2), 0.5 + 0.6 * x.x0
    table = x.assign(t=t, y=gain * t + x.x0 + 0.4 * x.x1**2 + (1 + 0.5 * t) * random.normal(size=len(x)))
    return table, lambda start, end: gain.mean()


def yes_no(random: np.random.Generator) -> Study:
    x = adjusters(random, 1000, 4)
    bends = 0.5 * x.x0**2 + np.abs(x.x1)
    t, log_odds = treated(random, bends + x.x2), 0.7 * bends + 0.1 * x.x2 - 2
    table = x.assign(t=t, y=random.binomial(1, expit(log_odds + 0.6 * t)))
    return table, lambda start, end: np.mean(expit(log_odds + 0.6 * end) - expit(log_odds + 0.6 * start))


STUDIES: dict[str, Callable[[np.random.Generator], Study]] = {
    "curved confounders": curved,
    "the same, 150 rows": lambda random: curved(random, 150),
    "waves and steps": wavy,
    "faint bends that drive the exposure": faint_bends,
    "weak predictors that drive the exposure": weak_predictors,
    "a numeric exposure": dose,
    "a numeric exposure that saturates": curved_dose,
    "an effect and a spread that vary": varying,
    "a yes/no response": yes_no,
}


def errors(study: Study) -> dict[str, tuple[float, float, bool]]:
    """By analysis: the estimate less the truth, its standard error, and whether its interval covers."""
    (table, truth), found = study, {}
    contest = qr.compete(table, "y", effect="t", progress=False)
    ends = [0, 1] if table.t.nunique() == 2 else table.t.quantile([0.1, 0.9]).tolist()
    for name, model in {"--effect": contest.choose(), "lines": contest.linear}.items():
        change, true = model.margins["t"].at(ends).means.difference(), truth(*ends)
        found[name] = change.estimate - true, change.std_error, change.lower <= true <= change.upper
    return found


def covers_with_selection(study: Study) -> bool:
    """A full report widens a numeric exposure's interval for the choice of its curve."""
    (table, truth), resampling = study, qr.Resampling(draws=40, progress=False)
    effect = qr.assess(qr.compete(table, "y", effect="t", progress=False), resampling=resampling).effect
    true = truth(*effect.ends) / (effect.increment.between(*effect.ends) if effect.increment else 1)
    return effect.leading.lower <= true <= effect.leading.upper


def main(tables: int) -> None:
    print(f"{tables} tables each. Bias in standard errors, and coverage.")
    for title, simulate in STUDIES.items():
        runs = [errors(simulate(np.random.default_rng(seed))) for seed in range(tables)]
        means = {name: np.mean([run[name] for run in runs], axis=0) for name in runs[0]}
        cells = (f"{name} {bias / error:+.2f} {covered:6.1%}" for name, (bias, error, covered) in means.items())
        print(f"{title:42}", "   ".join(cells), flush=True)
    covered = [covers_with_selection(curved_dose(np.random.default_rng(seed))) for seed in range(tables // 2)]
    print(f"With the bootstrap, on half as many tables, the exposure that saturates has {np.mean(covered):.1%}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
