"""A check of a model's assumptions, with its verdict and remedy. It fails only if its effect is clear and large."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import chdtrc

from quasireport.arrays import Bools, Floats
from quasireport.families.common.projection import Orthonormal
from quasireport.language import Language, Text
from quasireport.unavailable import Reason, Unavailable

Check = Literal[
    "unequal_variance",
    "normality",
    "functional_form",
    "autocorrelation",
    "collinearity",
    "events_per_coefficient",
    "overdispersion",
    "zeros",
    "variance_power",
    "proportional_odds",
    "proportional_hazards",
    "calibration",
]
"""Each has a test and a measure of size.

- `unequal_variance`: Breusch–Pagan (Koenker's form); the ratio of the residuals' spread in the third of the rows
  where the test expects most to the third where it expects least.
- `normality`: Jarque–Bera; the largest gap between the residuals' distribution function and the normal one.
- `functional_form`: RESET with squares and cubes; the share of the residual variation that they explain.
- `autocorrelation`: Breusch–Godfrey at lag 1; the correlation of neighbouring residuals, whose sign is kept.
- `collinearity`: no test; the largest variance inflation factor.

A yes/no response or a count has its own in place of the first two. Its `functional_form` is the link test, with the
share of the deviance.

- `events_per_coefficient`: no test; the rows of the rarer outcome for each slope. It fails below the threshold.
- `overdispersion`: the negative binomial against the Poisson, by likelihood ratio; the variance over the Poisson's.
  For trials it is Pearson's χ², and the variance over the binomial's.
- `zeros`: the number of zeros against the expected one; the difference as a share of the rows, with its sign.
- `variance_power`: Park's test; the change in a Tweedie's power that the squared residuals suggest.
- `proportional_odds`: the score test; the share of the explainable deviance that needs an effect for each threshold.

Times to an event have `proportional_hazards` and `calibration`, which `survival.py` describes.
"""

Verdict = Literal["passed", "negligible", "allowed_for", "failed", "not_applicable"]
Remedy = Literal[
    "none",
    "use_hc3",
    "transform_response",
    "distrust_prediction_intervals",
    "distrust_standard_errors",
    "use_robust_fit",
    "add_terms",
    "use_hac",
    "check_row_order",
    "drop_or_combine",
    "use_fewer_predictors",
    "use_negative_binomial",
    "model_zeros_apart",
    "add_curves",
    "use_quasi",
    "model_thresholds_apart",
    "read_as_averages",
    "distrust_risks",
]

THRESHOLDS: dict[Check, float] = {
    "unequal_variance": 1.5,
    "normality": 0.05,
    "functional_form": 0.02,
    "autocorrelation": 0.2,
    "collinearity": 10.0,
    "events_per_coefficient": 10.0,
    "overdispersion": 1.2,
    "zeros": 0.05,
    "variance_power": 0.3,
    "proportional_odds": 0.1,
    "proportional_hazards": 0.1,
    "calibration": 0.05,
}
FEWEST_DF = 8
LEVEL = 0.01
"""Of every test of a model's assumptions."""


@dataclass(frozen=True, kw_only=True)
class Diagnostic:
    """A check fails when p is below `level` and the size, without its sign, reaches `threshold`."""

    check: Check
    verdict: Verdict
    remedy: Remedy = "none"
    statistic: float = math.nan
    df: tuple[int, ...] = ()
    """One number for χ², two for F."""
    p: float = math.nan
    level: float = math.nan
    size: float = math.nan
    threshold: float = math.nan
    variables: tuple[str, ...] = ()
    """The predictors at fault: for collinearity, those at or above the threshold."""
    unavailable: Unavailable | None = None

    def advice(self, t: Language) -> Text | None:
        return None if self.remedy == "none" else t(f"remedy.{self.remedy}")

    def words(self, t: Language) -> Text:
        reason = None if self.unavailable is None else self.unavailable.words(t)
        return t.sentences(t(f"verdict.{self.verdict}", reason=reason), self.advice(t))

    def describe(self) -> str:
        return str(self.words(Language("en")))


def skipped(check: Check, reason: Reason) -> Diagnostic:
    return Diagnostic(check=check, verdict="not_applicable", unavailable=Unavailable(reason))


def judged(check: Check, statistic: float, df: tuple[int, ...], p: float, size: float, remedy: Remedy) -> Diagnostic:
    large = abs(size) >= THRESHOLDS[check]
    return Diagnostic(
        check=check,
        verdict="passed" if not p < LEVEL else "failed" if large else "negligible",
        remedy=remedy if p < LEVEL and large else "none",
        statistic=float(statistic),
        df=df,
        p=float(p),
        level=LEVEL,
        size=float(size),
        threshold=THRESHOLDS[check],
    )


def events_per_coefficient(events: float, slopes: int) -> Diagnostic:
    size, threshold = float(events) / max(slopes, 1), THRESHOLDS["events_per_coefficient"]
    return Diagnostic(
        check="events_per_coefficient",
        verdict="failed" if size < threshold else "passed",
        remedy="use_fewer_predictors" if size < threshold else "none",
        size=size,
        threshold=threshold,
    )


def allowed_for(found: Diagnostic, remedy: Remedy) -> Diagnostic:
    return replace(found, verdict="allowed_for", remedy=remedy) if found.verdict == "failed" else found


class VarianceTest(NamedTuple):
    statistic: float
    df: int
    p: float
    squares: Floats
    expected: Floats
    """The squared residuals as the predictors explain them."""

    def thirds(self) -> tuple[Bools, Bools, float]:
        """The rows where the test expects the least spread and the most, and the ratio of the spread in those two."""
        squares, expected = self.squares, self.expected
        # Rows that the test cannot tell apart stay together, whatever rounding says.
        low, high = np.quantile(expected, [1 / 3, 2 / 3]) + np.array([1e-9, -1e-9]) * np.ptp(expected)
        quiet, loud = (expected <= low, expected >= high) if low < high else (expected < high, expected > low)
        quiet, loud = (quiet if quiet.any() else ~loud), (loud if loud.any() else ~quiet)
        return quiet, loud, math.sqrt(squares[loud].mean() / max(squares[quiet].mean(), 1e-12 * squares.mean()))


def breusch_pagan(basis: Floats, residuals: Floats, multiplicity: Floats | None = None) -> VarianceTest | None:
    """From the unweighted basis and the weighted residuals. None if the model has no predictor."""
    residuals = residuals if multiplicity is None else residuals / np.sqrt(multiplicity)
    centred = basis - basis.mean(axis=0)
    centred = centred[:, np.abs(centred).max(axis=0) > 1e-9]
    if centred.shape[1] == 0 or not residuals.any():
        return None
    columns = Orthonormal.of(centred, centred, intercept=False)
    squares = (residuals / np.abs(residuals).max()) ** 2
    expected = columns.vectors @ (squares @ columns.vectors)
    statistic, df = float(expected @ expected / max(squares.var(), 1e-30)), round(columns.leverage.sum())
    return VarianceTest(statistic, df, float(chdtrc(df, statistic)), squares, expected)
