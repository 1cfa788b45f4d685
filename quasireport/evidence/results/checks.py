"""The checks of a model's assumptions, each with a verdict and a remedy."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd

from quasireport.evidence.results.unavailable import Unavailable
from quasireport.language import Language, Text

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

    def advice(self, t: Language) -> Text | None:
        return None if self.remedy == "none" else t(f"remedy.{self.remedy}")

    def words(self, t: Language) -> Text:
        reason = None if self.unavailable is None else self.unavailable.words(t)
        return t.sentences(t(f"verdict.{self.verdict}", reason=reason), self.advice(t))

    def describe(self) -> str:
        return str(self.words(Language("en")))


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
