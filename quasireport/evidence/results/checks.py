"""The checks of a model's assumptions, each with a verdict and a remedy."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd

from quasireport.evidence.results.unavailable import Unavailable

Check = Literal[
    "unequal_variance",
    "normality",
    "functional_form",
    "autocorrelation",
    "collinearity",
    "events_per_coefficient",
    "overdispersion",
    "zeros",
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
- `zeros`: the number of zeros against the expected one; the difference as a share of the rows, with its sign.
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
]

_VERDICTS: dict[Verdict, str] = {
    "passed": "no sign of a problem",
    "negligible": "detectable, but too small to matter",
    "allowed_for": "present, and the standard errors allow for it",
    "failed": "a problem",
    "not_applicable": "does not apply",
}
_REMEDIES: dict[Remedy, str] = {
    "none": "",
    "use_hc3": "Use --covariance HC3, or weights.",
    "transform_response": "Model the logarithm of the response, or use --covariance HC3.",
    "distrust_prediction_intervals": "Slopes are little affected, but do not rely on prediction intervals.",
    "distrust_standard_errors": "A robust fit's standard errors cannot allow for this, so treat them as rough.",
    "use_robust_fit": "Check the outlying rows, and compare with --robust mm.",
    "add_terms": "Try two terms for a predictor, an interaction, or a transform of the response.",
    "use_hac": "Use --covariance HAC.",
    "check_row_order": "If the rows are in order of time, use --covariance HAC; if they come in groups, name them.",
    "drop_or_combine": "Do not read these slopes one by one, or keep one of the predictors.",
    "use_fewer_predictors": "Use fewer predictors or more rows, and treat the ratios as rough.",
    "use_negative_binomial": "The intervals are too narrow. Use --family negative-binomial.",
    "model_zeros_apart": "Do not rely on the chance of a zero. Model whether the count is zero as a yes/no response.",
    "add_curves": "Try two terms for a predictor, or an interaction.",
}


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
    """For collinearity, the predictors at or above the threshold."""
    unavailable: Unavailable | None = None

    def describe(self) -> str:
        if self.unavailable is not None:
            return f"{_VERDICTS[self.verdict].capitalize()}: {self.unavailable.describe()}."
        return f"{_VERDICTS[self.verdict].capitalize()}. {self.describe_remedy()}".strip()

    def describe_remedy(self) -> str:
        return _REMEDIES[self.remedy]


class Inflation(NamedTuple):
    """A predictor's variance inflation. With several columns it is GVIF^(1/columns), which reads as a VIF does."""

    variable: str
    columns: int
    vif: float


class SharedTrend(NamedTuple):
    """Predictors that trend along with the response, so that the fit may be spurious."""

    variables: tuple[str, ...]
    changes: float
    """The correlation of the fitted changes from row to row with the actual ones."""
    unsupported: bool
    """Whether the rows are known to be a series, and its changes bear out no relation."""


@dataclass(frozen=True, kw_only=True)
class Diagnostics:
    checks: tuple[Diagnostic, ...]
    """Those that suit the family."""
    inflation: tuple[Inflation, ...]
    rows: int
    """Rows tested: all, but for those that a robust fit down-weighted."""
    time: str | None
    """The column that ordered the rows for autocorrelation. None means their order in the table."""
    skewness: float = math.nan
    excess_kurtosis: float = math.nan
    durbin_watson: float = math.nan
    shared_trend: SharedTrend | None = None

    def __getitem__(self, check: Check) -> Diagnostic:
        return {entry.check: entry for entry in self.checks}[check]

    @property
    def table(self) -> pd.DataFrame:
        columns = ["check", "statistic", "p", "size", "threshold", "verdict", "remedy"]
        rows = [(*(getattr(entry, name) for name in columns), entry.describe()) for entry in self.checks]
        return pd.DataFrame(rows, columns=[*columns, "description"]).set_index("check")

    @property
    def vif(self) -> pd.DataFrame:
        return pd.DataFrame(self.inflation, columns=list(Inflation._fields)).set_index("variable")
